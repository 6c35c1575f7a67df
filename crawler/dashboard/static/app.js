// Shows the view that the address names: #/ for the jobs, #/JOB/VIEW?QUERY for one of them.

import { comparisonView } from "./comparison.js";
import { address, fill, h } from "./dom.js";
import { failuresView, pageView, searchView } from "./explore.js";
import { graphView } from "./graph.js";
import { jobsView } from "./jobs.js";
import { liveView } from "./live.js";

const VIEWS = new Map([
  ["live", ["Live", liveView]],
  ["search", ["Search", searchView]],
  ["page", ["Page", pageView]],
  ["failures", ["Failures", failuresView]],
  ["graph", ["Graph", graphView]],
  ["comparison", ["Compare", comparisonView]],
]);
const main = document.querySelector("main");

async function route() {
  const [path, query] = location.hash.slice(2).split(/\?(.*)/);
  const [encoded, part] = path.split("/");
  const [job, chosen] = [decodeURIComponent(encoded), VIEWS.has(part) ? part : "live"];
  const [title, show] = job ? VIEWS.get(chosen) : ["Jobs", jobsView];
  const tab = ([name, [text]]) =>
    h("a", { href: address(job, name), "aria-current": name === chosen && "page" }, text);
  const view = h("div.stack");
  document.title = [title, job, "Crawlrank"].filter(Boolean).join(" · ");
  fill(document.getElementById("tabs"), job && [...VIEWS].map(tab));
  fill(main, view);
  try {
    await show(view, job, Object.fromEntries(new URLSearchParams(query)));
  } catch (error) {
    view.querySelector("[aria-busy=true]")?.remove();
    view.append(h("p.card", { role: "status" }, error.message));
  }
}

addEventListener("hashchange", () => {
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  route();
});
route();
