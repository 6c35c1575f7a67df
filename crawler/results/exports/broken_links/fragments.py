"""Links to a `#fragment` that the stored page does not have."""

import contextlib
import re
import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from msgspec import msgpack

from crawler.pages.document import Document, parse_html
from crawler.pages.lines import tidy
from crawler.pages.nesting import TooDeep
from crawler.pages.pieces import is_too_large_for_a_tree, pieces_of
from crawler.results.catalog import Catalog
from crawler.results.entries import State
from crawler.web.urls import LinkResolver, Url

_SCHEMA = """
CREATE TABLE names (node INTEGER PRIMARY KEY, names BLOB);
CREATE TABLE fragments (end INTEGER, fragment, page, anchor, via);
"""
_LINKS = """
SELECT end, fragment, page, anchor, via FROM fragments JOIN names ON node = end
ORDER BY end, fragment
"""
# The top of the page, a route, or state for a script such as `#page=2`.
_NEEDS_NO_ELEMENT = re.compile(r"top$|$|[/!]|.*=", re.IGNORECASE).match


class DeadFragment(NamedTuple):
    url: str
    page: str
    anchor: str
    via: str | None


def dead_fragments(db: sqlite3.Connection, catalog: Catalog) -> Iterator[DeadFragment]:
    """Those to one URL come together."""
    db.executescript(_SCHEMA)

    @lru_cache(20_000)
    def end_of(url: Url) -> tuple[int | None, str | None]:
        node = catalog.node_of(url)
        end = node and catalog.destination(node)
        return end, url.href if end != node else None

    for entry in catalog.entries_as_stored(State.PAGE, label="Reading fragments"):
        is_readable = (
            "html" in (entry.line.content_type or "html") and entry.line.junk != "soft-404"
        )
        if is_readable and (document := catalog.document(entry)) and document.is_html:
            with contextlib.suppress(TooDeep):
                names, links = _read(document, catalog)
                if names is not None:
                    db.execute(
                        "INSERT INTO names VALUES (?, ?)", (entry.node, msgpack.encode(names))
                    )
                for (url, fragment), anchor in links.items():
                    end, via = end_of(url)
                    row = (end, fragment, entry.url, anchor, via and f"{via}#{fragment}")
                    db.execute("INSERT INTO fragments VALUES (?, ?, ?, ?, ?)", row)

    @lru_cache(1)
    def names_in(node: int) -> set[str]:
        [(packed,)] = db.execute("SELECT names FROM names WHERE node = ?", (node,))
        return set(msgpack.decode(packed))

    for end, fragment, page, anchor, via in db.execute(_LINKS):
        if not _is_among(fragment, names_in(end)) and (target := catalog.entry(end)):
            yield DeadFragment(f"{target.url}#{fragment}", page, anchor, via)


def _read(
    document: Document, catalog: Catalog
) -> tuple[set[str] | None, dict[tuple[Url, str], str]]:
    """Its elements' names, unless it only forwards; and its links' text. Raises TooDeep."""
    source, own = document.source, document.url
    names: set[str] = set()
    links: dict[tuple[Url, str], str] = {}
    forwards = False
    for piece in pieces_of(source) if is_too_large_for_a_tree(source) else [source]:
        tree = parse_html(piece)
        forwards = forwards or bool(tree.css_first("head > meta[http-equiv=refresh i]"))
        names.update(node.attrs.sget("id") for node in tree.css("[id]"))
        names.update(node.attrs.sget("name") for node in tree.css("a[name]"))
        base = tree.css_first("base[href]")
        url = catalog.canonicalizer.parse(base.attrs.sget("href"), own.href) if base else own
        resolve = LinkResolver((url or own).href, catalog.canonicalizer, document.codec).resolve
        for node in tree.css(":is(a, area)[href*='#']:not([onclick], [role=button])"):
            href, _, fragment = node.attrs.sget("href").strip().partition("#")
            fragment = fragment.partition(":~:")[0]  # The rest is text to highlight.
            if _NEEDS_NO_ELEMENT(fragment) or not isinstance(target := resolve(href), Url):
                continue
            if not (target.key == own.key and fragment in names):
                links.setdefault((target, fragment), tidy(node.text()))
    return None if forwards else names, links


def _is_among(fragment: str, names: set[str]) -> bool:
    # Forges put a prefix on the ids in what users write, and a script makes up for it.
    return not names.isdisjoint([fragment, unquote(fragment), f"user-content-{unquote(fragment)}"])
