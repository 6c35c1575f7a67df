"""Fetches a new job's example pages. There is no frontier yet, so this keeps its own manners."""

import asyncio

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.config.settings import Config
from crawler.errors import CrawlError
from crawler.fetch.failures import cause_of
from crawler.frontier.job import Politeness
from crawler.pages.reader import Document
from crawler.scheduling.errands import redirect_target
from crawler.scheduling.requests import UNTHROTTLED
from crawler.scheduling.resolver import Resolver
from crawler.topics.sources import example_text
from crawler.web.addresses import AddressGuard, network_of
from crawler.web.robots import MAX_REDIRECTS, RobotsRules, robots_text
from crawler.web.urls import Url


class ExampleFetcher:
    def __init__(self, crawler: Crawler, config: Config) -> None:
        self._crawler, self._config = crawler, config
        self._polite = Politeness(**config.politeness)
        self._rules: dict[str, RobotsRules] = {}

    async def texts_of(self, urls: list[Url]) -> dict[Url, str]:
        texts, resolver = {}, Resolver.of(self._crawler)
        for url in urls:
            try:
                # As for a lone seed: its own network, and the public web.
                resolver.guard = AddressGuard(self._config.safeguards.get("allow_networks", ()))
                resolver.guard.seed_networks = {
                    *map(network_of, await resolver.addresses(url.host))
                }
                response = await self._get(url, self._polite.obey_robots)
            except CrawlError:
                raise
            except Exception as error:
                raise _failure(url, cause_of(error).reason) from None
            if response.status >= 300:
                raise _failure(url, f"HTTP {response.status}")
            kind = (response.headers.get("Content-Type") or b"").decode("latin-1")
            texts[url] = example_text(Document(url, kind, response.body), url.href)
        return texts

    async def _get(self, url: Url, obeys_robots: bool) -> Response:
        for _ in range(1 + MAX_REDIRECTS):
            delay = self._polite.delay
            if obeys_robots:
                rules = await self._rules_of(url)
                if not rules.allows(url.href) or rules.crawl_delay > self._polite.max_delay:
                    raise _failure(url, "robots.txt")
                await asyncio.sleep(max(rules.crawl_delay - delay, 0))
            flags = {"verbatim_url": True, "dont_retry": True, "dont_obey_robotstxt": True}
            request = Request(url.href, meta=UNTHROTTLED | flags)
            response = await self._crawler.engine.download_async(request)
            await asyncio.sleep(delay)
            if not (target := redirect_target(response)):
                break
            url = target
        return response

    async def _rules_of(self, url: Url) -> RobotsRules:
        if url.origin not in self._rules:
            response = await self._get(url._replace(href=f"{url.origin}/robots.txt"), False)
            if response.status >= 500:
                raise _failure(url, f"robots.txt: HTTP {response.status}")
            text = robots_text(response.body) if response.status < 300 else ""
            self._rules[url.origin] = RobotsRules(text, self._config.robots_agent)
        return self._rules[url.origin]


def _failure(url: Url, reason: str) -> CrawlError:
    return CrawlError(f"Cannot fetch the example {url.href}: {reason}.")
