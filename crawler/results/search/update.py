"""Brings the index up to date with the catalog: first the ledger, and from that the index.

The ledger forgets a change only once the index has committed it, and to make a change twice does
no harm. So the process may be killed at any point.
"""

import contextlib
import itertools
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from tantivy import Index, Query
from xxhash import xxh32_intdigest

from crawler.results.catalog import Catalog
from crawler.results.entries import Entry
from crawler.results.progress import track
from crawler.results.search.ledger import Ledger
from crawler.results.search.schema import LAYOUT, content_of, document_of, open_tantivy

READS_PER_COMMIT, WRITES_PER_COMMIT = 2000, 20_000
# Pages come faster than the writer takes them, and it would queue 10,000 of any size.
CHARACTERS_PER_COMMIT = 15_000_000
WRITER_BYTES = 40_000_000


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
    tracked = track(entries, "Reading pages", total)
    _read(catalog, ledger, (e for e in tracked if not ledger.has_read(e.node, e.revision)))
    for nodes in ledger.contested():
        _read(catalog, ledger, filter(None, map(catalog.entry, nodes)))
    ledger.reach(catalog.revision)


def _read(catalog: Catalog, ledger: Ledger, entries: Iterator[Entry]) -> None:
    if not (first := next(entries, None)):
        return
    # A search that finds the index up to date need not load the parsers.
    from crawler.results.search.reading import Reader

    uncommitted = 0
    for count in Reader(catalog, ledger).read(itertools.chain([first], entries)):
        if (uncommitted := uncommitted + count) >= READS_PER_COMMIT:
            ledger.db.commit()
            uncommitted = 0


def _write_changes(ledger: Ledger, index: Index, total: int) -> None:
    searcher, writer = index.searcher(), index.writer(WRITER_BYTES, 2)
    try:
        changes = track(ledger.stale(), "Indexing", total)
        characters = 0
        for count, (key, is_wanted, digest, content) in enumerate(changes, 1):
            own = Query.term_query(index.schema, "key", key)
            anchors = ledger.anchors_to(key)
            new_digest = xxh32_intdigest("\n".join(anchors).encode())
            # The writer holds each deletion, and tries it on each segment.
            if searcher.num_docs and (new_digest != digest or not is_wanted):
                writer.delete_documents_by_query(own)
            if is_wanted and new_digest != digest:
                if not content:
                    [(_, address)] = searcher.search(own).hits
                    content = content_of(searcher.doc(address))
                writer.add_document(document_of(key, content, anchors))
                characters += len(content.text) + len(content.rest)
            ledger.settle(key, new_digest)
            is_full = characters >= CHARACTERS_PER_COMMIT
            if count % WRITES_PER_COMMIT == 0 or count == total or is_full:
                writer.commit()
                ledger.db.commit()
                characters = 0
    finally:
        writer.wait_merging_threads()
    index.reload()
