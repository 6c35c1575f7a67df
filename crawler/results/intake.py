"""Brings the catalog up to date with the page logs, reading only what they have gained."""

import itertools
import secrets
import sqlite3
from array import array
from collections.abc import Callable, Iterator
from pathlib import PurePath

import msgspec

from crawler.results.entries import EMBEDDED, NODE, State, is_verdict, precedence_of, state_of
from crawler.results.heirs import free_copies
from crawler.results.known_nodes import remembering
from crawler.results.progress import track
from crawler.store.files import LOG_SUFFIX, JobFiles
from crawler.store.page_log import Change, PageLine, read_lines
from crawler.web.session_ids import session_ids_in_key
from crawler.web.urls import Url, UrlCanonicalizer

LAYOUT = 8
LINES_PER_TRANSACTION = 20_000
# A page's line has about 1 kB or more, so most slots of the cache stay free.
_LOG_BYTES_PER_SLOT = 200
ORIGIN_OF_URL = "substr(url, 1, instr(substr(url, 9), '/') + 8)"
_SCHEMA = f"""
CREATE TABLE about (job TEXT, edition TEXT, revision INTEGER, is_spoilt INTEGER);
CREATE TABLE logs (name TEXT PRIMARY KEY, bytes_read INTEGER);
CREATE TABLE urls (node INTEGER PRIMARY KEY, fingerprint INTEGER UNIQUE, url TEXT);
CREATE INDEX urls_by_origin ON urls ({ORIGIN_OF_URL}, fingerprint);
CREATE TABLE entries (
    node INTEGER PRIMARY KEY, state INTEGER, revision INTEGER, precedence TEXT, line BLOB,
    original INTEGER);
CREATE INDEX copies ON entries (original) WHERE original IS NOT NULL;
CREATE TABLE versions (
    node INTEGER, at TEXT, is_page INTEGER, is_changed INTEGER, title TEXT,
    PRIMARY KEY (node, at)) WITHOUT ROWID;
CREATE TABLE heirs (node INTEGER PRIMARY KEY, at TEXT);
CREATE TABLE retracted (url TEXT, at TEXT, PRIMARY KEY (url, at)) WITHOUT ROWID;
CREATE TABLE session_ids (token TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE keepers (original INTEGER PRIMARY KEY, keeper INTEGER, url TEXT, junk TEXT);
CREATE TABLE keepers_chosen (one INTEGER PRIMARY KEY, revision INTEGER);
CREATE INDEX entries_by_state ON entries (state);
CREATE INDEX entries_by_revision ON entries (revision);
-- The followed links come first in `targets`; `rules` gives each run of the others.
CREATE TABLE links (source INTEGER PRIMARY KEY, followed INTEGER, rules BLOB, targets BLOB);
"""


def fingerprint_of(url: Url) -> int:
    return int.from_bytes(url.key[1:], signed=True)


class Intake:
    def __init__(
        self, db: sqlite3.Connection, files: JobFiles, job: str, canonicalizer: UrlCanonicalizer
    ):
        self._db, self._files, self._job, self._canonicalizer = db, files, job, canonicalizer
        self._has_revisits = False
        self._retracted: set[tuple[str, str]] = set()
        self._node: Callable[[str], int | None]

    def run(self) -> None:
        sizes = {name: each.size for name, each in self._files.listing(LOG_SUFFIX).items()}
        read = self._bytes_read()
        if read is None or any(sizes.get(name, -1) < size for name, size in read.items()):
            read = self._start_over()
        self._retracted = set(self._db.execute("SELECT * FROM retracted"))
        known = self._db.execute("SELECT token FROM session_ids")
        self._canonicalizer.ignore(token for (token,) in known)
        self._read(sizes, read)
        # Only the logs have the version that a wall has replaced.
        if self._db.execute("SELECT is_spoilt FROM about").fetchone()[0]:
            self._read(sizes, self._start_over())

    def _read(self, sizes: dict[str, int], read: dict[str, int]) -> None:
        unread = sum(sizes.values()) - sum(read.values())
        self._node = remembering(self._node_of, 1 + unread // _LOG_BYTES_PER_SLOT)
        lines = track(self._new_lines(sizes, read), "Reading the logs", unread, lambda x: x[1])
        while first := next(lines, None):
            with self._db:
                self._db.execute("BEGIN")
                bump = "UPDATE about SET revision = revision + 1 RETURNING revision"
                [(revision,)] = self._db.execute(bump)
                rest = itertools.islice(lines, LINES_PER_TRANSACTION)
                for name, size, line in itertools.chain([first], rest):
                    read[name] = read.get(name, 0) + size
                    self._take(line, name, revision)
                if self._has_revisits:
                    free_copies(self._db, revision)
                self._db.executemany("REPLACE INTO logs VALUES (?, ?)", read.items())
        del self._node  # It refers back to us, so it would outlive us.

    def _bytes_read(self) -> dict[str, int] | None:
        """None if the catalog is not this job's, or not in this layout."""
        if self._db.execute("PRAGMA user_version").fetchone() != (LAYOUT,):
            return None
        is_ours = self._db.execute("SELECT job FROM about").fetchone() == (self._job,)
        return dict(self._db.execute("SELECT * FROM logs")) if is_ours else None

    def _start_over(self) -> dict[str, int]:
        tables = self._db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        drops = "".join(f'DROP TABLE "{name}";' for (name,) in tables)
        with self._db:
            self._db.executescript(f"BEGIN; {drops} {_SCHEMA} PRAGMA user_version = {LAYOUT};")
            edition = secrets.token_hex(4)
            self._db.execute("INSERT INTO about VALUES (?, ?, 0, 0)", (self._job, edition))
            self._db.executemany("INSERT INTO retracted VALUES (?, ?)", self._retracted)
        return {}

    def _new_lines(
        self, sizes: dict[str, int], read: dict[str, int]
    ) -> Iterator[tuple[str, int, PageLine]]:
        # Only up to the size seen at the start, or a fast crawl would keep us here for good.
        for name, end in sizes.items():
            if (start := read.get(name, 0)) < end:
                for size, line in read_lines(self._files, name, start, end):
                    yield name, size, line

    def _take(self, line: PageLine, log: str, revision: int) -> None:
        if line.retracts:
            self._retract(line.url, line.retracts)
        if line.result == "retry" or line.change == Change.UNCHANGED:
            return
        if (line.url, line.fetched_at) in self._retracted:
            self._has_revisits = True  # It may have had copies.
            return
        self._take_session_ids(line)
        if not (node := self._node(line.url)):
            return
        precedence, state = precedence_of(line), state_of(line)
        if is_verdict(line) and not line.role:
            is_page = state is State.PAGE and not (line.noindex or line.off_topic)
            version = (node, line.fetched_at, is_page, line.change == Change.CHANGED, line.title)
            self._db.execute("REPLACE INTO versions VALUES (?, ?, ?, ?, ?)", version)
        known = self._db.execute("SELECT precedence FROM entries WHERE node = ?", (node,))
        if precedence < (known.fetchone() or ("",))[0]:
            return
        self._take_links(node, line)
        line.links, line.dropped, line.embedded, line.session_ids = [], {}, [], []
        line.warc = line.warc and str(PurePath(log).with_name(line.warc))
        original = self._node(line.duplicate_of) if line.duplicate_of else None
        row = (node, state, revision, precedence, msgspec.json.encode(line), original)
        self._db.execute("REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?)", row)
        self._has_revisits |= bool(line.change)

    def _take_session_ids(self, line: PageLine) -> None:
        """The line that has its own may be in a log that is read later."""
        tokens = line.session_ids + session_ids_in_key(line.url, line.key, self._canonicalizer)
        if tokens:
            self._canonicalizer.ignore(tokens)
            self._db.executemany("INSERT OR IGNORE INTO session_ids VALUES (?)", zip(tokens))

    def _retract(self, url: str, at: str) -> None:
        if (url, at) in self._retracted:
            return
        self._retracted.add((url, at))
        self._db.execute("INSERT INTO retracted VALUES (?, ?)", (url, at))
        query = "SELECT 1 FROM versions WHERE node = ? AND at = ?"
        if self._db.execute(query, (self._node(url), at)).fetchone():
            self._db.execute("UPDATE about SET is_spoilt = 1")

    def _take_links(self, source: int, line: PageLine) -> None:
        targets = array(NODE, filter(None, map(self._node, line.links)))
        followed, rules = len(targets), {}
        for rule, hrefs in (line.dropped | {EMBEDDED: line.embedded}).items():
            if nodes := [*filter(None, map(self._node, hrefs))]:
                targets.extend(nodes)
                rules[rule] = len(nodes)
        row = (source, followed, msgspec.json.encode(rules), targets.tobytes())
        self._db.execute("REPLACE INTO links VALUES (?, ?, ?, ?)", row)

    def _node_of(self, href: str) -> int | None:
        if not (
            url := self._canonicalizer.parse(href)
        ):  # Another project's spider may fetch data:.
            return None
        key = fingerprint_of(url)
        found = self._db.execute("SELECT node FROM urls WHERE fingerprint = ?", (key,)).fetchone()
        if found:
            return int(found[0])
        return self._db.execute("INSERT INTO urls VALUES (NULL, ?, ?)", (key, href)).lastrowid
