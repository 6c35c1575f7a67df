// What each strategy would have held, page by page, had it crawled this job's pages.

import { canvas, colourOf, lineChart } from "./charts.js";
import { count, h, percent, soft, table } from "./dom.js";
import { load } from "./explore.js";

export async function comparisonView(view, job) {
  view.append(h("h1", {}, `Strategies compared on ${job}`));
  const found = await load(view, job, "comparison", {}, "Replaying the job under each strategy …");
  const orders = Object.entries(found.orders).map(([name, order], n) => {
    const colour = name === "oracle" ? "var(--soft)" : name === `job ${job}` ? "var(--ink)" : null;
    const shown = name === `job ${job}` ? "this job" : name;
    return { ...order, name: shown, colour: colour ?? colourOf(n), dashed: Boolean(colour) };
  });
  const measure = (label, name, yText, cellText) => {
    const picked = new Set();
    const chart = canvas((width) => {
      const isFaint = (order) => picked.size > 0 && !picked.has(order);
      const curves = orders.map((order) => ({ ...order, points: order.curves[name], faint: isFaint(order) }));
      return lineChart(curves, { width, height: 340, label, xText: count, yText });
    });
    const key = (order) => {
      const onclick = ({ target }) => {
        if (!picked.delete(order)) picked.add(order);
        target.ariaPressed = picked.has(order);
        chart.redraw();
      };
      const attributes = { colour: order.colour, "aria-pressed": "false", onclick };
      return h(`button.key.${order.dashed ? "dashed" : ""}`, attributes, order.name);
    };
    const cell = (value) => (value === null ? "–" : cellText(value));
    const column = (pages, n) => [count(pages), (order) => cell(order[name][n]), "number"];
    return h(
      "section.card.stack",
      {},
      h("h2", {}, `${label}, by the requests made`),
      found.best[name].length ? h("p", {}, `Best on average: ${found.best[name].join(", ")}`) : "",
      chart,
      h("p.hint", {}, "Choose names below to pick their curves out."),
      table(orders, "", [["After requests", key], ...found.after_pages.map(column)]),
    );
  };
  view.append(
    soft(`Replays of its ${count(found.pages)} pages. The oracle knows every page's PageRank in advance.`),
    ...found.notes.map(soft),
    "content" in found.best ? measure("Pages of new content", "content", count, count) : "",
    measure("Share of PageRank held", "pagerank", percent, (share) => `${(100 * share).toFixed(1)}%`),
    found.on_topic === null ? "" : measure("Pages on topic", "harvest", count, count),
  );
}
