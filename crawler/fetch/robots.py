"""Fetching robots.txt, and what each kind of answer means (RFC 9309)."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable

from scrapy.http import Response

from crawler.fetch.redirects import Hop, TooManyRedirects, follow_redirects
from crawler.frontier.frontier import Frontier
from crawler.frontier.messages import Lease
from crawler.web.robots import MAX_REDIRECTS, RobotsRules, robots_text
from crawler.web.urls import Url

MAX_DOWNLOAD_BYTES = 50 * 1024 * 1024
# In characters of robots.txt, with a charge for each file however short.
CACHE_SIZE, CACHE_CHARGE = 4_000_000, 1000
OWN_ORIGINS, OWN_SECONDS = 200, 3600
CLOSED = "# Closed to the worker that asked."
"""Stands for a file that another password or header might open. It has no rules."""
MOST_CLOSED = 100_000


class RobotsUnavailable(Exception):
    """Nothing may be fetched until the file can be. The message is the reason."""


def robots_href(url: Url) -> str:
    return f"{url.origin}/robots.txt"


def rules_text(status: int, body: bytes) -> str:
    """Of the last answer, after any redirects. Raises RobotsUnavailable."""
    if status >= 500 or status in (407, 429):
        raise RobotsUnavailable(f"robots.txt: HTTP {status}")
    if status in (401, 403):
        return CLOSED
    return robots_text(body) if 200 <= status < 300 else ""


class SharedRobots:
    """The files that the job's workers have fetched under a lease, and keep in the frontier."""

    def __init__(self, frontier: Frontier, agent: str) -> None:
        self._frontier, self._agent = frontier, agent
        self._rules: OrderedDict[tuple[str, float], tuple[RobotsRules, str]] = OrderedDict()
        self._cached_size = 0
        self._loading = asyncio.Lock()
        self._doubted: dict[str, float | None] = {}
        """For each origin whose file was closed: the version that we have asked to replace."""

    async def allows(self, lease: Lease, href: str) -> bool:
        """`href` is on the lease's origin."""
        return lease.robots_version is None or (await self._file_of(lease))[0].allows(href)

    def sitemaps_of(self, lease: Lease) -> list[str]:
        """Those that its origin's file names. For a lease that `allows` has just been asked for."""
        cached = self._rules.get((lease.url.origin, lease.robots_version or 0))
        return cached[0].sitemaps if cached else []

    async def is_stale(self, lease: Lease) -> bool:
        """A file that was closed to another worker, or before our login, may be open to us."""
        if lease.robots_version is None or (await self._file_of(lease))[1] != CLOSED:
            return False
        self._bound_doubts()
        version = lease.robots_version
        return self._doubted.setdefault(lease.url.origin, version) == version

    def note_closed(self, origin: str) -> None:
        """To this worker itself, so that asking again would be in vain."""
        self._bound_doubts()
        self._doubted.setdefault(origin, None)

    def note_login(self) -> None:
        self._doubted.clear()

    def _bound_doubts(self) -> None:
        if len(self._doubted) > MOST_CLOSED:
            self._doubted.clear()

    async def _file_of(self, lease: Lease) -> tuple[RobotsRules, str]:
        version = (lease.url.origin, lease.robots_version or 0)
        if version not in self._rules:
            async with self._loading:
                if version not in self._rules:
                    self._keep(version, await self._frontier.robots_text(lease))
        self._rules.move_to_end(version)
        return self._rules[version]

    def _keep(self, version: tuple[str, float], text: str) -> None:
        self._rules[version] = RobotsRules(text, self._agent), text
        self._cached_size += len(text) + CACHE_CHARGE
        while self._cached_size > CACHE_SIZE:
            _, (_, old_text) = self._rules.popitem(last=False)
            self._cached_size -= len(old_text) + CACHE_CHARGE


class OwnRobots:
    """For origins that no lease stands for: those of example pages, and of a page's scripts."""

    def __init__(self, agent: str) -> None:
        self._agent = agent
        self._rules: OrderedDict[str, tuple[RobotsRules, float]] = OrderedDict()

    async def rules_of(self, url: Url, send: Callable[[Hop], Awaitable[Response]]) -> RobotsRules:
        """Raises RobotsUnavailable, and what `send` raises."""
        rules, until = self._rules.pop(url.origin, (None, 0.0))
        if not rules or until < time.monotonic():
            first = Hop(url._replace(href=robots_href(url)))
            try:
                response = await follow_redirects(first, send, MAX_REDIRECTS)
                text = rules_text(response.status, response.body)
            except TooManyRedirects:
                text = ""
            rules, until = RobotsRules(text, self._agent), time.monotonic() + OWN_SECONDS
        self._rules[url.origin] = rules, until
        if len(self._rules) > OWN_ORIGINS:
            self._rules.popitem(last=False)
        return rules
