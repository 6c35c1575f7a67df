"""What must be known about a host before its pages are fetched: its address and its robots.txt."""

import asyncio
import contextlib
from collections import OrderedDict
from collections.abc import Callable
from urllib.parse import quote_from_bytes
from urllib.request import getproxies

from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.fetch.failures import IGNORED, cause_of
from crawler.frontier.frontier import Frontier
from crawler.frontier.messages import Lease, RobotsReport
from crawler.scheduling.requests import Requests
from crawler.scheduling.resolver import Resolver
from crawler.scheduling.visit import Visit, enter
from crawler.web import robots
from crawler.web.addresses import AddressRefused
from crawler.web.hosts import site_of
from crawler.web.robots import RobotsRules
from crawler.web.urls import Url, parse_url

REDIRECTS = frozenset({301, 302, 303, 307, 308})
TIMEOUT_SECONDS = 20
MAX_ROBOTS_DOWNLOAD = 50 * 1024 * 1024
# In characters of robots.txt, with a charge for each file however short.
CACHE_SIZE, CACHE_CHARGE = 4_000_000, 1000

_PRINTABLE = bytes(range(32, 127))


def redirect_target(response: Response) -> Url | None:
    location = response.headers.get(b"Location")
    if response.status not in REDIRECTS or not location:
        return None
    return parse_url(quote_from_bytes(location, _PRINTABLE), response.url)


class Errands:
    def __init__(
        self, crawler: Crawler, frontier: Frontier, requests: Requests, agent: str
    ) -> None:
        self.on_sitemaps: Callable[[Visit, list[str]], None] | None = None
        self._crawler = crawler
        self._frontier = frontier
        self._requests = requests
        self._agent = agent
        self._timeout = min(crawler.settings.getfloat("DOWNLOAD_TIMEOUT"), TIMEOUT_SECONDS)
        self._uses_proxy = bool(getproxies().keys() & {"http", "https"})
        self._rules: OrderedDict[tuple[str, float], tuple[RobotsRules, int]] = OrderedDict()
        self._cached_size = 0

    async def groups_of(self, host: str) -> list[str]:
        """The site and the address, whose hosts share a cap on requests at a time."""
        groups = [site_of(host).strip("[]")]
        if not self._uses_proxy:
            with contextlib.suppress(OSError):  # The first request will report it.
                async with asyncio.timeout(self._timeout):
                    groups.append(min(await Resolver.of(self._crawler).addresses(host)))
        return list(dict.fromkeys(groups))

    async def fetch_robots(self, visit: Visit) -> RobotsReport:
        """One request. Each redirect takes a turn of its own, so that the delay holds."""
        lease = visit.lease
        visit.request = self._requests.plain(
            lease.robots_url or f"{lease.url.origin}/robots.txt",
            dont_redirect=True,
            dont_retry=True,
            dont_cache=lease.known,
            download_maxsize=MAX_ROBOTS_DOWNLOAD,
            allow_offsite=True,
            download_timeout=self._timeout,
            **self._requests.proxy_meta(lease),
        )
        enter(visit)
        obeyed = self._frontier.job.politeness.obey_robots
        try:
            response = await self._crawler.engine.download_async(visit.request)
        except AddressRefused as error:
            return RobotsReport(failure=str(error), is_final=True)
        except Exception as error:
            cause = cause_of(error)
            if cause.is_silence:
                return RobotsReport(failure=cause.reason)
            # A project's middleware may drop what is not a page; Scrapy then has no rules either.
            status = visit.outcome.fetch_status and visit.outcome.fetch_status.status
            has_no_rules = not obeyed or (cause.reason == IGNORED and (status or 0) < 500)
            return RobotsReport(failure=None if has_no_rules else f"robots.txt: {cause.reason}")
        if not self._frontier.job.reads_robots:  # It was only a probe, and the server is there.
            return RobotsReport()
        if obeyed and (response.status >= 500 or response.status == 429):
            return RobotsReport(failure=f"robots.txt: HTTP {response.status}")
        if (target := redirect_target(response)) and lease.robots_hops < robots.MAX_REDIRECTS:
            return RobotsReport(redirect=target.href)
        text = robots.robots_text(response.body) if 200 <= response.status < 300 else ""
        rules = RobotsRules(text, self._agent)
        if self.on_sitemaps:
            self.on_sitemaps(visit, rules.sitemaps)
        return RobotsReport(text, rules.crawl_delay if obeyed else 0)

    async def allows(self, lease: Lease) -> bool:
        if lease.robots_version is None:
            return True
        version = (lease.url.origin, lease.robots_version)
        if version not in self._rules:
            text = await self._frontier.robots_text(lease)
            self._rules[version] = (RobotsRules(text, self._agent), len(text) + CACHE_CHARGE)
            self._cached_size += len(text) + CACHE_CHARGE
            while self._cached_size > CACHE_SIZE:
                self._cached_size -= self._rules.popitem(last=False)[1][1]
        self._rules.move_to_end(version)
        return self._rules[version][0].allows(lease.href)
