"""The threads of a job's forums, each with its pages in order."""

import re
import sqlite3
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from xxhash import xxh3_64_digest

from crawler.errors import CrawlError
from crawler.pages.passages import words_of
from crawler.pages.reader import PageReader
from crawler.results.catalog import Catalog
from crawler.results.entries import Entry, State
from crawler.results.exports.order import Order, Receipt, writing
from crawler.results.exports.scratch import scratch_database
from crawler.results.exports.tables import Row, writer_of
from crawler.results.reading import parse
from crawler.strategies.forum.survey import Sighting, Survey, host_of, is_named_by, page_number
from crawler.strategies.forum.verdicts import THREADS, judge

# A host's patterns are learnt from this many pages, and a quarter as many that they link to.
SAMPLE = 3000
# A few more are added for each way, which is the links from one pattern to another.
_PAGES_A_WAY, _MOST_FOR_WAYS = 5, 500
_SCHEMA = """
CREATE TABLE stored (node INTEGER PRIMARY KEY, host, url, title, heading, seen, targets);
CREATE INDEX by_host ON stored (host);
CREATE TABLE pages (node INTEGER PRIMARY KEY, text, url, title, heading, taken DEFAULT 0);
CREATE INDEX by_text ON pages (text);
CREATE TABLE links (source INTEGER, target INTEGER, anchor, number);
CREATE INDEX by_source ON links (source);
CREATE INDEX by_target ON links (target);
"""
_OF_HOST = "SELECT node, url, title, heading, seen, targets FROM stored WHERE host = ?"
_ONWARD = """
SELECT DISTINCT later.node, later.title FROM pages own JOIN links ON source = own.node
JOIN pages later ON later.node = target WHERE own.text = ? AND NOT later.taken
"""
_COLUMNS: dict[str, dict[str, type]] = {
    "jsonl": {"thread": str, "title": str, "pages": list},
    "csv": {"thread": str, "title": str, "page": int, "url": str},
}


def export(order: Order) -> Receipt:
    catalog, counts = order.catalog, Counter(threads=0, pages=0)
    catalog.require_pages()
    with scratch_database(_SCHEMA) as db:
        for entry in catalog.entries_as_stored(State.PAGE, label="Reading pages"):
            _store(db, catalog, entry)
        for (host,) in db.execute("SELECT DISTINCT host FROM stored"):
            _pick_thread_pages(db, catalog, host)
        if not db.execute("SELECT 1 FROM pages").fetchone():
            raise CrawlError(f"No forum's threads were recognised in job {catalog.folder.name}.")

        def rows() -> Iterator[Row]:
            for title, urls in _threads(db):
                counts.update(threads=1, pages=len(urls))
                thread = {"thread": urls[0], "title": title, "pages": urls}
                pages = ({**thread, "page": n, "url": url} for n, url in enumerate(urls, 1))
                yield from pages if order.format == "csv" else [thread]

        with writing(order.to) as file:
            writer_of(order.format)(file, _COLUMNS[order.format], rows())
    return Receipt(f"{counts['threads']:,} threads of {counts['pages']:,} pages.", dict(counts))


def _store(db: sqlite3.Connection, catalog: Catalog, entry: Entry) -> None:
    if not (document := catalog.document(entry)) or not document.is_html:
        return
    page = parse(document, PageReader(catalog.canonicalizer, anchors=True))
    nodes = {link: node for link in page.links if (node := catalog.node_of(link))}
    seen, targets = Sighting.of(entry.url, page, list(nodes)), array("I", nodes.values())
    # Of its headings, the one that its title repeats is not the site's slogan or a side box's.
    heading = max((h for h in page.headings if h in page.title), key=len, default=page.title)
    row = (entry.node, host_of(entry.url), entry.url, page.title, heading, seen.pack(), targets)
    db.execute("INSERT INTO stored VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def _sample_of(db: sqlite3.Connection, host: str) -> list[Any]:
    # Half are the first to be found, for the indexes that give threads their names.
    early = f"SELECT max(node) FROM ({_OF_HOST} LIMIT {SAMPLE // 2})"
    order = f"ORDER BY node > ({early}), node * 40503 % 65521"
    rows = db.execute(f"{_OF_HOST} {order} LIMIT {SAMPLE}", [host] * 2).fetchall()
    # Scattered pages seldom link to each other, and only such a link shows how pages are turned.
    taken = {node for node, *_ in rows}
    linked = dict.fromkeys(n for *_, targets in rows[::-1] for n in array("I", targets))
    query = f"{_OF_HOST} AND node = ?"
    more = (row for n in linked if n not in taken for row in db.execute(query, [host, n]))
    return [*rows, *islice(more, SAMPLE // 4)]


def _survey_of(catalog: Catalog, rows: list[Any]) -> Survey:
    survey = Survey()
    for node, url, _, _, seen, targets in rows:
        depth = entry.line.depth if (entry := catalog.entry(node)) else 1
        survey.add(node, url, depth, Sighting.unpack(seen), array("I", targets).tolist())
    survey.sort()
    return survey


def _ends_of_each_way(db: sqlite3.Connection, host: str, survey: Survey) -> Iterator[Any]:
    """Chance can leave out a whole way, such as that from a thread's first page to its second."""
    shown = Counter[tuple[str, str]]()
    for url in survey.urls.values():
        ways = {(parent.pattern, url.pattern) for parent in url.parents}
        if url.is_fetched or all(shown[way] >= _PAGES_A_WAY for way in ways):
            continue
        if row := db.execute(f"{_OF_HOST} AND node = ?", [host, url.node]).fetchone():
            shown.update(ways)
            yield row


def _pick_thread_pages(db: sqlite3.Connection, catalog: Catalog, host: str) -> None:
    survey = _survey_of(catalog, rows := _sample_of(db, host))
    if more := list(islice(_ends_of_each_way(db, host, survey), _MOST_FOR_WAYS)):
        survey.close()
        survey = _survey_of(catalog, rows + more)
    kinds = judge(survey)
    patterns = {
        survey.patterns.of(survey.groups[p].urls[0].path) for p in kinds if kinds[p] in THREADS
    }
    if not patterns:
        return
    for node, url, title, heading, packed, targets in db.execute(_OF_HOST, [host]):
        seen = Sighting.unpack(packed)
        for link, target in zip(seen.links, array("I", targets), strict=True):
            if link.path:
                row = (node, catalog.destination(target), link.anchor, page_number(link.anchor))
                db.execute("INSERT INTO links VALUES (?, ?, ?, ?)", row)
        if survey.patterns.of(url[url.index("/", 8) :]) in patterns:
            marks = sorted(p.mark for p in seen.passages if p.mark not in survey.boilerplate)
            # Copies share their text. A page with next to none is taken to be like no other.
            text = xxh3_64_digest(repr((host, heading, marks or node)).encode())
            db.execute(
                "INSERT INTO pages VALUES (?, ?, ?, ?, ?, 0)", (node, text, url, title, heading)
            )


def _threads(db: sqlite3.Connection) -> Iterator[tuple[str, list[str]]]:
    """Those whose first page an index names, then any pages that are left."""
    for wants_name in (True, False):
        for node, url, title, heading in db.execute("SELECT node, url, title, heading FROM pages"):
            is_taken = db.execute("SELECT taken FROM pages WHERE node = ?", [node]).fetchone()[0]
            if not is_taken and ((name := _name_of(db, node, title)) or not wants_name):
                pages = _gather(db, node, title)
                rest = sorted(pages[1:] if name else pages, key=_numbers_in)
                yield (name if heading == title and name else heading), [url] * bool(name) + rest


def _name_of(db: sqlite3.Connection, node: int, title: str) -> str:
    """What links call it, if it is a thread's first page."""
    links = db.execute("SELECT DISTINCT anchor, number FROM links WHERE target = ?", [node])
    names = []
    for anchor, number in links:
        if is_named_by(title, anchor):
            names.append(anchor)
        elif (number or 0) > 1:
            return ""
    return max(names, key=lambda name: (name in title, len(name)), default="")


def _gather(db: sqlite3.Connection, first: int, title: str) -> list[str]:
    """Takes a page, and all that turning from it reaches. Of copies, only one URL is given."""
    found: dict[bytes, str] = {}
    for node in (nodes := [first]):
        text, url = db.execute("SELECT text, url FROM pages WHERE node = ?", [node]).fetchone()
        if text in found:
            continue
        found[text] = url
        db.execute("UPDATE pages SET taken = 1 WHERE text = ?", [text])
        nodes += [
            other
            for other, its_title in db.execute(_ONWARD, [text]).fetchall()
            if _is_same_title(title, its_title) and not _name_of(db, other, its_title)
        ]
    return list(found.values())


def _is_same_title(one: str, other: str) -> bool:
    """But for "Page 2" and the like."""
    fewer, more = sorted((set(words_of(one)), set(words_of(other))), key=len)
    return fewer <= more


def _numbers_in(url: str) -> list[int]:
    """The pages of a thread differ in a page number or an offset. A session's id is neither."""
    return list(map(int, re.findall(r"\d{1,12}", re.sub(r"[\dA-Za-z]{16,}", "", url))))
