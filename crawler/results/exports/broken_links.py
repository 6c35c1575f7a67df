"""`export broken-links`: each failed URL, with the pages and anchors that point to it."""

import contextlib
import itertools
import sqlite3
import tempfile
from collections.abc import Collection, Iterable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from crawler.pages.embedded import Embedding
from crawler.pages.reader import PageReader
from crawler.results.catalog import Catalog, open_catalog
from crawler.results.entries import EMBEDDED, Entry, Link, State
from crawler.results.exports.order import Order, Receipt, writing
from crawler.results.exports.scratch import scratch_database
from crawler.results.exports.tables import writer_of
from crawler.results.progress import track
from crawler.results.reading import parse
from crawler.results.side_job import SideJob
from crawler.text import printable
from crawler.web.hosts import site_of

BROKEN, UNCHECKED = "broken", "unchecked"
MAX_ANCHOR = 200
# What servers tell a crawler about a page that a person can see.
_TURNED_AWAY = (401, 403, 407, 429, 451, 999)
_OUR_OWN_LIMITS = ("robots.txt", "ALLOW_NETWORKS", "MAX_HOST_DELAY", "too large")
_WALLS = ("bot challenge", "maintenance notice", "one answer for every URL", "answering HTTP 403")
_SCHEMA = """
CREATE TABLE verdicts (node INTEGER PRIMARY KEY, url, verdict, reason, status, redirects_to);
CREATE TABLE outside (node INTEGER PRIMARY KEY);
-- `target` is what the page links to, and `end` where that leads.
CREATE TABLE pointers (source, target, end, is_embedded);
CREATE TABLE mentions (end, page, anchor, kind, via);
"""
_ROWS = """
SELECT url, verdict, reason, status, redirects_to, page, anchor, kind, via
FROM verdicts LEFT JOIN mentions ON end = node ORDER BY verdict, url, page, via
"""
_KEEP_FIRST = """
DELETE FROM pointers WHERE rowid NOT IN (
    SELECT id FROM (SELECT rowid AS id, row_number() OVER (PARTITION BY end ORDER BY source) AS n
                    FROM pointers WHERE end IN (SELECT node FROM verdicts)) WHERE n <= ?)
"""


class Row(NamedTuple):
    url: str
    verdict: str
    reason: str
    status: int | None
    redirects_to: str | None
    page: str | None
    anchor: str | None
    kind: str | None
    via: str | None


def export(order: Order) -> Receipt:
    catalog, external = order.catalog, bool(order.options.get("external"))
    if not catalog.count(State.FAILED):
        catalog.require_pages()
    with writing(order.to) as file, scratch_database(_SCHEMA) as db:
        _find_pointers(db, catalog, catalog.entries(State.FAILED), external)
        outside = _check_outside(db, order) if external else 0
        _read_anchors(db, catalog)
        rows = itertools.starmap(Row, db.execute(_ROWS))
        if order.format == "text":
            file.writelines(line.encode() for line in _as_text(rows))
        else:
            writer_of(order.format)(file, Row.__annotations__, map(Row._asdict, rows))
        counts = dict(db.execute("SELECT verdict, count(*) FROM verdicts GROUP BY verdict"))
        query = "SELECT count(DISTINCT page) FROM mentions JOIN verdicts ON end = node"
        [(pages,)] = db.execute(f"{query} WHERE verdict = ?", (BROKEN,))
    broken, unchecked = counts.get(BROKEN, 0), counts.get(UNCHECKED, 0)
    text = f"Broken URLs: {broken:,}. Pages that point to them: {pages:,}."
    text = text if broken else "No broken links."
    if external:
        text += (
            f" URLs outside the scope: {outside:,}, of which {unchecked:,} could not be checked."
        )
    figures = {"broken": broken, "pages": pages, "external": outside, "unchecked": unchecked}
    return Receipt(text, figures, is_failure=bool(broken and order.options.get("fail")))


def first_pointers(
    catalog: Catalog, urls: Collection[str], most: int
) -> tuple[list[Row], dict[str, int]]:
    """Up to `most` rows for each of `urls` that has failed; and how many it has in all."""
    entries = filter(None, map(catalog.entry, set(map(catalog.node_of, urls))))
    with scratch_database(_SCHEMA) as db:
        _find_pointers(db, catalog, (e for e in entries if e.state is State.FAILED), False)
        query = "SELECT url, count(*) FROM pointers JOIN verdicts ON end = node GROUP BY node"
        totals = dict(db.execute(query))
        db.execute(_KEEP_FIRST, (most,))
        _read_anchors(db, catalog)
        return [Row(*row) for row in db.execute(_ROWS)], totals


def _find_pointers(
    db: sqlite3.Connection, catalog: Catalog, failed: Iterable[Entry], external: bool
) -> None:
    is_suspect = bytearray(catalog.nodes)
    for entry in failed:
        is_suspect[entry.node] = True
        row = (entry.node, entry.url, BROKEN, entry.line.reason or "failed", entry.line.status)
        db.execute("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, NULL)", row)

    def note_if_outside(source: Entry, link: Link) -> bool:
        if is_outside := external and _leaves_the_scope(catalog, source, link):
            db.execute("INSERT OR IGNORE INTO outside VALUES (?)", (link.target,))
            is_suspect[link.target] = True
        return is_outside

    for entry in catalog.entries(State.REDIRECT) if external else ():
        for link in catalog.links_of(entry.node):
            note_if_outside(entry, link)
    for entry in catalog.entries(State.REDIRECT):
        is_suspect[entry.node] = is_suspect[catalog.destination(entry.node)]
    for entry in catalog.entries(State.PAGE, State.ASSET, State.SITEMAP, label="Reading the links"):
        for link in catalog.links_of(entry.node):
            if is_suspect[link.target] or (link.rule and note_if_outside(entry, link)):
                end = catalog.destination(link.target)
                pointer = (link.source, link.target, end, link.rule == EMBEDDED)
                db.execute("INSERT INTO pointers VALUES (?, ?, ?, ?)", pointer)


def _leaves_the_scope(catalog: Catalog, source: Entry, link: Link) -> bool:
    if link.rule not in ("scope", "nofollow") or catalog.entry(link.target):
        return False
    if link.rule == "scope":
        return True
    # On its own site, a link may say nofollow because it logs out or deletes.
    urls = map(catalog.canonicalizer.parse, (source.url, catalog.url_of(link.target)))
    return len({site_of(url.host) for url in urls if url}) > 1


def _check_outside(db: sqlite3.Connection, order: Order) -> int:
    """Nothing is kept, so that each run tells how the links are now."""
    catalog = order.catalog
    url_in = catalog.canonicalizer.parse
    with tempfile.TemporaryDirectory(
        prefix="links-", dir=catalog.cache, ignore_cleanup_errors=True
    ) as scratch:
        folder = Path(scratch) / "outside"
        longest_wait = min(catalog.marker["politeness"]["max_delay"], 60)
        settings = {"MAX_HOST_DELAY": longest_wait, **order.settings}
        with contextlib.closing(SideJob(catalog, folder, settings, reads_bodies=False)) as side:
            hrefs = (catalog.url_of(node) for (node,) in db.execute("SELECT node FROM outside"))
            side.fetch(filter(None, map(url_in, hrefs)), "Checking links")
        with open_catalog(folder) as checked:
            for (node,) in db.execute("SELECT node FROM outside"):
                href = final = catalog.url_of(node)
                first = checked.node_of(href)
                if (end := first and checked.destination(first)) and end != first:
                    final = checked.url_of(end)
                is_denied = bool((url := url_in(final)) and side.denies(url))
                if verdict := _verdict(checked.entry(end), is_denied):
                    row = (node, href, *verdict, final if final != href else None)
                    db.execute("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?)", row)
    return int(db.execute("SELECT count(*) FROM outside").fetchone()[0])


def _verdict(entry: Entry | None, is_denied: bool) -> tuple[str, str, int | None] | None:
    """With its reason and status. None if the link works."""
    if not entry:
        return UNCHECKED, "deny" if is_denied else "not tried", None
    status, reason = entry.line.status, entry.line.reason or "too many redirects"
    if status and 200 <= status < 300 and not any(words in reason for words in _WALLS):
        return None
    is_open = entry.state is State.SKIPPED or status in _TURNED_AWAY
    is_open = is_open or any(words in reason for words in (*_OUR_OWN_LIMITS, *_WALLS))
    return UNCHECKED if is_open else BROKEN, reason, status


def _read_anchors(db: sqlite3.Connection, catalog: Catalog) -> None:
    reported = "FROM pointers WHERE end IN (SELECT node FROM verdicts)"
    [(total,)] = db.execute(f"SELECT count(*) {reported}")
    pointers = track(db.execute(f"SELECT * {reported} ORDER BY source"), "Reading anchors", total)
    for source, own in itertools.groupby(pointers, lambda pointer: pointer[0]):
        entry = catalog.entry(source)
        assert entry
        anchors, embedded = _read_page(catalog, entry)
        for _, target, end, is_embedded in own:
            href = catalog.url_of(target)
            key = url.key if (url := catalog.canonicalizer.parse(href)) else b""
            is_embedded = is_embedded or (key in embedded and key not in anchors)
            kind = (
                "sitemap" if entry.state is State.SITEMAP else EMBEDDED if is_embedded else "link"
            )
            anchor = "" if is_embedded else anchors.get(key, "")
            anchor = anchor if len(anchor) <= MAX_ANCHOR else anchor[: MAX_ANCHOR - 1] + "…"
            row = (end, entry.url, anchor, kind, href if target != end else None)
            db.execute("INSERT INTO mentions VALUES (?, ?, ?, ?, ?)", row)


def _read_page(catalog: Catalog, entry: Entry) -> tuple[dict[bytes, str], set[bytes]]:
    """Its anchors and what it embeds, by key. The log does not say that of what it dropped."""
    if entry.state is State.SITEMAP or not (document := catalog.document(entry)):
        return {}, set()
    page = parse(
        document, PageReader(catalog.canonicalizer, anchors=True, embedding=~Embedding.NOTHING)
    )
    return page.anchors, {url.key for url in page.embedded}


def _as_text(rows: Iterable[Row]) -> Iterator[str]:
    for _, own in itertools.groupby(rows, attrgetter("url")):
        for number, row in enumerate(own):
            if not number:
                reason = row.reason if row.verdict == BROKEN else f"{UNCHECKED}: {row.reason}"
                at = f" at {row.redirects_to}" if row.redirects_to else ""
                yield printable(f"{row.url}  {reason}{at}\n")
            if row.page:
                how = f'  "{row.anchor}"' if row.anchor else ""
                how += "" if row.kind == "link" else f"  ({row.kind})"
                yield printable(f"    {row.page}{how}{f'  via {row.via}' if row.via else ''}\n")
