// A job as it runs.

import { jobPath, poll } from "./api.js";
import { canvas, lineChart } from "./charts.js";
import { address, badge, card, h, pageLink, patch, soft, table } from "./dom.js";
import { runControls, steeringCard } from "./steering.js";
import { amount, amounts, count, figure, percent, score, sentence, span } from "./words.js";

export async function liveView(view, job) {
  const [heading, about, tiles] = [h("div.row"), h("p.soft"), h("dl.grid.tiles")];
  const problem = h("p.card.bad", { role: "alert", hidden: true });
  const standstill = h("p.card.notice", { hidden: true });
  const [controls, steering] = [runControls(job), steeringCard(job)];
  const charts = [
    chartCard("Pages a second", "rate", figure, "var(--accent)"),
    chartCard("Errors a second", "errors", figure, "var(--bad)"),
    chartCard("Harvest rate", "harvest", percent, "var(--good)"),
  ];
  const tables = Object.entries(TABLES).map(([title, draw]) => ({ title, draw, body: h("div") }));
  const whole = h(
    "div.stack",
    { hidden: true },
    h("div.row.apart", {}, h("div", {}, heading, about), controls),
    problem,
    standstill,
    tiles,
    h("div.grid.narrow", {}, charts),
    h("div.grid", {}, tables.map(({ title, body }) => card(title, body))),
    steering,
  );
  view.append(whole);
  await poll(view, jobPath(job, "live"), (live) => {
    whole.hidden = false;
    patch(heading, h("h1", {}, job), badge(live.state));
    patch(about, describe(live));
    problem.hidden = !live.problem;
    patch(problem, live.problem);
    standstill.hidden = !live.standstill;
    patch(standstill, live.standstill && standstillText(live));
    patch(tiles, tilesOf(live, job));
    for (const { body, draw } of tables) patch(body, draw(live, job));
    for (const each of [controls, steering, ...charts]) each.show(live);
  });
}

function describe({ strategy, topic, limits, delay, seconds }) {
  const limit = ([name, value]) => `${name} ${count(value)}`;
  const parts = [strategy, topic && `topic: ${topic}`, ...Object.entries(limits).map(limit)];
  parts.push(`delay ${span(delay)}`, `has run for ${span(seconds)}`);
  return parts.filter(Boolean).join(" · ");
}

function standstillText({ standstill, ending }) {
  if (!ending) return `${sentence(standstill)} Resume it to go on.`;
  const cure = ending === "max_pages"
    ? "raise it under Steer, below"
    : "change that limit on the command line";
  return `${sentence(standstill)} To go on, ${cure}.`;
}

function tilesOf(live, job) {
  const tile = (name, text, detail = null) =>
    h(
      "div.tile",
      { "data-key": name },
      h("dt", {}, name),
      h("dd", {}, text),
      detail && h("dd.hint", {}, detail),
    );
  const done = amounts(
    [
      live.done - live.signposts,
      ...live.with_assets ? ["page or asset", "pages and assets"] : ["page"],
    ],
    [live.signposts, "redirect or sitemap", "redirects or sitemaps"],
  );
  const link = (view, text) => h("a", { href: address(job, view) }, text);
  return [
    tile("Waiting", count(live.waiting)),
    tile("Processing", count(live.processing)),
    tile("Done", count(live.done), live.signposts > 0 && done),
    tile("Failed", count(live.failed), live.failed > 0 && link("failures", "See which")),
    live.skipped > 0 && tile("Skipped", count(live.skipped), "By a block or a rule"),
    tile("Pages a second", figure(live.rate)),
    live.harvest !== null && tile("On topic", percent(live.harvest)),
    live.freshness !== null && tile("Fresh", percent(live.freshness)),
  ];
}

function chartCard(title, measure, yText, colour) {
  let points = [];
  const picture = canvas((width) => {
    if (!points.length) return soft("Nothing has been measured yet.");
    const seconds = points.at(-1)[0];
    const [xUnit, unit] = seconds > 9000 ? [3600, "h"] : seconds > 150 ? [60, "min"] : [1, "s"];
    const xText = (tick) => `${figure(tick / xUnit)} ${unit}`;
    const label = `${title}, lately ${yText(points.at(-1)[1])}`;
    return lineChart([{ points, colour }], { width, height: 140, label, xText, yText, xUnit });
  });
  const element = card(title, picture);
  element.show = (live) => {
    element.hidden = measure === "harvest" && live.harvest === null;
    points = live.chart.filter((p) => p[measure] !== null).map((p) => [p.seconds, p[measure]]);
    picture.redraw();
  };
  return element;
}

const tally = (counts, whenEmpty, heading) =>
  table(Object.entries(counts), whenEmpty, [
    [heading, ([name]) => name, "clips"],
    ["Count", ([, value]) => count(value), "number"],
  ], ([name]) => name);

function whenFetched({ blocked, retry_in: seconds }) {
  if (blocked) return "blocked";
  return seconds !== null &&
    `tried again ${seconds >= 1 ? `in ${span(Math.round(seconds))}` : "next"}`;
}

function noneNext({ waiting }) {
  if (!waiting) return "Nothing is waiting.";
  return `A limit of the job holds back the ${amount(waiting, "waiting URL")}.`;
}

const TABLES = {
  "Next URLs": (live, job) =>
    table(live.next, noneNext(live), [
      ["URL", (row) => pageLink(job, row.url), "clips"],
      ["", whenFetched, "soft"],
      ["Score", (row) => score(row.score), "number"],
      ["Depth", (row) => row.depth, "number"],
    ], (row) => row.url),
  "Recent pages": (live, job) =>
    table(live.recent, "This machine has no page of the job yet.", [
      ["Page", (row) => pageLink(job, row.url, row.title), "clips"],
      ["Answer", (row) =>
        h(row.result === "failed" ? "span.bad" : "span", {}, row.reason ?? row.status)],
      ["At", (row) =>
        new Date(row.fetched_at).toLocaleTimeString("en-GB"), "number"],
    ], (row) => `${row.fetched_at} ${row.url}`),
  Hosts: (live) =>
    table(live.hosts, "There is no host yet.", [
      ["Host", (row) => row.host, "clips"],
      ["Now", (row) =>
        row.activity + (row.rests_for >= 1 ? `, ${span(Math.round(row.rests_for))}` : "")],
      ["Delay", (row) =>
        span(row.delay), "number"],
      ["Waiting", (row) => count(row.waiting), "number"],
      ["Asked", (row) => count(row.requested), "number"],
    ], (row) => row.host),
  Workers: (live) =>
    table(live.roster, "The job has no worker.", [
      ["Worker", (row) => row.worker],
      ["Where", (row) => row.where, "clips"],
      ["Last heartbeat", (row) => `${Math.round(row.seconds_ago)} s ago`, "number"],
    ], (row) => row.worker),
  "Dropped links": (live) => tally(live.drops, "No link has been dropped.", "Rule"),
  Failures: (live) => tally(live.failures, "No URL has failed.", "Reason"),
};
