// The list of jobs, and the form that starts one.

import { fetchFor, get, poll, post } from "./api.js";
import { askToDelete } from "./deleting.js";
import { address, badge, card, go, h, patch, soft, table } from "./dom.js";
import { field, form } from "./forms.js";
import { count, figure, minute, size, span } from "./words.js";

export async function jobsView(view) {
  const list = h("div", {}, soft("Loading …"));
  const said = h("p.said", { role: "status" }, history.state?.note);
  history.replaceState(null, "");
  view.append(h("h1", {}, "Jobs"), said, h("section.card", {}, list));
  view.append(card("Start a crawl", startForm(await fetchFor(view, "jobs"))));

  // Dates and sizes are costly, so they are asked for only when a job comes, goes or changes state.
  let [details, detailsOf, latest] = [new Map(), "", []];
  const draw = () => {
    const rows = latest.map((job) => ({ ...details.get(job.job), ...job }));
    patch(list, jobsTable(rows, (note) => patch(said, note)));
  };
  await poll(view, "jobs", ({ jobs }) => {
    latest = jobs;
    draw();
    const states = String(jobs.map(({ job, state }) => [job, state]));
    if (states === detailsOf) return;
    detailsOf = states;
    get("jobs", { sizes: true }).then((found) => {
      details = new Map(found.jobs.map((job) => [job.job, job]));
      draw();
    }, () => detailsOf = "");
  });
}

function jobsTable(jobs, say) {
  const cell = (name, write) => (job) => job[name] != null && write(job[name]);
  const atRest = (write) => (job) => !job.workers && write(job);
  const remove = ({ job }) => {
    const onclick = () => askToDelete(job, say);
    return h("button.small", { "aria-label": `Delete ${job}`, onclick }, "Delete");
  };
  const columns = [
    ["Job", ({ job }) => h("a", { href: address(job, "live"), title: job }, job), "clips"],
    [
      "State",
      ({ state, ending }) => [badge(state), ending && ending !== "complete" && ` at ${ending}`],
    ],
    ["Strategy", (job) => job.strategy],
    ["Waiting", cell("waiting", count), "number"],
    ["Done", cell("done", count), "number"],
    ["Failed", cell("failed", count), "number"],
    ["Pages/s", cell("rate", figure), "number"],
    ["Workers", cell("workers", count), "number"],
    ["Last active", (job) => job.workers ? "now" : cell("last_active", minute)(job)],
    ["Stored", atRest(cell("stored_bytes", size)), "number"],
    ["", atRest(remove)],
  ];
  return table(jobs, "There is no job yet. Start one below.", columns, (job) => job.job);
}

function startForm({ strategies, purposes, scopes, help, defaults }) {
  const named = (names) => names.map((name) => [name, name]);
  const start = async (fields) => go(address((await post("jobs", fields)).job, "live"));
  const strategy = field("strategy", "Strategy", { choices: [["", ""], ...named(strategies)] });
  const element = form(
    "form",
    start,
    field("seeds", "Seeds", {
      tag: "textarea",
      rows: 3,
      hint: "The URLs to start from, one a line.",
    }),
    h(
      "div.grid.fields",
      {},
      field("topic", "Topic", { hint: "Keywords, if it has one." }),
      strategy,
      field("max_pages", "Budget", {
        inputmode: "numeric",
        placeholder: "no limit",
        hint: help.max_pages,
      }),
      field("delay", "Delay", {
        inputmode: "decimal",
        placeholder: span(defaults.delay),
        hint: `${help.delay} By default ${span(defaults.delay)}.`,
      }),
      field("workers", "Workers", { inputmode: "numeric", value: 1, hint: "On this machine." }),
      field("job", "Name", { placeholder: "made from the seeds" }),
      h(
        "div.wide",
        {},
        field("scope", "Scope", {
          choices: [["", "by the seeds"], ...named(scopes)],
          hint: help.scope,
        }),
      ),
    ),
    h("button.main", {}, "Start"),
  );
  const explainStrategy = () => {
    const { topic, strategy: choice } = element.elements;
    const usual = topic.value.trim() ? defaults.topical_strategy : defaults.strategy;
    choice.options[0].text = `${usual} (the default)`;
    patch(strategy.querySelector(".hint"), purposes[choice.value || usual]);
  };
  element.addEventListener("input", explainStrategy);
  explainStrategy();
  return element;
}
