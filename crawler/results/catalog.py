"""The files of all of a job's workers as one table of URLs, each at its newest version.

It is an SQLite file, so that a reader's memory does not grow with the job. URLs are numbered from
1 as *nodes*, also those that are only linked to.
"""

import contextlib
import itertools
import sqlite3
from array import array
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

import msgspec

from crawler.errors import CrawlError
from crawler.pages.document import Document
from crawler.results.cache import cache_of, locked
from crawler.results.entries import NODE, Entry, Link, State
from crawler.results.intake import Intake, fingerprint_of
from crawler.results.keepers import Keeper, choose_keepers, defer_to
from crawler.results.progress import track
from crawler.store.bucket import BucketError
from crawler.store.files import JobFiles
from crawler.store.folder import canonicalizer_of, read_marker
from crawler.store.page_log import PageLine
from crawler.store.warc import RENDERING_TYPE
from crawler.store.warc_reader import Stored, read_rendering, read_response
from crawler.web.media import media_type
from crawler.web.sniffing import is_vague
from crawler.web.urls import Url, UrlCanonicalizer

MAX_REDIRECTS = 50
_ENTRIES = """SELECT node, state, revision, line, keepers.* FROM entries
LEFT JOIN keepers ON keepers.original = coalesce(entries.original, node)"""
# By WARC file, so that a bucket is read in long runs.
_AS_STORED = "json_extract(CAST(line AS TEXT), '$.warc'), node"
_decode_line = msgspec.json.Decoder(PageLine).decode


@contextlib.contextmanager
def open_catalog(folder: Path, keyed_as: "Catalog | None" = None) -> Iterator["Catalog"]:
    """Up to date when it is opened, and unchanging from then on, even if the job is running."""
    if not (marker := read_marker(folder)):
        raise CrawlError(f"{folder} is not a job's folder.")
    canonicalizer = keyed_as.canonicalizer if keyed_as else canonicalizer_of(marker)
    cache = cache_of(folder)
    with contextlib.ExitStack() as stack:
        try:
            with locked(cache / "catalog.lock"):
                db = sqlite3.connect(
                    cache / "catalog.sqlite", 60, isolation_level=None, check_same_thread=False
                )
                stack.callback(db.close)
                db.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                    "PRAGMA cache_size = -64000"
                )
                Intake(db, JobFiles(folder), marker["id"], canonicalizer).run()
                catalog = Catalog(db, folder, marker, canonicalizer)
                choose_keepers(db, catalog.node_reached)
                # A reader seldom comes back to a row. This also bounds what a sort holds.
                db.executescript("PRAGMA cache_size = -8000; BEGIN")
                db.execute("SELECT * FROM about").fetchall()  # The first read fixes what is seen.
        except (OSError, sqlite3.Error) as error:
            raise CrawlError(
                f"Cannot bring {cache} up to date: {error}. That folder can safely be deleted."
            ) from None
        yield catalog


class Catalog:
    def __init__(
        self,
        db: sqlite3.Connection,
        folder: Path,
        marker: dict[str, Any],
        canonicalizer: UrlCanonicalizer,
    ) -> None:
        self.db, self.folder, self.marker, self.canonicalizer = db, folder, marker, canonicalizer
        self.cache, self.files = cache_of(folder), JobFiles(folder)
        edition, revision = db.execute("SELECT edition, revision FROM about").fetchone()
        self.edition: str = edition
        """Changes when the catalog is rebuilt, which numbers the nodes anew."""
        self.revision: int = revision
        """Grows whenever the catalog takes in more."""
        self.nodes: int = (db.execute("SELECT max(node) FROM urls").fetchone()[0] or 0) + 1
        """The length of an array with a place for each node."""
        self.agent: str = marker.get("agent", "crawlrank")
        """The name that the crawl answered to in robots.txt and meta tags."""
        self.unreadable = 0
        self.first_read_error: CrawlError | None = None

    def count(self, *states: State) -> int:
        return int(self.db.execute(f"SELECT count(*) FROM entries {_among(states)}").fetchone()[0])

    def require_pages(self) -> None:
        if not self.db.execute(f"{_ENTRIES} {_among((State.PAGE,))} LIMIT 1").fetchone():
            raise CrawlError(f"Job {self.folder.name} has stored no page yet.")

    def node_of(self, url: Url | str) -> int | None:
        """For any spelling of a URL that was fetched or linked to."""
        if not (parsed := self.canonicalizer.parse(url) if isinstance(url, str) else url):
            return None
        query = "SELECT node FROM urls WHERE fingerprint = ?"
        found = self.db.execute(query, (fingerprint_of(parsed),)).fetchone()
        return found[0] if found else None

    def url_of(self, node: int) -> str:
        """The first spelling that the catalog met. An entry has the one that was fetched."""
        return str(self.db.execute("SELECT url FROM urls WHERE node = ?", (node,)).fetchone()[0])

    def entry(self, node: int | None) -> Entry | None:
        """None if the URL's fetch has not ended, or was never begun."""
        row = self.db.execute(f"{_ENTRIES} WHERE node = ?", (node,)).fetchone()
        return _entry(row) if row else None

    def entries(self, *states: State, label: str | None = None) -> Iterator[Entry]:
        """All, or those in `states`. With a `label`, long work shows a progress bar."""
        entries = map(_entry, self.db.execute(f"{_ENTRIES} {_among(states)}"))
        return track(entries, label, self.count(*states)) if label else entries

    def entries_as_stored(self, *states: State, label: str | None = None) -> Iterator[Entry]:
        """As `entries`, in the order in which their records are quickest to read."""
        query = f"SELECT node FROM entries {_among(states)} ORDER BY {_AS_STORED}"
        entries = filter(None, (self.entry(node) for (node,) in self.db.execute(query)))
        return track(entries, label, self.count(*states)) if label else entries

    def changed_since(self, revision: int) -> Iterator[Entry]:
        query = f"{_ENTRIES} WHERE revision > ? ORDER BY revision, {_AS_STORED}"
        return map(_entry, self.db.execute(query, (revision,)))

    def destination(self, node: int) -> int:
        """Where its redirects end."""
        query = (
            "SELECT targets FROM entries JOIN links ON source = node WHERE node = ? AND state = ?"
        )
        for _ in range(MAX_REDIRECTS):
            row = self.db.execute(query, (node, State.REDIRECT)).fetchone()
            if not row or not row[0] or (target := array(NODE, row[0])[0]) == node:
                break
            node = target
        return node

    def node_reached(self, href: str) -> int | None:
        return (node := self.node_of(href)) and self.destination(node)

    def links_of(self, source: int) -> list[Link]:
        """A page's links, a sitemap's URLs or a redirect's target. The followed come first."""
        row = self.db.execute("SELECT * FROM links WHERE source = ?", (source,)).fetchone()
        return _links(*row) if row else []

    def links_to(self, target: int) -> Iterator[Link]:
        """Scans all links, so for many targets use `entries_linking_to`."""
        query = "SELECT * FROM links WHERE instr(targets, ?)"
        for row in self.db.execute(query, (array(NODE, [target]).tobytes(),)):
            yield from (link for link in _links(*row) if link.target == target)

    def entries_linking_to(self, is_target: bytearray) -> Iterator[Entry]:
        """Those that link to or embed a node that is marked. Scans all links."""
        for source, targets in self.db.execute("SELECT source, targets FROM links"):
            is_linking = any(map(is_target.__getitem__, array(NODE, targets)))
            if is_linking and (entry := self.entry(source)):
                yield entry

    def response(self, entry: Entry) -> Stored | None:
        """None if it has no record, or one that cannot be read: that counts as `unreadable`."""
        if not (line := entry.line).warc:
            return None
        try:
            return read_response(self.files, line.warc, line.offset or 0, line.length or 0)
        except CrawlError as error:
            self.note_unreadable(error)
            return None

    def document(self, entry: Entry, stored: Stored | None = None) -> Document | None:
        """As the crawl read it: its rendering, if it has one. None as for `response`."""
        if not (url := self.canonicalizer.parse(entry.url)):
            return None
        if not (line := entry.line).rendering:
            stored = stored or self.response(entry)
            if not stored:
                return None
            sniffed = line.content_type if is_vague(media_type(stored.content_type)) else None
            return Document(url, sniffed or stored.content_type, stored.body)
        name, offset, length = line.rendering
        try:
            name = str(PurePath(line.warc or "").parent / name)
            html = read_rendering(self.files, name, offset, length)
        except CrawlError as error:
            self.note_unreadable(error)
            return None
        return Document(url, RENDERING_TYPE, html)

    def require_all_read(self) -> None:
        if self.unreadable:
            raise CrawlError(
                f"Left out {self.unreadable:,} records that cannot be read. {self.first_read_error}"
            )

    def note_unreadable(self, error: CrawlError, count: int = 1) -> None:
        if isinstance(error, BucketError):
            raise error
        self.unreadable += count
        self.first_read_error = self.first_read_error or error


def _among(states: tuple[State, ...]) -> str:
    return f"WHERE state IN ({', '.join(str(int(state)) for state in states)})" if states else ""


def _entry(row: tuple[Any, ...]) -> Entry:
    node, state, revision, packed, *keeper = row
    line = _decode_line(packed)
    if keeper[0]:
        defer_to(Keeper(*keeper), node, line)
    return Entry(node, State(state), revision, line)


def _links(source: int, followed: int, rules: bytes, targets: bytes) -> list[Link]:
    runs = [(None, followed), *msgspec.json.decode(rules).items()]
    each = itertools.chain.from_iterable(itertools.starmap(itertools.repeat, runs))
    return [Link(source, *pair) for pair in zip(array(NODE, targets), each, strict=True)]
