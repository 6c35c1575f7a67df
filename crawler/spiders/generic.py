"""`generic`: arguments in, pages and links out."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import Any

from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.deepweb import facets_for
from crawler.deepweb.facet import Facet
from crawler.errors import CrawlError
from crawler.frontier.messages import Result, Role
from crawler.pages.extraction import extract
from crawler.pages.nesting import TooDeep
from crawler.pages.reader import Document
from crawler.scheduling.errands import REDIRECTS, redirect_target
from crawler.scheduling.link_spider import JobContext, LinkSpider
from crawler.scheduling.thrift import without_unused
from crawler.scheduling.visit import Visit, current_visit
from crawler.spiders.documents import document_of, header_values
from crawler.spiders.following import Follower, is_seed
from crawler.spiders.items import Item, item_of
from crawler.spiders.judging import Judge
from crawler.spiders.reading import Reader
from crawler.spiders.revisits.revising import Reviser
from crawler.state.forms import FormStore
from crawler.web.sitemaps import SitemapTooLarge, read_sitemap

_HTTP = "crawler.fetch.http.HttpHandler"
SETTINGS: dict[str, Any] = {
    "CRAWL_STORE": True,
    "DOWNLOAD_TIMEOUT": 60,
    "DOWNLOAD_MAXSIZE": 50 * 1024 * 1024,
    "DOWNLOAD_WARNSIZE": 0,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_HANDLERS_BASE": {"http": _HTTP, "https": _HTTP},
    "RETRY_TIMES": 3,
    "RETRY_GIVE_UP_LOG_LEVEL": "INFO",
    # Redirects and links go through the frontier, not through Requests.
    "REDIRECT_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "COOKIES_ENABLED": False,
    "SPIDER_MIDDLEWARES_BASE": {},
    # Scrapy starts this many tasks for every response.
    "CONCURRENT_ITEMS": 1,
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
    "LOG_FORMATTER": "crawler.scheduling.thrift.QuietFormatter",
    "STATS_CLASS": "crawler.scheduling.thrift.PlainStats",
}


class GenericSpider(LinkSpider):
    name = "generic"
    facets: Sequence[Facet] = ()
    _has_begun = False

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        # Over the add-on's defaults, but under a project's own settings.
        settings.setdict(SETTINGS, priority=16)
        settings.setdict(without_unused(settings), priority=16)
        super().update_settings(settings)

    def begin(self, context: JobContext) -> None:
        self._context, self._fail = context, context.fail
        self._reviser = Reviser(context, self._take)
        self._extraction = context.frontier.job.extraction
        self.facets = facets_for(context)
        self._reader = Reader(context, any(facet.wants_anchors for facet in self.facets))
        self._follower = Follower(context, [facet.rule_against for facet in self.facets])
        self._judge = Judge(context.frontier, context.strategy.options.topic)
        self._has_begun = True

    async def has_own_work(self) -> bool:
        frontier = self._context.frontier
        return self._reviser.is_on or bool(
            frontier.job.identity.forms and await FormStore(frontier).unfinished()
        )

    async def prepare(self) -> None:
        await self._reviser.prepare()
        for facet in self.facets:
            await facet.prepare()

    async def on_idle(self) -> bool:
        return any([await facet.on_idle() for facet in self.facets])

    async def findings(self) -> dict[str, str]:
        return {k: v for facet in self.facets for k, v in (await facet.findings()).items()}

    async def closed(self, reason: str) -> None:
        if self._has_begun:
            await self._reader.close()
        for facet in self.facets:
            await facet.close()

    async def accompany(self) -> None:
        await self._reviser.accompany()

    def on_robots(self, visit: Visit, sitemaps: list[str]) -> None:
        self._follower.follow_robots(visit, sitemaps)

    def max_bytes(self, visit: Visit, content_type: str) -> int | None:
        return self._reader.max_bytes(visit.lease, content_type)

    async def parse(self, response: Response) -> AsyncIterator[Item]:
        visit = current_visit()
        if not visit or visit.result is Result.RELEASED:
            return
        item, visit.reading = None, asyncio.current_task()
        try:
            item = await self._read(visit, response)
        except TooDeep:
            visit.end_as(Result.FAILED, "nested too deeply")
        except SitemapTooLarge:
            visit.end_as(Result.FAILED, "too large")
        except CrawlError as error:  # Redis has failed; the page is not to blame.
            visit.end_as(Result.RELEASED)
            self._fail(error)
        except asyncio.CancelledError:  # Scrapy would wait for ever if this got out.
            visit.end_as(Result.RELEASED)
        finally:
            visit.reading = None
        if item:
            yield item

    async def _read(self, visit: Visit, response: Response) -> Item | None:
        document = document_of(visit.lease.url, visit.content_type, response.body, response.headers)
        for facet in self.facets:
            if response.status < 300 and visit.result is Result.DONE:
                document = await facet.reshape(visit, response, document)
        if visit.result is Result.DONE:
            take = self._reviser.take_version if self._reviser.watches(visit) else self._take
            item = await take(visit, response, document)
        else:
            item = self._reviser.take_failure(visit, response)
        for facet in self.facets:
            if not visit.page and visit.result not in (Result.RELEASED, Result.RETRY):
                await facet.on_no_page(visit)
        return item

    async def _take(self, visit: Visit, response: Response, document: Document) -> Item | None:
        if response.status >= 300:
            self._take_redirect(visit, response)
        elif not self._take_sitemap(visit, response):
            return await self._take_page(visit, response, document)
        return None

    def _take_redirect(self, visit: Visit, response: Response) -> None:
        if target := redirect_target(response):
            cookies = header_values(response.headers, "Set-Cookie")
            self._follower.follow_redirect(visit, target, response.status, cookies)
        elif response.status in REDIRECTS:
            visit.end_as(Result.FAILED, "redirect to no http(s) URL")
        else:
            visit.end_as(Result.FAILED, f"HTTP {response.status}")

    def _take_sitemap(self, visit: Visit, response: Response) -> bool:
        expected = visit.lease.role is Role.SITEMAP or is_seed(visit.lease)
        if sitemap := read_sitemap(response.body) if expected else None:
            self._follower.follow_sitemap(visit, sitemap)
        return bool(sitemap)

    async def _take_page(self, visit: Visit, response: Response, document: Document) -> Item | None:
        is_page = self._reader.is_page(visit.lease, document)
        if not is_page and document.kind != "text/css":
            visit.outcome.is_sitemap = visit.lease.role is Role.SITEMAP
            return None
        page, marks = await self._reader.read(document)
        visit.page = page
        if is_page and marks:
            await self._judge.judge(visit, page, marks)
        self._follower.follow_links(visit, page)
        for facet in self.facets:
            await facet.on_page(visit, document, page)
        if not is_page or page.noindex or visit.is_off_topic:
            return None
        return item_of(visit, response, page) | extract(self._extraction, document)
