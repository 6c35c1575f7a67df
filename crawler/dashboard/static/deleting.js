// Asks before a job is deleted.

import { jobPath, post } from "./api.js";
import { h } from "./dom.js";
import { checkbox, form } from "./forms.js";

// `then` is given what there is to say once the job has gone.
export function askToDelete(job, then) {
  const remove = async (fields) => {
    const { note } = await post(jobPath(job, "delete"), fields);
    dialog.close();
    then(note);
  };
  const cancel = { type: "button", autofocus: "", onclick: () => dialog.close() };
  const dialog = h(
    "dialog.card",
    { "aria-label": `Delete ${job}`, onclose: () => dialog.remove() },
    form(
      "form",
      remove,
      h("h2", {}, `Delete ${job}?`),
      h("p", {}, "It cannot be resumed afterwards, and the dashboard no longer lists it."),
      checkbox("pages", "Delete its stored pages too"),
      h("p.hint", {}, "If they stay, the commands export and search can still read them."),
      h("div.row", {}, h("button.danger", {}, "Delete"), h("button", cancel, "Cancel")),
    ),
  );
  document.body.append(dialog);
  addEventListener("hashchange", () => dialog.close(), { once: true });
  dialog.showModal();
}
