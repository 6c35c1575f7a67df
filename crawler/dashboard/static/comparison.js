// What each strategy would have held, page by page, had it crawled this job's pages.

import { canvas, colourOf, lineChart } from "./charts.js";
import { card, h, soft, table } from "./dom.js";
import { load } from "./explore.js";
import { amount, amounts, count, figure, listed, percent } from "./words.js";

const share = (value) => `${(100 * value).toFixed(1)}%`;
const tenths = (value) => value < 1000 ? value.toFixed(1) : count(Math.round(value));
const PAGES = { axis: figure, cell: count, mean: tenths };
const MEASURES = {
  harvest: { aim: "the topic", label: "Pages on topic", ...PAGES },
  content: { aim: "new content", label: "Pages of new content", ...PAGES },
  pagerank: {
    aim: "important pages",
    label: "Share of PageRank",
    axis: percent,
    cell: share,
    mean: share,
  },
};
const MOST_CURVES = 4;
const MOST_NAMED = 5;
// Curves that are on average closer than this share of the chart's height are hard to tell apart.
const APART = 0.025;

export async function comparisonView(view, job) {
  view.append(h("h1", {}, `Strategies compared on ${job}`));
  const found = await load(view, job, "comparison", {}, "Replaying the job under each strategy …");
  const { page, redirect, failure } = found.counts;
  const parts = amounts([page, "page"], [redirect, "redirect"], [failure, "failed URL"]);
  const rankings = Object.keys(MEASURES)
    .filter((name) => name in found.best)
    .map((name) => ({ ...MEASURES[name], orders: ranked(found, name, job) }));
  const verdict = ({ aim, orders }) => h("p", {}, `For ${aim}: `, verdictOn(orders, found.level));
  view.append(
    card(
      "Which is best",
      h(
        "div.stack.close",
        {},
        rankings.map(verdict),
        soft(
          `Each strategy replays the job's ${amount(found.pages, "request")}: ${parts}. ` +
            "They are ranked by what they hold on average along the way.",
        ),
        found.notes.map(soft),
      ),
    ),
    ...rankings.map((ranking) => rankingCard(ranking, found.after_pages)),
  );
}

// The best first. Only a strategy has a `rank`, which equals share.
function ranked(found, measure, job) {
  const orders = Object.entries(found.orders).map(([name, order]) => ({
    name: name === `job ${job}` ? "this job" : name,
    isStrategy: order.is_strategy,
    mean: order.means[measure],
    readings: order[measure],
    points: order.curves[measure],
  }));
  const shown = MEASURES[measure].mean;
  const isAhead = (a, b) => a.isStrategy && a.mean > b.mean && shown(a.mean) !== shown(b.mean);
  const rankOf = (order) => 1 + orders.filter((other) => isAhead(other, order)).length;
  return orders
    .map((order) => ({ ...order, rank: order.isStrategy ? rankOf(order) : null }))
    .sort((a, b) => b.mean - a.mean);
}

function verdictOn(orders, level) {
  const strategies = orders.filter((order) => order.isStrategy);
  const [best, ...others] = strategies;
  const close = others.filter((order) => order.mean >= best.mean * (1 - level));
  if (close.length === others.length) {
    return `the strategy makes little difference here. All are within ${percent(level)}.`;
  }
  const names = (some) => listed(some.map((order) => order.name));
  const winners = strategies.filter((order) => order.rank === 1);
  const behind = close.filter((order) => order.rank > 1);
  return [
    h("strong", {}, names(winners)),
    winners.length > 1 ? " are best." : " is best.",
    behind.length > 0 &&
    ` Within ${percent(level)} of that: ${
      behind.length > MOST_NAMED ? `${behind.length} others` : names(behind)
    }.`,
  ];
}

// The best, the job's own, the worst and then others, less any that another would hide.
function firstDrawn(orders) {
  const strategies = orders.filter((order) => order.isStrategy);
  const own = orders.find((order) => order.name === "this job");
  const top = Math.max(...orders.map((order) => order.points.at(-1)[1]));
  const heightAt = ({ points }, x) => points.findLast((point) => point[0] <= x)[1];
  const differ = (a, b) => {
    const gaps = a.points.map(([x, y]) => Math.abs(heightAt(b, x) - y));
    return gaps.reduce((sum, gap) => sum + gap) / gaps.length > APART * top;
  };
  const drawn = [];
  for (const order of [strategies[0], own, strategies.at(-1), ...strategies]) {
    if (order && drawn.length < MOST_CURVES && drawn.every((other) => differ(order, other))) {
      drawn.push(order);
    }
  }
  return drawn;
}

function rankingCard({ label, axis, cell, mean, orders }, marks) {
  const colours = new Map(); // Of the orders that are drawn.
  const draw = (order) => {
    const free = orders.map((_, n) => colourOf(n)).find((c) => ![...colours.values()].includes(c));
    const fixed = order.name === "oracle" ? "var(--soft)" : "var(--ink)";
    colours.set(order, order.isStrategy ? free : fixed);
  };
  firstDrawn(orders).forEach(draw);
  const chart = canvas((width) => {
    const curves = [...colours].map(([order, colour]) => ({
      ...order,
      colour,
      dashed: !order.isStrategy,
    }));
    const key = ({ name, colour, dashed }) =>
      h(`span.key.${dashed ? "dashed" : ""}`, { colour }, name);
    return [
      h("div.row", {}, curves.map(key)),
      lineChart(curves, { width, height: 280, label, xText: figure, yText: axis }),
    ];
  });
  const choice = (order) => {
    const onchange = () => {
      if (!colours.delete(order)) draw(order);
      chart.redraw();
    };
    const box = h("input", { type: "checkbox", checked: colours.has(order), onchange });
    return h(`label.check.${order.isStrategy ? "" : "soft"}`, {}, box, order.name);
  };
  const column = (requests, n) => [
    `After ${count(requests)}`,
    ({ readings }) => readings[n] === null ? "–" : cell(readings[n]),
    "number",
  ];
  return card(
    `${label}, by the requests made`,
    h(
      "div.stack.close",
      {},
      chart,
      table(orders, "", [
        ["Rank", (order) => order.rank, "slim"],
        ["Strategy", choice],
        ["On average", (order) => mean(order.mean), "number"],
        ...marks.map(column),
      ]),
      h(
        "p.hint",
        {},
        "Curves that run close to another are left out: tick a name to draw it. " +
          "The oracle knows every page's PageRank in advance.",
      ),
    ),
  );
}
