"""`export broken-links`: each URL that leads nowhere, with the pages that point to it."""

import itertools
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from crawler.frontier.messages import Role
from crawler.pages.embedded import Embedding
from crawler.pages.quality import Junk, is_soft_404
from crawler.pages.reader import PageReader
from crawler.results.catalog import Catalog
from crawler.results.entries import EMBEDDED, Entry, Link, State
from crawler.results.exports.broken_links.fragments import dead_fragments
from crawler.results.exports.broken_links.outside import BROKEN, UNCHECKED, check_outside
from crawler.results.exports.order import Order, Receipt, writing
from crawler.results.exports.scratch import scratch_database
from crawler.results.exports.tables import writer_of
from crawler.results.progress import track
from crawler.results.reading import parse
from crawler.text import printable
from crawler.web.hosts import site_of

MAX_ANCHOR = 200
_POINTING = (State.PAGE, State.ASSET, State.SITEMAP)
_SCHEMA = """
CREATE TABLE verdicts (node INTEGER PRIMARY KEY, url, verdict, reason, status, redirects_to);
CREATE TABLE outside (node INTEGER PRIMARY KEY);
-- `target` is what the page links to, and `end` where that leads.
CREATE TABLE pointers (source, target, end INTEGER, is_embedded);
CREATE TABLE mentions (end INTEGER, page, anchor, kind, via);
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
        failed = itertools.chain(catalog.entries(State.FAILED), _soft_404s(catalog))
        _find_pointers(db, catalog, failed, external)
        outside = _check_outside(db, order) if external else 0
        _read_anchors(db, catalog)
        if not order.options.get("skip_fragments"):
            _add_fragments(db, catalog)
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
        reason = "soft 404" if entry.state is State.PAGE else entry.line.reason or "failed"
        row = (entry.node, entry.url, BROKEN, reason, entry.line.status)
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
    sources: Iterable[Entry]
    if external:
        sources = catalog.entries(*_POINTING, label="Reading the links")
    else:
        sources = (e for e in catalog.entries_linking_to(is_suspect) if e.state in _POINTING)
    for entry in sources:
        for link in catalog.links_of(entry.node):
            if is_suspect[link.target] or (link.rule and note_if_outside(entry, link)):
                end = catalog.destination(link.target)
                pointer = (link.source, link.target, end, link.rule == EMBEDDED)
                db.execute("INSERT INTO pointers VALUES (?, ?, ?, ?)", pointer)


def _leaves_the_scope(catalog: Catalog, source: Entry, link: Link) -> bool:
    if link.rule not in (None, "scope", "nofollow"):
        return False
    if entry := catalog.entry(link.target):
        # The crawl keeps no answer of a URL that it has only tried for a cookie.
        is_dead_end = entry.line.role == Role.DETOUR and entry.state is State.SKIPPED
        return is_dead_end and entry.line.reason != "allow"
    if not link.rule:
        return False
    if link.rule == "scope":
        return True
    # On its own site, a link may say nofollow because it logs out or deletes.
    urls = map(catalog.canonicalizer.parse, (source.url, catalog.url_of(link.target)))
    return len({site_of(url.host) for url in urls if url}) > 1


def _check_outside(db: sqlite3.Connection, order: Order) -> int:
    catalog = order.catalog

    def hrefs() -> Iterator[str]:
        return (catalog.url_of(node) for (node,) in db.execute("SELECT node FROM outside"))

    for href, verdict, end in check_outside(order, hrefs):
        row = (catalog.node_of(href), href, *verdict, end)
        db.execute("INSERT OR IGNORE INTO verdicts VALUES (?, ?, ?, ?, ?, ?)", row)
    return int(db.execute("SELECT count(*) FROM outside").fetchone()[0])


def _soft_404s(catalog: Catalog) -> Iterator[Entry]:
    for entry in catalog.entries(State.PAGE):
        # A crawl does not judge what it keeps out of the index, and error pages often say noindex.
        is_unjudged = entry.line.noindex or entry.line.off_topic
        document = catalog.document(entry) if is_unjudged else None
        if entry.line.junk == Junk.SOFT_404 or (
            document and is_soft_404(parse(document, PageReader()))
        ):
            yield entry


def _add_fragments(db: sqlite3.Connection, catalog: Catalog) -> None:
    by_url = itertools.groupby(dead_fragments(db, catalog), attrgetter("url"))
    for node, (url, links) in enumerate(by_url, catalog.nodes):  # Numbers that no URL has.
        row = (node, url, BROKEN, "no such fragment")
        db.execute("INSERT INTO verdicts VALUES (?, ?, ?, ?, NULL, NULL)", row)
        mentions = ((node, link.page, _shortened(link.anchor), link.via) for link in links)
        db.executemany("INSERT INTO mentions VALUES (?, ?, ?, 'link', ?)", mentions)


def _shortened(anchor: str) -> str:
    return anchor if len(anchor) <= MAX_ANCHOR else anchor[: MAX_ANCHOR - 1] + "…"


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
            anchor = "" if is_embedded else _shortened(anchors.get(key, ""))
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
