"""The JavaScript that watches, scrolls and copies a page."""

# Runs before the page's own scripts.
WATCH = """
(() => {
  const timers = new Set(), links = new Set();
  const {setTimeout: set, clearTimeout: clear} = window;
  window.setTimeout = (action, delay, ...rest) => {
    const id = set(action, delay, ...rest);
    if (!(delay > 3000)) { timers.add(id); set(() => timers.delete(id), delay); }
    return id;
  };
  window.clearTimeout = id => { timers.delete(id); clear(id); };
  window.open = url => { if (url) links.add(new URL(url, document.baseURI).href); return null; };
  const pause = () => new Promise(done => {
    requestAnimationFrame(() => set(done));
    set(done, 100);
  });
  Object.defineProperty(window, '__crawlrank', {value: {timers, links, pause}});
})()
"""

# Links are noted as they pass, since a long list may drop what has scrolled out of view.
STATE = """
() => {
  const {timers, links} = __crawlrank, text = document.body?.textContent ?? '';
  for (const link of document.links) if (links.size < 50000) links.add(link.href);
  return {
    shape: [document.getElementsByTagName('*').length, links.size, text.length].join(),
    is_loaded: document.readyState === 'complete',
    expects_more: timers.size > 0 || (text.length < 1e5 && !document.links.length
      && (document.body?.innerText ?? '').trim().length < 20),
  };
}
"""

# A screen at a time, for what loads as it comes into view; also in panes that scroll.
SCROLL = """
async () => {
  const panes = [...document.querySelectorAll('body, body *')].filter(node =>
    node.clientHeight > 100 && node.scrollHeight > node.clientHeight + 20
    && /auto|scroll/.test(getComputedStyle(node).overflowY));
  for (const pane of [document.scrollingElement, ...panes.slice(0, 3)].filter(Boolean)) {
    const end = pane.scrollHeight, step = Math.max(Math.min(pane.clientHeight, 1024), end / 20);
    for (let top = pane.scrollTop; top + pane.clientHeight < end && step; ) {
      pane.scrollTo({top: top += step, behavior: 'instant'});
      await __crawlrank.pause();
      for (const link of document.links) __crawlrank.links.add(link.href);
    }
  }
  document.dispatchEvent(new Event('scroll', {bubbles: true}));
}
"""

# The page as it is shown, with its shadow trees in place and with no script left to run again.
COPY = """
({href, departures, max}) => {
  const inert = document.implementation.createHTMLDocument();
  const unseen = new Set([...__crawlrank.links, ...departures]);
  const leftOut = 'script:not([type*=json i]), noscript, meta[charset], '
    + 'meta[http-equiv=content-type i], link[rel=modulepreload], link[as=script]';
  const copyInto = (parent, node) => {
    if (node.matches?.(leftOut)) return;
    const copy = parent.appendChild(inert.importNode(node, false));
    if (node.matches?.('a[href], area[href]') && typeof node.href === 'string') {
      unseen.delete(node.href);
      if (document.characterSet !== 'UTF-8') copy.setAttribute('href', node.href);
    }
    if (node.localName === 'style' && !node.textContent && node.sheet) {
      copy.textContent = [...node.sheet.cssRules].map(rule => rule.cssText).join('\\n');
    }
    const assigned = node.localName === 'slot' ? node.assignedNodes?.() ?? [] : [];
    for (const child of assigned.length ? assigned : (node.shadowRoot ?? node).childNodes) {
      copyInto(copy, child);
    }
  };
  const add = (parent, where, tag, attributes) => {
    const node = inert.createElement(tag);
    for (const pair of Object.entries(attributes)) node.setAttribute(...pair);
    parent[where](node);
  };
  inert.documentElement.remove();
  copyInto(inert, document.documentElement);
  const root = inert.documentElement, head = inert.head ?? root;
  if (location.href.split('#')[0] !== new URL(href).href.split('#')[0]) {
    add(head, 'prepend', 'base', {href: document.baseURI});
  }
  add(head, 'prepend', 'meta', {charset: 'utf-8'});
  for (const href of unseen) {
    if (/^https?:/.test(href)) add(inert.body ?? root, 'append', 'a', {href, hidden: ''});
  }
  const doctype = document.compatMode === 'CSS1Compat' ? '<!doctype html>' : '';
  return (doctype + root.outerHTML).slice(0, max + 1);
}
"""
