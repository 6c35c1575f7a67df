"""Downloads for the browser, within the job's rules: robots.txt, `deny`, blocks and delays."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field

from scrapy import Request
from scrapy.http import Response

from crawler.deepweb.request_meta import FOR_PAGE, IS_HELD, UNSIGNED
from crawler.fetch.fetcher import is_blocked
from crawler.fetch.redirects import Hop
from crawler.fetch.robots import OwnRobots, RobotsUnavailable
from crawler.fetch.slot import HostSlot
from crawler.web import robots
from crawler.web.hosts import site_of, without_www
from crawler.web.robots import RobotsRules
from crawler.web.urls import Url
from crawler.worker.context import JobContext

REQUEST_SECONDS = 15
MAX_HOSTS = 2000


class RuledOut(Exception):
    """Its message names the rule."""


@dataclass
class _Line:
    """The requests to a host and its `www.` twin, one at a time; or the turns of a site."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    last: float = float("-inf")
    crawl_delay: float = 0.0
    users: int = 0


class Hosts:
    """What all of a worker's pages share."""

    def __init__(self, robots_agent: str) -> None:
        self.robots = OwnRobots(robots_agent)
        self._lines: dict[str, _Line] = {}

    def line_to(self, host: str) -> _Line:
        line = self._lines.pop(host, _Line())
        self._lines[host] = line
        if len(self._lines) > MAX_HOSTS:
            del self._lines[next((h for h, old in self._lines.items() if not old.users), host)]
        return line


class ScriptFetcher:
    """For one page."""

    def __init__(
        self, context: JobContext, hosts: Hosts, slot: HostSlot, rule: Callable[[Url], str | None]
    ) -> None:
        self._context, self._hosts, self._slot, self._rule = context, hosts, slot, rule
        # With no delay, the page's lease is one of the host's slots, and so a line of its own.
        self._own_line = _Line()
        self._robots_lock = asyncio.Lock()
        self._waiting = 0
        self._sent: set[Request] = set()

    @property
    def is_held_up(self) -> bool:
        """By politeness or the login alone, which is not the page's fault."""
        return bool(self._waiting or self._sent) and all(IS_HELD in r.meta for r in self._sent)

    async def check(self, url: Url) -> None:
        """Raises RuledOut."""
        job, lease = self._context.frontier.job, self._slot.lease
        self._check_job(url)
        if not job.politeness.obey_robots:
            return
        if url.origin == lease.url.origin:
            is_allowed = await self._context.robots.allows(lease, url.href)
        else:
            is_allowed = (await self._robots_of(url)).allows(url.href)
        if not is_allowed:
            raise RuledOut("robots.txt")

    @contextlib.asynccontextmanager
    async def turn(self, url: Url) -> AsyncIterator[None]:
        line = self._line_to(url)
        async with contextlib.AsyncExitStack() as stack:
            line.users, self._waiting = line.users + 1, self._waiting + 1
            try:
                await stack.enter_async_context(line.lock)
                await asyncio.sleep(max(self._free_at(url, line) - time.monotonic(), 0))
                await self._wait_for_site(url)
            finally:
                line.users, self._waiting = line.users - 1, self._waiting - 1
            yield

    async def send(self, hop: Hop, max_bytes: int, is_data: bool = False) -> Response:
        """Call within a `turn`."""
        request = self._context.requests.plain(
            hop.url.href,
            dont_redirect=True,
            dont_retry=True,
            dont_obey_robotstxt=True,
            allow_offsite=True,
            download_maxsize=max_bytes,
            download_timeout=REQUEST_SECONDS,
        ).replace(method=hop.method, body=hop.body)
        if site_of(hop.url.host) != site_of(self._slot.lease.host):
            # One site's script must not act with the user's login to another.
            request.meta[UNSIGNED] = True
            request.headers.pop("Authorization", None)
        elif is_data:
            request.meta[FOR_PAGE] = self._slot
        for name, value in hop.headers.items():
            request.headers.setdefault(name, value)
        self._sent.add(request)
        try:
            return await self._context.crawler.engine.download_async(request)
        finally:
            self._sent.discard(request)
            self._line_to(hop.url).last = time.monotonic()
            if self._is_pages_host(hop.url):
                self._slot.note_side_request()  # The frontier counts the host's delay from here.

    def _check_job(self, url: Url) -> None:
        if self._context.scope.rules.denies(url):
            raise RuledOut("deny")
        if is_blocked(self._context.frontier.job, url):
            raise RuledOut("blocked")
        if rule := self._rule(url):
            raise RuledOut(rule)

    def _is_pages_host(self, url: Url) -> bool:
        return without_www(url.host) == without_www(self._slot.lease.host)

    def _line_to(self, url: Url) -> _Line:
        is_own = self._is_pages_host(url) and not self._slot.lease.delay
        return self._own_line if is_own else self._hosts.line_to(without_www(url.host))

    def _free_at(self, url: Url, line: _Line) -> float:
        if self._is_pages_host(url):
            delay = max(self._slot.lease.delay, line.crawl_delay)
            return max(line.last + delay, self._slot.next_request_at)
        delay = self._context.frontier.job.host_delays.get(url.host, self._usual_delay_of(url))
        return line.last + max(delay, line.crawl_delay)

    def _usual_delay_of(self, url: Url) -> float:
        politeness = self._context.frontier.job.politeness
        if self._context.scope.rules.covers_host(url):
            return politeness.delay
        return max(politeness.delay, politeness.offsite_delay)

    async def _wait_for_site(self, url: Url) -> None:
        """A script can make up any number of subdomains."""
        job = self._context.frontier.job
        if self._is_pages_host(url) or url.host in job.host_delays:
            return
        if interval := self._usual_delay_of(url) / job.politeness.site_concurrency:
            turns = self._hosts.line_to(f"*.{site_of(url.host)}")
            turns.last = max(turns.last + interval, now := time.monotonic())
            await asyncio.sleep(turns.last - now)

    async def _robots_of(self, url: Url) -> RobotsRules:
        try:
            async with self._robots_lock:
                rules = await self._hosts.robots.rules_of(url, self._send_for_robots)
        except RobotsUnavailable:
            raise RuledOut("robots.txt") from None
        if rules.crawl_delay > self._context.frontier.job.politeness.max_delay:
            raise RuledOut("robots.txt")
        self._line_to(url).crawl_delay = rules.crawl_delay
        return rules

    async def _send_for_robots(self, hop: Hop) -> Response:
        if not hop.url.href.endswith("/robots.txt"):  # Where a redirect has led.
            self._check_job(hop.url)
        async with self.turn(hop.url):
            return await self.send(hop, 10 * robots.MAX_BYTES)
