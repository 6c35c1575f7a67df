// Forms that show each mistake beside its field.

import { h } from "./dom.js";

let serial = 0;

/** @param {Record<string, any>} options Its `tag`, `hint` and `choices`, and any attributes. */
export function field(name, label, options = {}) {
  const { tag = "input", hint, choices = [], ...attributes } = options;
  const id = `field-${++serial}`;
  const items = choices.map(([value, text]) => h("option", { value }, text));
  const described = { id, name, "aria-describedby": `${id}-mistake ${id}-hint` };
  const typing = { autocapitalize: "none", spellcheck: "false" };
  return h(
    "div.field",
    {},
    h("label", { for: id }, label),
    h(items.length ? "select" : tag, { ...described, ...typing, ...attributes }, items),
    h("p.mistake", { id: `${id}-mistake` }),
    h("p.hint", { id: `${id}-hint` }, hint),
  );
}

export const checkbox = (name, label) =>
  h("label.check", {}, h("input", { type: "checkbox", name, value: "true" }), label);

// `submit` takes the fields' values, and returns what to say.
export function form(tag, submit, ...children) {
  const said = h("p.said", { role: "status" });
  const element = h(
    tag,
    { novalidate: "", onsubmit, oninput: () => said.replaceChildren() },
    children,
    said,
  );

  function mark(mistakes) {
    for (const input of element.querySelectorAll(".field > [name]")) {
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
      const fields = Object.fromEntries(new FormData(element, event.submitter));
      said.textContent = (await submit(fields)) ?? "";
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
