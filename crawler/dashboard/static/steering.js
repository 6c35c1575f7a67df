// What changes a job.

import { get, jobPath, pause, post } from "./api.js";
import { askToDelete } from "./deleting.js";
import { card, go, h, patch } from "./dom.js";
import { checkbox, field, form } from "./forms.js";
import { amount } from "./words.js";

const TYPING_MILLISECONDS = 400;
const COVERS = {
  host: (text) => `${text} and its subdomains`,
  prefix: (text) => `URLs that start with ${text}`,
  wildcard: (text) => `URLs like ${text}`,
  pattern: (text) =>
    /^[\w/-]*$/.test(text) ? `URLs like ${text}` : `the regular expression ${text}`,
};
const covered = ({ kind, text }) => COVERS[kind](text);

// Makes a change, and returns what `say` makes of the answer, with the server's note.
async function change(job, name, fields, say = (_answer) => "") {
  const answer = await post(jobPath(job, name), fields);
  return [say(answer), answer.note].filter(Boolean).join(" ");
}

export function retryForm(job, reason = "") {
  const say = ({ retried }) => `Put back ${amount(retried, "URL")}.`;
  const retry = () => change(job, "retry", { reason, start: true }, say);
  return form("form", retry, h("button", {}, reason ? "Retry these" : "Retry all failures"));
}

export function resumeForm(job) {
  const resume = () => change(job, "resume", { start: true }, () => "Resumed.");
  return form("form", resume, h("button.main", {}, "Resume the job"));
}

export function runControls(job) {
  const button = (value, text) => h("button", { name: "action", value }, text);
  const [toggle, stop] = [button("pause", "Pause"), button("stop", "Stop")];
  const [start, remove] = [button("workers", "Start a worker"), button("delete", "Delete")];
  const leave = (note) => {
    go("#/");
    history.replaceState({ note }, "");
  };
  const act = async ({ action }) => {
    if (action === "delete") return askToDelete(job, leave);
    const answer = await post(jobPath(job, action), action === "resume" ? { start: true } : {});
    element.show(answer);
    if (action === "resume" && answer.state === "stopped") throw new Error(answer.note);
  };
  const element = form("form", act, h("div.row", {}, toggle, stop, start, remove));
  element.show = ({ state, paused, workers }) => {
    const standsStill = paused || !workers;
    toggle.value = standsStill ? "resume" : "pause";
    toggle.classList.toggle("main", standsStill);
    patch(toggle, standsStill ? "Resume" : "Pause");
    toggle.hidden = state === "finished" && !paused;
    stop.hidden = !workers;
    start.hidden = state === "finished";
    remove.hidden = Boolean(workers);
  };
  return element;
}

export function steeringCard(job) {
  // A new budget or an unblock gets a job going if it had ended, but not if someone stopped it.
  let hasEnded = false;
  const blocks = h("div.stack.close");
  const unblock = ({ block }) => {
    const { kind, text } = JSON.parse(block);
    const fields = { what: text, pattern: kind === "pattern", start: hasEnded };
    return change(
      job,
      "unblock",
      fields,
      (answer) => `Put back ${amount(answer.returned, "URL")}.`,
    );
  };
  const seeds = form(
    "form",
    (fields) =>
      change(
        job,
        "seeds",
        { ...fields, start: true },
        (answer) => `Added ${amount(answer.added, "new seed")}.`,
      ),
    field("seeds", "More seeds", { tag: "textarea", rows: 4, hint: "One a line." }),
    h("button", {}, "Add seeds"),
  );
  const delay = form(
    "form",
    (fields) => change(job, "delay", fields, () => "Set."),
    field("host", "Host"),
    field("delay", "Its delay", { hint: "Seconds, or “none” for the job's." }),
    h("button", {}, "Set delay"),
  );
  const budget = form(
    "form",
    (fields) => change(job, "budget", { ...fields, start: hasEnded }, () => "Set."),
    field("max_pages", "Budget", { hint: "Pages in all, or “none”." }),
    h("button", {}, "Set budget"),
  );
  const element = h(
    "div.stack",
    {},
    card(
      "Steer",
      h("div.grid.narrow", {}, seeds, delay, h("div.stack", {}, budget, retryForm(job))),
    ),
    card("Block", h("div.grid", {}, blockForm(job), form("form", unblock, blocks))),
  );
  element.show = (live) => {
    hasEnded = live.state === "finished";
    patch(blocks, live.blocked.map(blockRow));
  };
  return element;
}

function blockRow(block) {
  const value = JSON.stringify(block);
  const attributes = { name: "block", value, "aria-label": `Unblock ${block.text}` };
  return h(
    "div.inline",
    { "data-key": value },
    h("p", {}, `Blocked: ${covered(block)}`),
    h("button.small", attributes, "Unblock"),
  );
}

// It says what a block would match while that is being typed.
function blockForm(job) {
  const preview = h("p.hint", { role: "status" });
  let edits = 0;
  const block = (fields) => {
    edits++;
    patch(preview);
    return change(job, "block", fields, (answer) => `Blocked ${covered(answer.block)}.`);
  };
  const element = form(
    "form",
    block,
    field("what", "What to block", {
      hint: "A host, part of a URL, or a pattern: example.org, /print?id=, /birds/*.html",
    }),
    checkbox("pattern", "As a regular expression"),
    preview,
    h("button", {}, "Block"),
  );
  element.addEventListener("input", async () => {
    const edit = ++edits;
    patch(preview);
    await pause(TYPING_MILLISECONDS);
    const fields = Object.fromEntries(new FormData(element));
    if (edit !== edits || !String(fields.what).trim()) return;
    const text = await get(jobPath(job, "matches"), fields).then(
      ({ note, examples }) => [note, examples.map((url) => h("span.example", {}, url))],
      (error) => error.fields.what,
    );
    if (edit === edits) patch(preview, text);
  });
  return element;
}
