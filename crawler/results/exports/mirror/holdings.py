"""What a mirror is made from: the job's store, and the assets that were fetched for mirrors."""

import contextlib
import shutil
import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from crawler.pages.document import Document
from crawler.results.cache import locked
from crawler.results.catalog import Catalog, open_catalog
from crawler.results.entries import Entry, State
from crawler.results.exports.mirror.contents import assets_of
from crawler.results.exports.mirror.names import Stored, ending_for
from crawler.results.exports.order import Order
from crawler.results.side_job import SideJob
from crawler.store.folder import job_id_of
from crawler.web.media import HTML
from crawler.web.urls import Url

# Style sheets that import others.
MAX_ROUNDS = 9
_KEPT = (State.PAGE, State.ASSET)


class Holdings:
    """A *store* is a place in `catalogs`. The job's own is the first."""

    def __init__(self, *catalogs: Catalog, requested: int = 0) -> None:
        self.catalogs, self.requested = catalogs, requested

    def files(self) -> Iterator[Stored]:
        job = self.catalogs[0]
        for store, catalog in enumerate(self.catalogs):
            for entry in catalog.entries(*_KEPT, label="Naming the files"):
                if not _is_kept(entry) or (store and _is_kept(job.entry(job.node_of(entry.url)))):
                    continue
                kind, is_page = entry.line.content_type or "", entry.state is State.PAGE
                if not kind and (document := catalog.document(entry)) and document.is_html:
                    kind = HTML[0]
                is_page = is_page and not store
                yield Stored(
                    store, entry.node, entry.url, ending_for(entry.url, kind, is_page), is_page
                )

    def nodes_as_stored(self) -> Iterator[tuple[int, int]]:
        """Each after its store, in the order in which they are quickest to read."""
        for store, catalog in enumerate(self.catalogs):
            for entry in catalog.entries_as_stored(*_KEPT):
                yield store, entry.node

    def document(self, store: int, node: int) -> Document | None:
        catalog = self.catalogs[store]
        return catalog.document(entry) if (entry := catalog.entry(node)) else None

    def find(self, url: Url) -> tuple[int, int] | None:
        """The store and the node that hold what `url` leads to."""
        job = self.catalogs[0]
        for store, url_there, entry in self._ends(url):
            if entry and _is_kept(entry):
                own = job.entry(job.node_of(url_there)) if store else None
                return (0, own.node) if own and _is_kept(own) else (store, entry.node)
        return None

    def to_fetch(self, url: Url) -> Url | None:
        """What to ask for, unless it is held or its server has said that it has gone."""
        ends = list(self._ends(url))
        if any(each and (_is_kept(each) or each.line.status in (404, 410)) for *_, each in ends):
            return None
        return ends[0][1]

    def _ends(self, url: Url) -> Iterator[tuple[int, Url, Entry | None]]:
        """Where the redirects end in each store, going on from where they did in the last."""
        for store, catalog in enumerate(self.catalogs):
            node = catalog.node_of(url)
            if node and (end := catalog.destination(node)) != node:
                node, url = end, catalog.canonicalizer.parse(catalog.url_of(end)) or url
            yield store, url, catalog.entry(node)


@contextlib.contextmanager
def open_holdings(order: Order, db: sqlite3.Connection) -> Iterator[Holdings]:
    job, requested = order.catalog, 0
    folder = job.cache / "mirror" / "assets"
    if order.options.get("fetch_missing"):
        with locked(job.cache / "mirror.lock"):
            if not _is_for(job, folder):
                shutil.rmtree(folder.parent, ignore_errors=True)
            requested = _fetch_missing(order, folder, db)
    if not _is_for(job, folder):
        yield Holdings(job)
        return
    with open_catalog(folder) as fetched:
        yield Holdings(job, fetched, requested=requested)
        if fetched.first_read_error:
            job.note_unreadable(fetched.first_read_error, fetched.unreadable)


def _is_for(job: Catalog, folder: Path) -> bool:
    """A job that has started afresh has another id, and wants its assets afresh too."""
    return bool(job_id_of(folder) == job.marker["id"])


def _is_kept(entry: Entry | None) -> bool:
    return bool(entry and entry.state in _KEPT and entry.line.warc)


def _fetch_missing(order: Order, folder: Path, db: sqlite3.Connection) -> int:
    job, requested = order.catalog, 0
    db.execute("CREATE TABLE wanted (key BLOB UNIQUE, url TEXT, round INTEGER)")
    unreadable = job.unreadable
    with contextlib.closing(SideJob(job, folder, order.settings, reads_bodies=True)) as side:
        for turn in range(MAX_ROUNDS):
            with open_catalog(folder) as fetched:
                _note_wanted(db, Holdings(job, fetched), turn)
            hrefs = db.execute("SELECT url FROM wanted WHERE round = ?", (turn,))
            urls = (url for (href,) in hrefs if (url := job.canonicalizer.parse(href)))
            if not (count := side.fetch(urls, "Fetching assets")):
                break
            requested += count
    job.unreadable = unreadable  # They are counted as the mirror is written.
    return requested


def _note_wanted(db: sqlite3.Connection, held: Holdings, turn: int) -> None:
    @lru_cache(10_000)
    def note(url: Url) -> None:
        if end := held.to_fetch(url):
            db.execute("INSERT OR IGNORE INTO wanted VALUES (?, ?, ?)", (end.key, end.href, turn))

    for store, catalog in enumerate(held.catalogs):
        if turn and not store:
            continue
        for entry in catalog.entries_as_stored(*_KEPT, label="Looking for assets"):
            kind = entry.line.content_type or ""
            # A page that was sent in place of an asset leads no further.
            may_embed = ending_for(entry.url, kind, False).lower() in (".css", ".svg") or (
                not store and kind in ("", *HTML)
            )
            if may_embed and (document := catalog.document(entry)):
                for url in assets_of(document, catalog.canonicalizer):
                    note(url)
