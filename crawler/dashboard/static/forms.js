// Forms that show each mistake beside its field.

import { h } from "./dom.js";

let serial = 0;

export function field(name, label, { tag = "input", hint, choices = [], ...attributes } = {}) {
  const id = `field-${++serial}`;
  const options = choices.map(([value, text]) => h("option", { value }, text));
  const described = { id, name, "aria-describedby": `${id}-mistake ${id}-hint` };
  const typing = { autocapitalize: "none", spellcheck: "false" };
  return h(
    "div.field",
    {},
    h("label", { for: id }, label),
    h(options.length ? "select" : tag, { ...described, ...typing, ...attributes }, options),
    h("p.mistake", { id: `${id}-mistake` }),
    h("p.hint", { id: `${id}-hint`, hidden: !hint }, hint),
  );
}

// `submit` takes the fields' values, and returns what to say.
export function form(tag, submit, ...children) {
  const said = h("p.said", { role: "status" });
  const element = h(tag, { novalidate: "", onsubmit }, children, said);

  function mark(mistakes) {
    for (const input of element.querySelectorAll("[name]")) {
      input.setAttribute("aria-invalid", input.name in mistakes);
      input.nextElementSibling.textContent = mistakes[input.name] ?? "";
    }
    element.querySelector("[aria-invalid=true]")?.focus();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    said.textContent = "";
    try {
      said.textContent = (await submit(Object.fromEntries(new FormData(element)))) ?? "";
      said.classList.remove("bad");
      mark({});
    } catch (error) {
      mark(error.fields ?? {});
      said.textContent = element.querySelector("[aria-invalid=true]") ? "" : error.message;
      said.classList.add("bad");
    }
    element.ariaBusy = "false";
  }

  return element;
}
