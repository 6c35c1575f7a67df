"""What the page logs say of each URL: the line that stands, and the visits that led to it."""

from collections.abc import Collection
from dataclasses import dataclass

from crawler.frontier.messages import Result, Role
from crawler.store.integrity import Holdings
from crawler.store.page_log import Change, PageLine
from crawler.store.warc import milliseconds_of
from crawler.web.urls import Url, UrlCanonicalizer
from crawler.worker.recovery.keys import AS_SITEMAP, twin_of
from crawler.worker.replay import Visit

# A policy has all but forgotten the visits before these.
MOST_VISITS = 64


@dataclass(slots=True)
class Fate:
    key: bytes
    first_at: int
    precedence: tuple[bool, int]
    log: str
    offset: int
    visits: tuple[Visit, ...] = ()


class History:
    """Holds no line, so that its size goes by the number of URLs alone."""

    def __init__(self, canonicalizer: UrlCanonicalizer, seed_keys: set[bytes]) -> None:
        self._canonicalizer, self._seed_keys = canonicalizer, seed_keys
        self._fates: dict[bytes, Fate] = {}
        self._visits: dict[bytes, list[Visit]] = {}
        self._starts: dict[str, tuple[int, Url]] = {}
        self._moved_to: dict[str, int] = {}

    def read(self, holdings: Holdings, logs: Collection[str]) -> None:
        for log, offset, line in holdings.standing_lines(logs):
            if holdings.has_records(log, line):
                self._take(line, log, offset)

    def fates(self) -> list[Fate]:
        """In the order of their first fetches, in which a page follows one that links to it."""
        for key, visits in self._visits.items():
            if fate := self._fates.get(key):
                fate.visits = tuple(sorted(visits)[-MOST_VISITS:])
        return sorted(self._fates.values(), key=lambda fate: fate.first_at)

    def seeds(self) -> list[Url]:
        """Those that were fetched. What a seed redirects to has depth 0 too, but comes later."""
        starts = sorted(self._starts.items(), key=lambda pair: pair[1][0])
        return [url for href, (at, url) in starts if at < self._moved_to.get(href, at + 1)]

    def _take(self, line: PageLine, log: str, offset: int) -> None:
        if not (key := self._key_of(line)):
            return
        at = milliseconds_of(line.fetched_at)
        if line.change and line.result == Result.DONE:
            visits = self._visits.setdefault(key, [])
            visits.append((at, line.change != Change.UNCHANGED))
            if len(visits) > 2 * MOST_VISITS:
                visits[:] = sorted(visits)[-MOST_VISITS:]
        if line.change == Change.UNCHANGED:
            return
        if line.depth == 0:
            self._note_start(line, key, at)
        # A failure does not undo a page, unless it says that the page has gone.
        precedence = line.result == Result.DONE or line.status in (404, 410), at
        fate = self._fates.setdefault(key, Fate(key, at, precedence, log, offset))
        fate.first_at = min(fate.first_at, at)
        if precedence >= fate.precedence:
            fate.precedence, fate.log, fate.offset = precedence, log, offset

    def _note_start(self, line: PageLine, key: bytes, at: int) -> None:
        url = self._canonicalizer.parse(line.url)
        if not url or url.key != key or line.role == Role.ASSET or line.seed:
            return
        self._starts[line.url] = min((at, url), self._starts.get(line.url, (at, url)))
        if 300 <= (line.status or 0) < 400:
            for href in set(line.links) - {line.url}:
                self._moved_to[href] = min(at, self._moved_to.get(href, at))

    def _key_of(self, line: PageLine) -> bytes | None:
        if line.key:
            return bytes.fromhex(line.key)
        if not (url := self._canonicalizer.parse(line.url)):
            return None
        is_twin = line.role == Role.SITEMAP and url.key not in self._seed_keys
        return twin_of(url.key, AS_SITEMAP) if is_twin else url.key
