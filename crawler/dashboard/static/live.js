// A job as it runs.

import { jobPath, poll } from "./api.js";
import { canvas, lineChart } from "./charts.js";
import {
  badge, card, count, figure, fill, h, pageLink, percent, refill, score, soft, span, table,
} from "./dom.js";
import { runControls, steeringCard } from "./steering.js";

export async function liveView(view, job) {
  const [heading, about, tiles] = [h("div.row"), h("p.soft"), h("dl.grid.tiles")];
  const problem = h("p.card.bad", { role: "alert", hidden: true });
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
    tiles,
    h("div.grid.narrow", {}, charts),
    h("div.grid", {}, tables.map(({ title, body }) => card(title, body))),
    steering,
  );
  view.append(whole);
  await poll(view, jobPath(job, "live"), (live) => {
    whole.hidden = false;
    fill(heading, h("h1", {}, job), badge(live.state));
    about.textContent = describe(live);
    [problem.hidden, problem.textContent] = [!live.problem, live.problem];
    refill(tiles, tilesOf(live));
    for (const { body, draw } of tables) refill(body, draw(live, job));
    for (const each of [controls, steering, ...charts]) each.show(live);
  });
}

function describe({ strategy, topic, limits, seconds, ending }) {
  const limit = ([name, value]) => `${name} ${count(value)}`;
  const parts = [strategy, topic && `topic: ${topic}`, ...Object.entries(limits).map(limit)];
  parts.push(`has run for ${span(seconds)}`, ending !== "complete" && ending && `at its ${ending}`);
  return parts.filter(Boolean).join(" · ");
}

function tilesOf(live) {
  const share = (value) => value !== null && percent(value);
  return Object.entries({
    Waiting: count(live.waiting),
    Processing: count(live.processing),
    Done: count(live.done),
    Failed: count(live.failed),
    "Pages a second": figure(live.rate),
    "On topic": share(live.harvest),
    Fresh: share(live.freshness),
  }).map(([name, text]) => text && h("div.tile", {}, h("dt", {}, name), h("dd", {}, text)));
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
  ]);

const TABLES = {
  "Next URLs": (live, job) =>
    table(live.next, "Nothing is waiting.", [
      ["URL", (row) => pageLink(job, row.url), "clips"],
      ["Score", (row) => score(row.score), "number"],
      ["Depth", (row) => row.depth, "number"],
    ]),
  "Recent pages": (live, job) =>
    table(live.recent, "This machine has no page of the job yet.", [
      ["Page", (row) => pageLink(job, row.url, row.title), "clips"],
      ["Answer", (row) => h(row.result === "failed" ? "span.bad" : "span", {}, row.reason ?? row.status)],
      ["At", (row) => new Date(row.fetched_at).toLocaleTimeString("en-GB"), "number"],
    ]),
  Hosts: (live) =>
    table(live.hosts, "There is no host yet.", [
      ["Host", (row) => row.host, "clips"],
      ["Now", (row) => row.activity + (row.rests_for >= 1 ? `, ${span(row.rests_for)}` : "")],
      ["Delay", (row) => span(row.delay), "number"],
      ["Waiting", (row) => count(row.waiting), "number"],
      ["Asked", (row) => count(row.requested), "number"],
    ]),
  Workers: (live) =>
    table(live.roster, "The job has no worker.", [
      ["Worker", (row) => row.worker],
      ["Where", (row) => row.where, "clips"],
      ["Last heartbeat", (row) => `${Math.round(row.seconds_ago)} s ago`, "number"],
    ]),
  "Dropped links": (live) => tally(live.drops, "No link has been dropped.", "Rule"),
  Failures: (live) => tally(live.failures, "No URL has failed.", "Reason"),
};
