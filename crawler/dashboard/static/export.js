// Each export as a download.

import { fetchFor, jobPath, poll, post } from "./api.js";
import { h, patch, soft } from "./dom.js";
import { checkbox, field, form } from "./forms.js";
import { sentence, size } from "./words.js";

const OPTIONS = {
  all: () => checkbox("all", "Also junk, off-topic and noindex pages (--all)"),
  nodes: () => checkbox("nodes", "A row a page, not a row a link"),
  since: () => field("since", "Since", { placeholder: "2030-12-31, or 7d" }),
};
// What most people come for stands first.
const FIRST = ["pages", "markdown", "chunks"];

export async function exportView(view, job) {
  const path = jobPath(job, "exports");
  view.append(h("h1", {}, `Export ${job}`));
  const { kinds } = await fetchFor(view, path);
  const isFirst = ({ kind }) => FIRST.includes(kind);
  const ordered = [...kinds.filter(isFirst), ...kinds.filter((each) => !isFirst(each))];
  const cards = ordered.map((each) => exportCard(path, each));
  view.append(
    soft("An export holds what the job has stored so far. A folder comes as a ZIP file."),
    h("div.grid.cards", {}, cards),
  );
  await poll(view, path, ({ downloads }) => {
    for (const card of cards) card.show(downloads);
  });
}

function exportCard(path, { kind, summary, formats, options }) {
  const progress = h("div.stack.close", { role: "status" });
  let awaited = null; // The path of the one to be saved as soon as it is ready.
  const begin = async (fields) => {
    const { download } = await post(path, { kind, ...fields });
    awaited = download.path;
    element.show([download]);
  };
  const choices = formats.map((name) => [name, name]);
  const element = h(
    "section.card.stack.close",
    { "aria-label": kind },
    h("div", {}, h("h2", {}, kind), soft(sentence(summary))),
    form(
      "form",
      begin,
      choices.length > 0 && field("format", "Format", { choices }),
      options.map((name) => OPTIONS[name]()),
      h("button.main", {}, "Download"),
    ),
    progress,
  );
  element.show = (downloads) => {
    const download = downloads.find((each) => each.kind === kind);
    patch(progress, download && progressOf(download));
    if (download?.state === "ready" && download.path === awaited) {
      awaited = null;
      progress.querySelector("a").click();
    }
  };
  return element;
}

function progressOf({ state, name, path, size: bytes, text, error }) {
  if (state === "working") return soft("Exporting … You may leave this view and come back.");
  if (state === "failed") return h("p.bad", {}, error);
  return [
    h("p", {}, h("a", { href: path, download: name }, name), `, ${size(bytes)}`),
    h("p.hint.prose", {}, text),
  ];
}
