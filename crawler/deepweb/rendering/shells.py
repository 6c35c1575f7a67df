"""Tells a page that a script has yet to fill from one that came with its content."""

import re

from selectolax.lexbor import LexborNode

from crawler.pages.document import Document

# In bytes of text, as a Chinese character says about as much as three letters.
NEXT_TO_NOTHING, PLACEHOLDER, LITTLE = 200, 60, 2000

_HAS_SCRIPT = re.compile(rb"<script|<\0s\0c\0r\0i\0p\0t", re.IGNORECASE)
_MOUNTS = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #q-app, #svelte, #react-root, #app-root, "
    "app-root, [ng-app], [ng-view], [ui-view], [data-reactroot], router-view, main, [role=main]"
)
_MARGINS = "nav, header, footer, aside, [role=navigation], [role=contentinfo], [role=banner]"
_UNFILLED = "[ng-app], [data-ng-app], [v-cloak], [v-for], [x-for], [x-text]:empty"
_ASKS_FOR_SCRIPTS = re.compile(r"javascript.*\b(?:app|application|work properly)\b", re.IGNORECASE)


def is_shell(document: Document) -> bool:
    """Raises TooDeep."""
    if not _HAS_SCRIPT.search(document.body):
        return False
    tree = document.parse()
    if not any(map(_runs, tree.tags("script"))):
        return False
    notice = " ".join(node.text() for node in tree.tags("noscript")[:3])[:500]
    tree.strip_tags(["script", "style", "noscript", "template", "svg", "title"])
    if tree.css_first(_UNFILLED):
        return True
    has_empty_mount = any(_size(node) < PLACEHOLDER for node in tree.css(_MOUNTS)[:10])
    for node in reversed(tree.css(_MARGINS)):
        node.decompose(recursive=False)
    is_suspect = has_empty_mount or _ASKS_FOR_SCRIPTS.search(notice)
    return _size(tree.body) < (LITTLE if is_suspect else NEXT_TO_NOTHING)


def _runs(script: LexborNode) -> bool:
    kind = script.attrs.sget("type").strip().lower()
    return kind in ("", "module") or kind.endswith(("script", "babel"))


def _size(node: LexborNode | None) -> int:
    return len(" ".join(node.text().split()).encode(errors="replace")) if node else 0
