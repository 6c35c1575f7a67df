// What changes a job.

import { jobPath, post } from "./api.js";
import { card, count, h, refill } from "./dom.js";
import { field, form } from "./forms.js";

const action = (job, name, say) => async (fields) =>
  say(await post(jobPath(job, name), fields));

const goesOn = (status) => (status.state === "stopped" ? " Start a worker to go on." : "");

export function retryForm(job, reason) {
  const retry = action(job, "retry", (s) => `Put back: ${count(s.retried)}.${goesOn(s)}`);
  const text = reason ? "Retry these" : "Retry all failures";
  return form("form", () => retry({ reason }), h("button", {}, text));
}

export function runControls(job) {
  let isPaused = false;
  const [toggle, stop] = [h("button"), h("button", {}, "Stop")];
  const act = (name) => post(jobPath(job, name)).then((status) => element.show(status));
  const forms = [
    form("form", () => act(isPaused ? "resume" : "pause"), toggle),
    form("form", () => act("stop"), stop),
    form("form", () => act("workers"), h("button", {}, "Start a worker")),
  ];
  const element = h("div.row", {}, forms);
  element.show = ({ state, paused, workers }) => {
    isPaused = paused;
    toggle.textContent = paused ? "Resume" : "Pause";
    forms[0].hidden = !(paused || workers);
    forms[1].hidden = !workers;
    forms[2].hidden = state === "finished";
  };
  return element;
}

export function steeringCard(job) {
  const blocks = h("div.stack");
  const change = (name, button, say, ...fields) =>
    form("form", action(job, name, say), fields, h("button", {}, button));
  const element = card(
    "Steer",
    h(
      "div.grid.narrow",
      {},
      change(
        "seeds", "Add seeds", (status) => `New: ${count(status.added)}.${goesOn(status)}`,
        field("seeds", "More seeds", { tag: "textarea", rows: 4, hint: "One a line." }),
      ),
      h(
        "div.stack",
        {},
        change(
          "block", "Block", () => "Blocked.",
          field("what", "Host, start of a URL, or pattern"),
          field("pattern", "Read it", { choices: [["", "by its look"], ["true", "as a pattern"]] }),
        ),
        blocks,
      ),
      change(
        "delay", "Set delay", () => "Set.",
        field("host", "Host"),
        field("delay", "Its delay", { hint: "Seconds, or “none” for the job's." }),
      ),
      h(
        "div.stack",
        {},
        change(
          "budget", "Set budget", (status) => `Set.${goesOn(status)}`,
          field("max_pages", "Budget", { hint: "Pages in all, or “none”." }),
        ),
        retryForm(job),
      ),
    ),
  );
  const unblock = ({ kind, text }) => {
    const fields = { what: text, pattern: kind === "pattern" };
    const undo = () => post(jobPath(job, "unblock"), fields).then(() => row.remove());
    const button = h("button", { "aria-label": `Unblock ${text}` }, "Unblock");
    const row = form("form.inline", undo, h("p", {}, text), button);
    return row;
  };
  element.show = (live) => refill(blocks, live.blocked.map(unblock));
  return element;
}
