// Search, and one page's story.

import { fetchFor, jobPath } from "./api.js";
import { address, badge, card, go, h, pageLink, pager, soft, table } from "./dom.js";
import { field, form } from "./forms.js";
import { resumeForm } from "./steering.js";
import { count, figure, moment, percent, score } from "./words.js";

const HITS = 10;

export async function load(view, job, part, query = {}, waiting = "Reading the stored pages …") {
  const note = view.appendChild(h("p.soft", { "aria-busy": "true" }, waiting));
  const data = await fetchFor(view, jobPath(job, part), query);
  note.remove();
  return data;
}

function askFor(view, job, part, name, label, button, value) {
  const ask = (fields) => go(address(job, part, fields));
  const box = field(name, label, { type: "search", value });
  view.append(h("div.card", {}, form("form.inline", ask, box, h("button.main", {}, button))));
  if (!value) box.querySelector("input").focus();
}

export async function searchView(view, job, { q = "", offset = 0 }) {
  view.append(h("h1", {}, `Search ${job}`));
  askFor(view, job, "search", "q", "Words, a “phrase”, or site:host", "Search", q);
  if (!q.trim()) return;
  const found = await load(view, job, "search", { q, offset }, "Bringing the index up to date …");
  const [first, end] = [found.offset, found.offset + found.hits.length];
  if (first === end) return view.append(soft("No page matches."));
  const hit = ({ url, title, snippet = "", highlights = [] }) =>
    h(
      "div.hit.prose",
      {},
      pageLink(job, url, title),
      h("p.hint", {}, url),
      h("p", {}, marked(snippet, highlights)),
    );
  view.append(
    soft(`${count(first + 1)} to ${count(end)} of ${count(found.total)} that match`),
    h("div.card.stack", {}, found.hits.map(hit)),
    pager(first, end, found.total, HITS, (offset) => address(job, "search", { q, offset })),
  );
}

function marked(text, highlights) {
  const characters = [...text]; // The server counts in code points.
  const cuts = [0, ...highlights.flat(), characters.length];
  return cuts.slice(1).map((end, n) => {
    const piece = characters.slice(cuts[n], end).join("");
    return n % 2 ? h("mark", {}, piece) : piece;
  });
}

export async function pageView(view, job, { url = "" }) {
  const heading = view.appendChild(h("h1", {}, `A page of ${job}`));
  askFor(view, job, "page", "url", "URL", "Explain", url);
  if (!url.trim()) return view.append(soft("Give any URL to see why it was fetched, or was not."));
  const page = await load(view, job, "page", { url });
  heading.textContent = page.title || heading.textContent;
  const more = page.links_in - page.linked_from.length;
  const links = table(page.linked_from, "No stored page links to it.", [
    ["Page", (link) => pageLink(job, link.url), "clips"],
    ["How", (link) => (link.dropped_by ? `dropped by ${link.dropped_by}` : link.how)],
  ]);
  const versions = table(page.versions ?? [], "None is stored.", [
    ["Fetched", (version) => moment(version.at)],
    ["Change", (version) => version.change],
    ["Title", (version) => version.title, "clips"],
  ]);
  view.append(
    h(
      "div.grid",
      {},
      card("Why", h("div.stack", {}, factsOf(job, page), wayOn(job, page))),
      card("Versions", versions),
    ),
    card("Text", page.text ? h("p.prose", {}, page.text) : soft("None is stored.")),
    card(
      `Links to it: ${count(page.links_in)}`,
      links,
      more > 0 && soft(`and ${count(more)} more`),
    ),
  );
}

// What to do about a URL that waits in a job which stands still.
function wayOn(job, { state, job: status }) {
  if (state !== "waiting" || status.state === "running") return null;
  if (status.state !== "finished") return resumeForm(job);
  const raise = h("a", { href: address(job, "live") }, "Raise the budget under Steer");
  return status.ending === "max_pages" && h("p", {}, raise, " to go on.");
}

function factsOf(job, page) {
  const first = page.linked_from.find((link) => !link.dropped_by);
  const marks = [page.junk, page.noindex && "noindex", page.off_topic && "off topic"];
  const given = (value, write) => value != null && write(value);
  const facts = {
    State: [badge(page.state), " ", page.reason],
    Found: page.depth === 0
      ? "As a seed, or by its redirect"
      : first && ["On ", pageLink(job, first.url)],
    Score: given(page.score, score),
    Depth: given(page.depth, count),
    Importance: given(page.importance, (value) => `${figure(value)} times the mean PageRank`),
    Relevance: given(page.relevance, percent),
    Answer: given(page.status, (status) => `HTTP ${status}, ${moment(page.fetched_at)}`),
    "Moved to": given(page.redirects_to, (url) => pageLink(job, url)),
    Marked: marks.filter(Boolean).join(", "),
    "Copy of": given(page.duplicate_of, (url) => pageLink(job, url)),
    "On the web": h("a", { href: page.url, rel: "noreferrer", target: "_blank" }, page.url),
  };
  const row = ([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)];
  return h("dl.facts", {}, Object.entries(facts).map(row));
}
