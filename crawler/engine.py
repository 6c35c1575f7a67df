"""Scrapy's engine, as a worker uses it. No other module touches Scrapy's private names.

A scheduler is not told when a request's output has ended. So a worker takes each request through
the engine's own parts itself: the downloader and its middlewares, the spider and its middlewares,
the pipelines. None of their methods is replaced.

The private names are in `_PRIVATE`, with the reason for each.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from functools import cached_property
from operator import attrgetter
from typing import Any

import scrapy
from pydispatch.dispatcher import getAllReceivers
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import maybe_deferred_to_future
from scrapy.utils.log import logformatter_adapter
from twisted.python.failure import Failure

from crawler.errors import CrawlError

logger = logging.getLogger("scrapy.core.engine")

_ERRBACKS_HAVE_MIDDLEWARES = scrapy.version_info >= (2, 20)
_PRIVATE = (
    # The engine closes its downloader and pipelines once it knows of no request in progress.
    "_slot.add_request",
    "_slot.remove_request",
    # No signal says that it has begun to close.
    "_slot.closing",
    # Idle, it would look again only after five seconds.
    "_slot.nextcall.schedule",
    # See `stop_hidden_retries`.
    "downloader.handlers._handlers",
    # The only way to give an errback's output to the spider middlewares.
    *(["scraper.spidermw._scrape_failure_async"] if _ERRBACKS_HAVE_MIDDLEWARES else []),
)
_UNDOCUMENTED = (
    "downloader.fetch",
    "downloader.handlers.download_request_async",
    "downloader.middleware.download_async",
    "scraper.call_spider_async",
    "scraper.spidermw.methods",
    "scraper.spidermw.scrape_response_async",
    "scraper.start_itemproc_async",
)


class Engine:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._engine: Any = crawler.engine
        self._closing: asyncio.Task[None] | None = None

    def check(self) -> None:
        """Raises unless this Scrapy has all that is used here. Call once the spider is opening."""
        for name in (*_PRIVATE, *_UNDOCUMENTED):
            try:
                attrgetter(name)(self._engine)
            except AttributeError:
                raise _unsupported(f"its engine has no {name}") from None

    # The engine's life.

    @property
    def is_closing(self) -> bool:
        return not self._engine._slot or self._engine._slot.closing is not None

    @property
    def is_paused(self) -> bool:
        return bool(self._engine.paused)

    def hold_open(self, work: object) -> None:
        """Until `let_close`. Not to be called once it `is_closing`."""
        self._engine._slot.add_request(work)

    def let_close(self, work: object) -> None:
        self._engine._slot.remove_request(work)

    def wake(self) -> None:
        """Have it look now whether the spider is idle."""
        if not self.is_closing:
            self._engine._slot.nextcall.schedule()

    def close(self, reason: str) -> None:
        self._closing = self._closing or asyncio.create_task(self._close(reason))

    async def _close(self, reason: str) -> None:
        if not self.is_closing:
            await self._engine.close_spider_async(reason=reason)

    def obey(self, order: CloseSpider) -> None:
        if getattr(order, "error", False):
            self.exit_with_failure()
        self.close(order.reason or "cancelled")

    def exit_with_failure(self, has_stopped: bool = False) -> None:
        if has_stopped:
            self._forget_spider()
        self._crawler.signals.connect(self._forget_spider, signals.engine_stopped, weak=False)

    def _forget_spider(self) -> None:
        # `scrapy crawl` and `runspider` exit with 1 if the crawler ends without a spider.
        self._crawler.spider = None

    # Downloads. A middleware may answer with another request, such as a retry.

    async def download(self, request: Request) -> Response | Request:
        result = await maybe_deferred_to_future(self._engine.downloader.fetch(request))
        return self._announce(result, request)

    async def download_at_once(self, request: Request) -> Response | Request:
        """Through the middlewares but past the slots' queues, which cost two tasks a request."""
        result = await self._engine.downloader.middleware.download_async(self._transfer, request)
        return self._announce(result, request)

    async def _transfer(self, request: Request) -> Response:
        self._send(signals.request_reached_downloader, request=request)
        try:
            response = await self._engine.downloader.handlers.download_request_async(request)
            self._send(signals.response_downloaded, response=response, request=request)
        finally:
            self._send(signals.request_left_downloader, request=request)
        assert isinstance(response, Response)
        return response

    def _announce(self, result: Response | Request, request: Request) -> Response | Request:
        if isinstance(result, Response):
            result.request = result.request or request
            spider = self._engine.spider
            if line := self._crawler.logformatter.crawled(result.request, result, spider):
                logger.log(*logformatter_adapter(line), extra={"spider": spider})
            self._send(signals.response_received, response=result, request=result.request)
        return result

    def stop_hidden_retries(self) -> None:
        """Twisted repeats a request at once if a reused connection drops, whatever the delay."""
        for handler in self._engine.downloader.handlers._handlers.values():
            if any(kind.__name__ == "HTTP11DownloadHandler" for kind in type(handler).__mro__):
                if not hasattr(getattr(handler, "_pool", None), "retryAutomatically"):
                    raise _unsupported("its HTTP handler has no _pool")
                handler._pool.retryAutomatically = False

    # The spider and the pipelines.

    async def call_spider(self, result: Response | Failure, request: Request) -> AsyncIterator[Any]:
        """What the callback or the errback yields, after the spider middlewares."""
        middlewares, call = self._engine.scraper.spidermw, self._engine.scraper.call_spider_async
        output: AsyncIterator[Any]
        if not self._has_spider_middlewares:
            output = as_async_generator(await call(result, request))
        elif isinstance(result, Response):
            output = await middlewares.scrape_response_async(call, result, request)
        elif _ERRBACKS_HAVE_MIDDLEWARES:
            output = await middlewares._scrape_failure_async(call, result, request)
        else:
            output = as_async_generator(await call(result, request))
        return output

    @cached_property
    def _has_spider_middlewares(self) -> bool:
        """Even with none, each item would pass five generators."""
        methods = self._engine.scraper.spidermw.methods
        return any(any(methods[name]) for name in methods if name != "process_start")

    def report_spider_error(
        self, error: Exception, result: Response | Failure, request: Request
    ) -> None:
        """In the log, the signal and the stats, as Scrapy does."""
        failure, spider = Failure(error), self._engine.spider  # type: ignore[no-untyped-call]
        line = self._crawler.logformatter.spider_error(failure, request, result, spider)
        logger.log(*logformatter_adapter(line), exc_info=error, extra={"spider": spider})
        self._send(signals.spider_error, failure=failure, response=result)
        self._crawler.stats.inc_value("spider_exceptions/count")
        self._crawler.stats.inc_value(f"spider_exceptions/{type(error).__name__}")

    async def process_item(self, item: object, result: Response | Failure) -> None:
        """Returns once the pipelines and the handlers of the item's signal have."""
        await self._engine.scraper.start_itemproc_async(item, response=result)

    def schedule(self, request: Request) -> None:
        """It reaches the scheduler at once, unless a `request_scheduled` handler drops it."""
        self._engine.crawl(request)

    def _send(self, signal: object, **arguments: object) -> None:
        if has_receivers(self._crawler, signal):  # Most have none, and sending takes long.
            self._crawler.signals.send_catch_log(signal, spider=self._engine.spider, **arguments)


def has_receivers(crawler: Crawler, signal: object) -> bool:
    return any(getAllReceivers(crawler.signals.sender, signal))


def _unsupported(cause: str) -> CrawlError:
    return CrawlError(
        f"Crawlrank does not work with Scrapy {scrapy.__version__}: {cause}. "
        "Install a version that `pip check` accepts."
    )
