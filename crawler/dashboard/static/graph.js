// The most important pages, and the links among them.

import { canvas, colourOf } from "./charts.js";
import { address, bare, card, h, pageLink, soft, table } from "./dom.js";
import { load } from "./explore.js";
import { amounts, count, figure } from "./words.js";

const ROUNDS = 300;
const PIXELS_PER_LABEL = 80;

export async function graphView(view, job) {
  view.append(h("h1", {}, `Link graph of ${job}`));
  const { pages, links, total, counts } = await load(view, job, "graph");
  const others = amounts(
    [counts.redirect, "redirect"],
    [counts.sitemap, "sitemap"],
    [counts.asset, "asset"],
    [counts.failed, "failed URL"],
  );
  const places = layOut(pages.length, links);
  const list = table(pages, "", [
    ["Page", (page) => pageLink(job, page.url, page.title), "clips"],
    ["PageRank", (page) => figure(page.importance), "number"],
  ]);
  view.append(
    card(
      `The ${count(pages.length)} most important of ${count(total)} pages`,
      soft("A circle's area is its PageRank, and its colour its host and first folder."),
      others && soft(`Only pages are counted here, not the job's ${others}.`),
      canvas((width) => draw(job, pages, links, places, width)),
    ),
    card("By importance", soft("The mean of all pages is 1."), list),
  );
}

// Pages push each other away, links pull, and all are drawn to the middle.
function layOut(size, links) {
  const places = Array.from({ length: size }, (_, n) => ({
    x: Math.sqrt(n) * Math.cos(2.4 * n),
    y: Math.sqrt(n) * Math.sin(2.4 * n),
  }));
  const pull = Math.min(size / (links.length + 1), 1) / 2;
  for (let round = 0; round < ROUNDS; round++) {
    const forces = places.map(({ x, y }) => ({ x: -0.5 * x, y: -0.5 * y }));
    const push = (a, b, strength) => {
      const [dx, dy] = [places[a].x - places[b].x, places[a].y - places[b].y];
      const factor = strength(dx * dx + dy * dy + 0.01);
      forces[a].x += dx * factor;
      forces[a].y += dy * factor;
      forces[b].x -= dx * factor;
      forces[b].y -= dy * factor;
    };
    for (let a = 0; a < size; a++) for (let b = 0; b < a; b++) push(a, b, (square) => 1 / square);
    for (const [a, b] of links) push(a, b, () => -pull);
    places.forEach((place, n) => {
      const step = Math.min(
        0.2,
        (0.5 * (1 - round / ROUNDS)) / Math.hypot(forces[n].x, forces[n].y),
      );
      place.x += forces[n].x * step;
      place.y += forces[n].y * step;
    });
  }
  return places;
}

function draw(job, pages, links, places, width) {
  const [height, margin] = [Math.min(Math.max(width * 0.55, 380), 600), 30];
  const fit = (axis, length) => {
    const values = places.map((place) => place[axis]);
    const [low, range] = [Math.min(...values), Math.max(...values) - Math.min(...values)];
    return values.map((v) => margin + (length - 2 * margin) * (range ? (v - low) / range : 0.5));
  };
  const [xs, ys] = [fit("x", width), fit("y", height)];
  const largest = Math.min(width / 22, 26);
  const radii = pages.map((page) =>
    Math.max(largest * Math.sqrt(page.importance / pages[0].importance), 4)
  );
  const sectionOf = (page) => bare(page.url).match(/^[^/]*(\/[^/?]*\/)?/)[0];
  const sections = [...new Set(pages.map(sectionOf))];
  const lines = links.map(([a, b]) => h("line", { x1: xs[a], y1: ys[a], x2: xs[b], y2: ys[b] }));
  const light = (n) =>
    lines.forEach((line, at) => line.classList.toggle("lit", links[at].includes(n)));
  const circle = (page, n) =>
    h(
      "svg:a", // The list below is the keyboard's way.
      {
        href: address(job, "page", { url: page.url }),
        tabindex: -1,
        onpointerenter: () => light(n),
        onpointerleave: light,
      },
      h("circle", {
        cx: xs[n],
        cy: ys[n],
        r: radii[n],
        colour: colourOf(sections.indexOf(sectionOf(page))),
      }),
      h("title", {}, page.title || page.url),
    );
  const taken = [];
  const label = (page, n) => {
    const name = [...(page.title || bare(page.url))];
    const text = name.length > 24 ? `${name.slice(0, 23).join("")}…` : name.join("");
    const half = 4 * text.length;
    const box = {
      x: Math.min(Math.max(xs[n], half), width - half),
      y: ys[n] + radii[n] + 13,
      half,
    };
    const covers = (other) =>
      Math.abs(other.x - box.x) < other.half + half && Math.abs(other.y - box.y) < 15;
    return !taken.some(covers) && taken.push(box) && h("text", { x: box.x, y: box.y }, text);
  };
  const labels = pages.slice(0, width / PIXELS_PER_LABEL).map(label).filter(Boolean);
  const described = {
    width,
    height,
    role: "img",
    "aria-label": "The links among the pages listed below",
  };
  return h("svg.web", described, lines, pages.map(circle), labels);
}
