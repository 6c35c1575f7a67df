"""Downloads for the browser, within the job's rules: robots.txt, `deny`, blocks and delays."""

import asyncio
import contextlib
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace
from scrapy import Request
from scrapy.http import Response

from crawler.deepweb.facet import FOR_PAGE, IS_HELD, UNSIGNED
from crawler.scheduling.errands import redirect_target
from crawler.scheduling.link_spider import JobContext
from crawler.scheduling.visit import Visit
from crawler.web import robots
from crawler.web.hosts import site_of
from crawler.web.robots import RobotsRules
from crawler.web.urls import Url, parse_url

REQUEST_SECONDS = 15
MAX_ORIGINS, ROBOTS_SECONDS = 200, 3600


class Refused(Exception):
    """Its message names the rule."""


@dataclass(frozen=True)
class Ask:
    url: Url
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""


@dataclass
class _Line:
    """The requests to a host, one at a time."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    last: float = float("-inf")
    crawl_delay: float = 0.0
    users: int = 0


class Hosts:
    """What all of a worker's pages share."""

    def __init__(self) -> None:
        self.robots: OrderedDict[str, tuple[RobotsRules, float]] = OrderedDict()
        self._lines: dict[str, _Line] = {}

    def line_to(self, host: str) -> _Line:
        line = self._lines.pop(host, _Line())
        self._lines[host] = line
        if len(self._lines) > 10 * MAX_ORIGINS:
            del self._lines[next((h for h, old in self._lines.items() if not old.users), host)]
        return line


class Fetcher:
    """For one page."""

    def __init__(
        self, context: JobContext, hosts: Hosts, visit: Visit, rule: Callable[[Url], str | None]
    ) -> None:
        self._context, self._hosts, self._visit, self._rule = context, hosts, visit, rule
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
        """Raises Refused."""
        job, lease = self._context.frontier.job, self._visit.lease
        self._check_job(url)
        if not job.politeness.obey_robots:
            return
        if url.origin == lease.url.origin:
            is_allowed = await self._context.errands.allows(replace(lease, href=url.href))
        else:
            is_allowed = (await self._robots_of(url)).allows(url.href)
        if not is_allowed:
            raise Refused("robots.txt")

    @contextlib.asynccontextmanager
    async def turn(self, url: Url) -> AsyncIterator[None]:
        line = self._line_to(url)
        async with contextlib.AsyncExitStack() as stack:
            line.users, self._waiting = line.users + 1, self._waiting + 1
            try:
                await stack.enter_async_context(line.lock)
                await asyncio.sleep(max(self._free_at(url, line) - time.monotonic(), 0))
            finally:
                line.users, self._waiting = line.users - 1, self._waiting - 1
            yield

    async def send(self, ask: Ask, max_bytes: int, is_data: bool = False) -> Response:
        """Call within a `turn`."""
        request = self._context.requests.plain(
            ask.url.href,
            dont_redirect=True,
            dont_retry=True,
            dont_obey_robotstxt=True,
            allow_offsite=True,
            download_maxsize=max_bytes,
            download_timeout=REQUEST_SECONDS,
        ).replace(method=ask.method, body=ask.body)
        if site_of(ask.url.host) != site_of(self._visit.lease.host):
            # One site's script must not act with the user's login to another.
            request.meta[UNSIGNED] = True
            request.headers.pop("Authorization", None)
        elif is_data:
            request.meta[FOR_PAGE] = self._visit
        for name, value in ask.headers.items():
            request.headers.setdefault(name, value)
        self._sent.add(request)
        try:
            return await self._context.crawler.engine.download_async(request)
        finally:
            self._sent.discard(request)
            self._line_to(ask.url).last = now = time.monotonic()
            if ask.url.host == self._visit.lease.host:
                self._visit.seen_at = now  # The frontier counts the host's delay from here.

    def _check_job(self, url: Url) -> None:
        if self._context.bounds.scope.denies(url):
            raise Refused("deny")
        if any(block.covers(url) for block in self._context.frontier.job.blocks):
            raise Refused("blocked")
        if rule := self._rule(url):
            raise Refused(rule)

    def _line_to(self, url: Url) -> _Line:
        lease = self._visit.lease
        is_own = url.host == lease.host and not lease.delay
        return self._own_line if is_own else self._hosts.line_to(url.host)

    def _free_at(self, url: Url, line: _Line) -> float:
        if url.host == self._visit.lease.host:
            return max(line.last, self._visit.seen_at or 0) + self._visit.lease.delay
        return line.last + max(self._context.frontier.job.politeness.delay, line.crawl_delay)

    async def _robots_of(self, url: Url) -> RobotsRules:
        known = self._hosts.robots
        async with self._robots_lock:
            rules, until = known.pop(url.origin, (None, 0.0))
            if not rules or until < time.monotonic():
                text = await self._robots_text(parse_url("/robots.txt", url.href) or url)
                rules = RobotsRules(text, self._context.config.robots_agent)
                until = time.monotonic() + ROBOTS_SECONDS
            known[url.origin] = rules, until
            if len(known) > MAX_ORIGINS:
                known.popitem(last=False)
        if rules.crawl_delay > self._context.frontier.job.politeness.max_delay:
            raise Refused("robots.txt")
        self._line_to(url).crawl_delay = rules.crawl_delay
        return rules

    async def _robots_text(self, url: Url) -> str:
        for _ in range(robots.MAX_REDIRECTS + 1):
            async with self.turn(url):
                response = await self.send(Ask(url), 10 * robots.MAX_BYTES)
            if response.status >= 500 or response.status == 429:
                raise Refused("robots.txt")
            if not (target := redirect_target(response)):
                break
            self._check_job(url := target)
        return robots.robots_text(response.body) if 200 <= response.status < 300 else ""
