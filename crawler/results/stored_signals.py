"""The content signals of the robots.txt files that a job has stored.

No line of a page log names those records, so they are looked for between the ones that are named.
"""

import contextlib
import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from typing import IO

from ada_url import join_url

from crawler.errors import CrawlError
from crawler.results.catalog import Catalog
from crawler.results.entries import logged
from crawler.store.files import WARC_SUFFIX
from crawler.store.warc_reader import read_response
from crawler.store.warc_scan import Damage, Record, scan
from crawler.web.content_signals import ContentSignals
from crawler.web.robots import MAX_REDIRECTS, robots_text
from crawler.web.urls import origin_of

# Before each named record lies its request. Three records cannot be packed into less than this.
_SHORTEST_GAP = 700
_NAMED = f"""SELECT {", ".join(logged("entries", name) for name in ("warc", "offset", "length"))}
FROM entries WHERE {logged("entries", "warc")} IS NOT NULL"""
_SCHEMA = """
CREATE TEMP TABLE IF NOT EXISTS named (file, offset, length, PRIMARY KEY (file, offset));
CREATE TEMP TABLE IF NOT EXISTS unnamed (url, at, status, location, file, offset, length,
    PRIMARY KEY (url, at))"""
# After any other answer, a crawl goes on by the file that it had.
_NEWEST = """SELECT status, location, file, offset, length FROM unnamed
WHERE url = ? AND status < 500 AND status NOT IN (304, 429) ORDER BY at DESC"""


class StoredSignals:
    def __init__(self, catalog: Catalog, agent: str) -> None:
        self._catalog, self._db, self._agent = catalog, catalog.db, agent
        self.doubt: CrawlError | None = None
        """Set if a record that cannot be read may have been a robots.txt."""
        self._of_origin = lru_cache(1000)(self._read)
        for statement in _SCHEMA.split(";"):
            self._db.execute(statement)
        self._db.execute(f"REPLACE INTO named {_NAMED}")
        for name, (size, _) in catalog.files.listing(WARC_SUFFIX).items():
            with catalog.files.open(name) as file:
                self._note_unnamed(name, file, size)

    def refusals(self, href: str) -> set[str]:
        """By the newest robots.txt of its origin."""
        return self._of_origin(origin_of(href)).refusals(href)

    def _note_unnamed(self, name: str, file: IO[bytes], size: int) -> None:
        for start, end in _gaps(self._db, name, size):
            for found in scan(file, end, start):
                if isinstance(found, Damage):
                    place = self._catalog.files.place_of(name)
                    self.doubt = CrawlError(f"The record at {found.offset} of {place} is damaged.")
                elif found.fields["warc-type"] == "response":
                    self._note(name, found)

    def _note(self, name: str, record: Record) -> None:
        url, at = record.fields["warc-target-uri"], record.fields["warc-date"]
        answer = (int(record.first_line[1]), record.headers.get("location"))
        row = (self._key(url), at, *answer, name, record.offset, record.length)
        self._db.execute("REPLACE INTO unnamed VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def _read(self, origin: str) -> ContentSignals:
        href = f"{origin}/robots.txt"
        with contextlib.suppress(ValueError):  # A redirect to no URL.
            for _ in range(MAX_REDIRECTS + 1):
                if not (found := self._db.execute(_NEWEST, (self._key(href),)).fetchone()):
                    break
                status, location, *place = found
                if 200 <= status < 300:
                    return ContentSignals(self._text_at(*place), self._agent)
                if status >= 400 or not location:
                    break
                href = join_url(href, location)
        return ContentSignals()

    def _text_at(self, name: str, offset: int, length: int) -> str:
        try:
            return robots_text(read_response(self._catalog.files, name, offset, length).body)
        except CrawlError as error:
            self.doubt = error
            return ""

    def _key(self, href: str) -> bytes | None:
        return url.key if (url := self._catalog.canonicalizer.parse(href)) else None


def _gaps(db: sqlite3.Connection, name: str, size: int) -> Iterator[tuple[int, int]]:
    start = 0
    query = "SELECT offset, length FROM named WHERE file = ? AND offset < ? ORDER BY offset"
    for offset, length in db.execute(query, (name, size)):
        if offset - start >= _SHORTEST_GAP:
            yield start, offset
        start = offset + length
    yield start, size
