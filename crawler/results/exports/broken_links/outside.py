"""Tries the links that leave a job's scope."""

import contextlib
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from crawler.errors import CrawlError
from crawler.pages.challenges import CHALLENGE, wall_in
from crawler.pages.document import Document
from crawler.results.catalog import MAX_REDIRECTS
from crawler.results.exports.order import Order
from crawler.results.side_job import SideJob
from crawler.store.files import JobFiles
from crawler.store.page_log import PageLine, read_page_logs
from crawler.store.warc_reader import read_response
from crawler.web.urls import Url

BROKEN, UNCHECKED = "broken", "unchecked"
# A browser fetches the certificate that such a server leaves out.
_LACKS_INTERMEDIATE = ("unable to get local issuer", "unable to verify the first")
# What servers tell a crawler about a page that a person can see.
_TURNED_AWAY = (401, 402, 403, 406, 407, 412, 418, 429, 451, 999)
_OUR_OWN_LIMITS = ("robots.txt", "ALLOW_NETWORKS", "MAX_HOST_DELAY", "too large")
_WALLS = (CHALLENGE, "maintenance notice", "one answer for every URL", "answering HTTP 403")


class Verdict(NamedTuple):
    verdict: str
    reason: str
    status: int | None = None


def check_outside(
    order: Order, hrefs: Callable[[], Iterable[str]]
) -> Iterator[tuple[str, Verdict, str | None]]:
    """Each that does not work, with where its redirects end. Nothing is kept for the next run."""
    catalog = order.catalog
    url_in = catalog.canonicalizer.parse
    with tempfile.TemporaryDirectory(
        prefix="links-", dir=catalog.cache, ignore_cleanup_errors=True
    ) as scratch:
        folder = Path(scratch) / "outside"
        longest_wait = min(catalog.marker["politeness"]["max_delay"], 60)
        settings = {"MAX_HOST_DELAY": longest_wait, **order.settings}
        with contextlib.closing(SideJob(catalog, folder, settings, reads_bodies=False)) as side:
            side.fetch(filter(None, map(url_in, hrefs())), "Checking links")
        answers = _Answers(folder, url_in)
        for href in hrefs():
            if url := url_in(href):
                end = answers.end_of(url)
                if verdict := answers.verdict_on(end, side.denies(end)):
                    yield href, verdict, end.href if end.key != url.key else None


class _Answers:
    """The last that each URL gave: one that has set a cookie is asked again."""

    def __init__(self, folder: Path, url_in: Callable[[str], Url | None]) -> None:
        self._files, self._url_in = JobFiles(folder), url_in
        self._last: dict[bytes, PageLine] = {}
        for line in read_page_logs(folder):
            url = url_in(line.url) if line.result != "retry" else None
            if url and line.fetched_at >= self._last.get(url.key, line).fetched_at:
                self._last[url.key] = line

    def end_of(self, url: Url) -> Url:
        for _ in range(MAX_REDIRECTS):
            if not (line := self._last.get(url.key)) or not 300 <= (line.status or 0) < 400:
                break
            targets = [*line.links, *(href for own in line.dropped.values() for href in own)]
            if not (target := targets and self._url_in(targets[0])):
                break
            url = target
        return url

    def verdict_on(self, url: Url, is_denied: bool) -> Verdict | None:
        """None if the link works."""
        if not (line := self._last.get(url.key)):
            return Verdict(UNCHECKED, "deny" if is_denied else "not tried")
        status, reason = line.status, line.reason or "too many redirects"
        if status and 200 <= status < 300 and not any(words in reason for words in _WALLS):
            return None
        reason = self._wall_in(url, line) or reason
        doubts = (*_OUR_OWN_LIMITS, *_WALLS, *_LACKS_INTERMEDIATE)
        is_open = line.result == "skipped" or status in _TURNED_AWAY
        is_open = is_open or any(words in reason for words in doubts)
        return Verdict(UNCHECKED if is_open else BROKEN, reason, status)

    def _wall_in(self, url: Url, line: PageLine) -> str | None:
        """A challenge may come with any error, and a crawl looks for one only in a 403."""
        if not line.warc or (line.status or 0) < 400 or line.status in (404, 410):
            return None
        try:
            stored = read_response(self._files, line.warc, line.offset or 0, line.length or 0)
        except CrawlError:  # An error's body need not decode.
            return None
        wall = wall_in(Document(url, stored.content_type, stored.body))
        return wall if wall and wall.startswith(CHALLENGE) else None
