// Shows the view that the address names: #/ for the jobs, #/JOB/VIEW?QUERY for one of them.

import { comparisonView } from "./comparison.js";
import { address, fill, go, h } from "./dom.js";
import { pageView, searchView } from "./explore.js";
import { exportView } from "./export.js";
import { failuresView } from "./failures.js";
import { graphView } from "./graph.js";
import { jobsView } from "./jobs.js";
import { liveView } from "./live.js";

const VIEWS = {
  live: { title: "Live", show: liveView },
  search: { title: "Search", show: searchView },
  page: { title: "Page", show: pageView },
  failures: { title: "Failures", show: failuresView },
  graph: { title: "Graph", show: graphView },
  comparison: { title: "Compare", show: comparisonView },
  export: { title: "Export", show: exportView },
};
const main = document.querySelector("main");

async function route() {
  const [path, query] = location.hash.slice(2).split(/\?(.*)/);
  const [encoded, part] = path.split("/");
  const job = decodeURIComponent(encoded);
  const chosen = Object.hasOwn(VIEWS, part) ? part : "live";
  const { title, show } = job ? VIEWS[chosen] : { title: "Jobs", show: jobsView };
  const tab = ([name, { title }]) =>
    h("a", { href: address(job, name), "aria-current": name === chosen && "page" }, title);
  const view = h("div.stack");
  document.title = [title, job, "Crawlrank"].filter(Boolean).join(" · ");
  fill(document.getElementById("tabs"), job && Object.entries(VIEWS).map(tab));
  fill(main, view);
  try {
    await show(view, job, Object.fromEntries(new URLSearchParams(query)));
  } catch (error) {
    view.querySelector("[aria-busy=true]")?.remove();
    if (error.status === 404) {
      const back = h("a", { href: "#/" }, "See the jobs that there are.");
      fill(view, h("p.card", { role: "status" }, `There is no job ${job}. `, back));
    } else {
      view.append(h("p.card", { role: "status" }, error.message));
    }
  }
}

addEventListener("hashchange", () => {
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  route();
});

// A link to the view that is shown brings it up to date.
addEventListener("click", ({ target, ctrlKey, metaKey, shiftKey }) => {
  const link = target instanceof Element && target.closest("a");
  const isPlain = !(ctrlKey || metaKey || shiftKey);
  if (isPlain && link && link.getAttribute("href") === location.hash) go(location.hash);
});

route();
