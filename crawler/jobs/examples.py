"""Fetches a new job's example pages. There is no frontier yet, so this keeps its own manners."""

import asyncio

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.config.settings import Config
from crawler.errors import CrawlError
from crawler.fetch.dns import CachingResolver
from crawler.fetch.documents import document_of
from crawler.fetch.download_slots import UNTHROTTLED
from crawler.fetch.failures import cause_of
from crawler.fetch.redirects import Hop, follow_redirects
from crawler.fetch.robots import OwnRobots, RobotsUnavailable
from crawler.frontier.job import Politeness
from crawler.topics.sources import example_text
from crawler.web.addresses import AddressGuard, network_of
from crawler.web.robots import MAX_REDIRECTS
from crawler.web.urls import Url


class ExampleFetcher:
    def __init__(self, crawler: Crawler, config: Config) -> None:
        self._crawler, self._config = crawler, config
        self._polite = Politeness(**config.politeness)
        self._robots = OwnRobots(config.robots_agent)

    async def texts_of(self, urls: list[Url]) -> dict[Url, str]:
        return {url: await self._text_of(url) for url in urls}

    async def _text_of(self, url: Url) -> str:
        resolver = CachingResolver.of(self._crawler)
        try:
            # As for a lone seed: its own network, and the public web.
            resolver.guard = AddressGuard(self._config.safeguards.get("allow_networks", ()))
            resolver.guard.seed_networks = {*map(network_of, await resolver.addresses(url.host))}
            response = await follow_redirects(Hop(url), self._get_if_allowed, MAX_REDIRECTS)
        except CrawlError:
            raise
        except RobotsUnavailable as error:
            raise _failure(url, str(error)) from None
        except Exception as error:
            raise _failure(url, cause_of(error).reason) from None
        if response.status >= 300:
            raise _failure(url, f"HTTP {response.status}")
        return example_text(document_of(url, response.body, response.headers), url.href)

    async def _get_if_allowed(self, hop: Hop) -> Response:
        if self._polite.obey_robots:
            rules = await self._robots.rules_of(hop.url, self._get)
            if not rules.allows(hop.url.href) or rules.crawl_delay > self._polite.max_delay:
                raise _failure(hop.url, "robots.txt")
            await asyncio.sleep(max(rules.crawl_delay - self._polite.delay, 0))
        return await self._get(hop)

    async def _get(self, hop: Hop) -> Response:
        flags = {"verbatim_url": True, "dont_retry": True, "dont_obey_robotstxt": True}
        request = Request(hop.url.href, meta=UNTHROTTLED | flags)
        response = await self._crawler.engine.download_async(request)
        await asyncio.sleep(self._polite.delay)
        return response


def _failure(url: Url, reason: str) -> CrawlError:
    return CrawlError(f"Cannot fetch the example {url.href}: {reason}.")
