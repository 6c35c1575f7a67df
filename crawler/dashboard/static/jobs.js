// The list of jobs, and the form that starts one.

import { fetchFor, poll, post } from "./api.js";
import { address, badge, card, count, figure, h, refill, soft, table } from "./dom.js";
import { field, form } from "./forms.js";

export async function jobsView(view) {
  const list = h("div", {}, soft("Loading …"));
  view.append(h("h1", {}, "Jobs"), h("section.card", {}, list));
  view.append(card("Start a crawl", startForm(await fetchFor(view, "jobs"))));
  const number = (name, write) => (job) => (name in job ? write(job[name]) : "");
  await poll(view, "jobs", ({ jobs }) =>
    refill(
      list,
      table(jobs, "There is no job yet. Start one below.", [
        ["Job", (job) => h("a", { href: address(job.job, "live") }, job.job), "clips"],
        ["State", (job) => badge(job.state)],
        ["Strategy", (job) => job.strategy],
        ["Waiting", number("waiting", count), "number"],
        ["Done", number("done", count), "number"],
        ["Failed", number("failed", count), "number"],
        ["Pages/s", number("rate", figure), "number"],
        ["Workers", number("workers", count), "number"],
      ]),
    ),
  );
}

function startForm({ strategies, scopes }) {
  const named = (names) => names.map((name) => [name, name]);
  const start = async (fields) => {
    location.hash = address((await post("jobs", fields)).job, "live");
  };
  return form(
    "form",
    start,
    field("seeds", "Seeds", { tag: "textarea", rows: 3, hint: "The URLs to start from, one a line." }),
    h(
      "div.grid.fields",
      {},
      field("strategy", "Strategy", { choices: named(strategies), hint: "Which pages come first." }),
      field("topic", "Topic", { hint: "Keywords, if it has one." }),
      field("scope", "Scope", { choices: [["", "by the seeds"], ...named(scopes)] }),
      field("max_pages", "Budget", { inputmode: "numeric", hint: "Pages. Empty for no limit." }),
      field("workers", "Workers", { inputmode: "numeric", value: 1, hint: "On this machine." }),
      field("delay", "Delay", { inputmode: "decimal", hint: "Seconds between requests to a host." }),
      field("job", "Name", { hint: "Empty to make one from the seeds." }),
    ),
    h("button.main", {}, "Start"),
  );
}
