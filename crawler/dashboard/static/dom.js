// Builds the page. Text only ever becomes a text node, never markup.

const SVG_TAGS = new Set(["svg", "g", "line", "path", "circle", "text", "title"]);

/** @returns {any} Its kind depends on the tag. */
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

// As `fill`, for what is polled. It changes only what differs, so that the focus, a selection and a
// scroll position stay. Elements that stay keep their listeners.
export function patch(element, ...children) {
  patchChildren(element, h("div", {}, children));
}

// A node is matched by its `data-key`, or else by its place among those of its kind.
function byIdentity(parent) {
  const [found, seen] = [new Map(), new Map()];
  for (const node of parent.childNodes) {
    const kind = `${node.nodeName} ${node.dataset?.key ?? ""}`;
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    found.set(`${seen.get(kind)} ${kind}`, node);
  }
  return found;
}

function patchChildren(element, wanted) {
  const old = byIdentity(element);
  const nodes = [...byIdentity(wanted)].map(([identity, fresh]) => {
    const node = old.get(identity);
    old.delete(identity);
    return node ? patchNode(node, fresh) : fresh;
  });
  for (const node of old.values()) {
    // A row that has left its list stays, faded, for as long as it is in use.
    if (node.nodeName === "TR" && isInUse(node)) {
      node.classList.add("gone");
      nodes.splice(node.sectionRowIndex, 0, node);
    } else {
      node.remove();
    }
  }
  // To move a node would end its use, so the others go around it.
  let next = element.firstChild;
  for (const node of nodes) {
    const stays = node === next || (node.parentNode === element && isInUse(node));
    if (stays) next = node.nextSibling;
    else element.insertBefore(node, next);
  }
}

function patchNode(node, fresh) {
  if (node instanceof Text) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return node;
  }
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  patchChildren(node, fresh);
  return node;
}

function isInUse(node) {
  const selection = getSelection();
  const isSelected = !selection.isCollapsed && selection.containsNode(node, true);
  return isSelected || node.contains(document.activeElement);
}

export const card = (title, ...children) => h("section.card", {}, h("h2", {}, title), children);
export const soft = (text) => h("p.soft", {}, text);
export const badge = (state) => h(`span.badge.${state}`, {}, state);

// A column is [heading, how to get its cell from a row, its class]. A table that is patched needs
// `keyOf`, which tells its rows apart.
export function table(rows, whenEmpty, columns, keyOf = (_row) => null) {
  if (!rows.length) return soft(whenEmpty);
  const head = columns.map(([name, , kind = ""]) => h(`th.${kind}`, { scope: "col" }, name));
  const cells = (row) => columns.map(([, cell, kind = ""]) => h(`td.${kind}`, {}, cell(row)));
  const body = rows.map((row) => h("tr", { "data-key": keyOf(row) }, cells(row)));
  const whole = h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
  return h("div.scrolls", {}, whole);
}

export function address(job, view, query = {}) {
  const search = String(new URLSearchParams(query));
  return `#/${encodeURIComponent(job)}/${view}${search && `?${search}`}`;
}

// Shows it anew, even if it is shown already.
export function go(hash) {
  if (hash === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = hash;
}

export const bare = (url) => url.replace(/^https?:\/\//, "");
export const pageLink = (job, url, text = "") =>
  h("a", { href: address(job, "page", { url }), title: url }, text || bare(url));

// For rows `first` to `end` of `total`. `addressAt` takes an offset.
export function pager(first, end, total, size, addressAt) {
  const turn = (offset, text) => h("a", { href: addressAt(offset) }, text);
  return h(
    "div.row",
    {},
    first > 0 && turn(Math.max(first - size, 0), "← Earlier"),
    end < total && turn(end, "Later →"),
  );
}
