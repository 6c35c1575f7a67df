// Builds the page. Text only ever becomes a text node, never markup.

const SVG_TAGS = new Set(["svg", "g", "line", "path", "circle", "text", "title"]);

export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.replace("svg:", "").split(".");
  const isSvg = SVG_TAGS.has(name) || tag.startsWith("svg:");
  const element = isSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", name)
    : document.createElement(name);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "colour") element.style.setProperty("--colour", value);
    else if (value != null && value !== false) element.setAttribute(key, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((each) => each || each === 0);

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

// For what is polled: it must not take the keyboard's place, or a selection, away.
export function refill(element, ...children) {
  const selection = getSelection();
  const isInUse =
    element.contains(document.activeElement) ||
    (!selection.isCollapsed && element.contains(selection.anchorNode));
  if (!isInUse) fill(element, children);
}

export const card = (title, ...children) => h("section.card", {}, h("h2", {}, title), children);
export const soft = (text) => h("p.soft", {}, text);
export const badge = (state) => h(`span.badge.${state}`, {}, state);

// A column is [heading, how to get its cell from a row, its class].
export function table(rows, whenEmpty, columns) {
  if (!rows.length) return soft(whenEmpty);
  const head = columns.map(([name, , kind = ""]) => h(`th.${kind}`, { scope: "col" }, name));
  const cells = (row) => columns.map(([, cell, kind = ""]) => h(`td.${kind}`, {}, cell(row)));
  const body = rows.map((row) => h("tr", {}, cells(row)));
  const whole = h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
  return h("div.scrolls", {}, whole);
}

export function address(job, view, query = {}) {
  const search = String(new URLSearchParams(query));
  return `#/${encodeURIComponent(job)}/${view}${search && `?${search}`}`;
}

export const bare = (url) => url.replace(/^https?:\/\//, "");
export const pageLink = (job, url, text) =>
  h("a", { href: address(job, "page", { url }), title: url }, text || bare(url));

export const count = (value) => value.toLocaleString("en");
export const figure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
export const score = (value) =>
  value && Math.abs(value) < 1e-4 ? value.toExponential(2) : figure(value);
export const percent = (value) => `${figure(Math.round(value * 1000) / 10)}%`;
export const moment = (stamp) =>
  new Date(stamp).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });

export function span(seconds) {
  for (const [unit, size] of [["days", 86400], ["h", 3600], ["min", 60]]) {
    if (seconds >= 1.5 * size) return `${Math.round(seconds / size)} ${unit}`;
  }
  return `${seconds < 10 ? figure(Math.round(seconds * 100) / 100) : Math.round(seconds)} s`;
}
