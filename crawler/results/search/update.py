"""Brings the index up to date with the catalog: first the ledger, and from that the index.

The ledger forgets a change only once the index has committed it, and to make a change twice does
no harm. So the process may be killed at any point.
"""

import contextlib
import itertools
import shutil
import sqlite3
from pathlib import Path
from typing import TYPE_CHECKING

from tantivy import Index, Query
from xxhash import xxh32_intdigest

from crawler.pages.lines import tidy
from crawler.results.catalog import Catalog
from crawler.results.entries import Entry, State
from crawler.results.intake import fingerprint_of
from crawler.results.progress import track
from crawler.results.search.ledger import Ledger
from crawler.results.search.schema import LAYOUT, Content, content_of, document_of, open_tantivy
from crawler.results.search.words import normal

if TYPE_CHECKING:
    from crawler.results.contents import Contents

READS_PER_COMMIT, WRITES_PER_COMMIT = 500, 20_000
MAX_TITLE, MAX_ANCHOR = 500, 1000
WRITER_BYTES = 100_000_000


def updated_index(catalog: Catalog) -> Index:
    """The caller holds the lock."""
    home = catalog.cache / "search"
    folder = home / f"{LAYOUT}-{catalog.edition}"
    if home.exists() and not (folder / "index" / "meta.json").exists():
        shutil.rmtree(home)
    try:
        return _update(catalog, folder)
    except sqlite3.OperationalError:  # Such as a full disk, which is no reason to start over.
        raise
    except (ValueError, sqlite3.DatabaseError):  # Damaged. The first is what tantivy raises.
        shutil.rmtree(home)
        return _update(catalog, folder)


def _update(catalog: Catalog, folder: Path) -> Index:
    index = open_tantivy(folder / "index")
    with contextlib.closing(sqlite3.connect(folder / "ledger.sqlite")) as db:
        ledger = Ledger(db)
        if not ledger.revision and index.searcher().num_docs:
            raise ValueError("the index has lost its ledger")
        _read_changes(catalog, ledger)
        if stale := ledger.count_stale():
            _write_changes(ledger, index, stale)
    return index


def _read_changes(catalog: Catalog, ledger: Ledger) -> None:
    since = ledger.revision
    [(total,)] = catalog.db.execute("SELECT count(*) FROM entries WHERE revision > ?", (since,))
    # A record may come after its line, as while another machine's files are being copied in.
    again = (e for e in map(catalog.entry, ledger.unread()) if e and e.revision <= since)
    entries = itertools.chain(again, catalog.changed_since(since))
    contents = None
    for count, entry in enumerate(track(entries, "Reading pages", total), 1):
        if not ledger.has_read(entry.node, entry.revision):
            contents = contents or _contents_of(catalog)
            _read(catalog, contents, ledger, entry)
        if count % READS_PER_COMMIT == 0:
            ledger.db.commit()
    for entry in filter(None, map(catalog.entry, ledger.contested())):
        contents = contents or _contents_of(catalog)
        _read(catalog, contents, ledger, entry)
    ledger.reach(catalog.revision)


def _contents_of(catalog: Catalog) -> "Contents":
    # A search that finds the index up to date need not load the parsers.
    from crawler.results.contents import Contents

    return Contents(catalog)


def _read(catalog: Catalog, contents: "Contents", ledger: Ledger, entry: Entry) -> None:
    from crawler.pages.copies import copy_key_of
    from crawler.pages.language import count_words
    from crawler.pages.reader import PageReader
    from crawler.results.contents import Canonical
    from crawler.results.reading import parse

    unreadable, document = catalog.unreadable, None
    # The links on a `noindex` or off-topic page still say what their targets are about.
    if entry.state is State.PAGE and not entry.line.junk:
        document = catalog.document(entry)
    ledger.set_unread(entry.node, is_unread := catalog.unreadable > unreadable)
    if is_unread or (key := _key(catalog, entry.url)) is None:
        return
    anchors, content, copy_key, alias = set(), None, None, entry.line.duplicate_of
    if document:
        page = parse(document, PageReader(catalog.canonicalizer, anchors=True, text=False))
        texts = ((link, page.anchors.get(link.key)) for link in page.links)
        anchors = {(fingerprint_of(to), normal(text[:MAX_ANCHOR])) for to, text in texts if text}
    if document and entry.is_wanted:
        read = contents.of(entry, document)
        texts_read = (read.title[:MAX_TITLE], read.text, read.rest)
        content = Content(entry.node, entry.url, *(normal(tidy(text)) for text in texts_read))
        copy_key = copy_key_of(document, read, count_words(read.text))
    if entry.state is State.REDIRECT and (links := catalog.links_of(entry.node)):
        alias = catalog.url_of(links[0].target)
    ledger.set_anchors(entry.node, entry.revision, anchors)
    keeper = ledger.set_copy_key(entry.node, key, copy_key, Canonical.of(catalog, entry))
    ledger.set_alias(key, _key(catalog, alias) if alias else keeper)
    ledger.set_content(key, content if keeper is None else None)


def _key(catalog: Catalog, href: str) -> int | None:
    return fingerprint_of(url) if (url := catalog.canonicalizer.parse(href)) else None


def _write_changes(ledger: Ledger, index: Index, total: int) -> None:
    searcher, writer = index.searcher(), index.writer(WRITER_BYTES, 2)
    try:
        changes = track(ledger.stale(), "Indexing", total)
        for count, (key, is_wanted, digest, content) in enumerate(changes, 1):
            own = Query.term_query(index.schema, "key", key)
            anchors = ledger.anchors_to(key)
            new_digest = xxh32_intdigest("\n".join(anchors).encode())
            if not is_wanted:
                writer.delete_documents_by_query(own)
            elif new_digest != digest:
                if not content:
                    [(_, address)] = searcher.search(own).hits
                    content = content_of(searcher.doc(address))
                writer.delete_documents_by_query(own)
                writer.add_document(document_of(key, content, anchors))
            ledger.settle(key, new_digest)
            if count % WRITES_PER_COMMIT == 0 or count == total:
                writer.commit()
                ledger.db.commit()
    finally:
        writer.wait_merging_threads()
    index.reload()
