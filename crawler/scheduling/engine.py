"""All contact with Scrapy's private parts.

Scrapy's scheduler interface has no acknowledgement, no way to wake the engine and no exit code.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import Response
from scrapy.utils.defer import aiter_errback
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

Download = Request | Response | Failure
Scrape = Callable[[], Deferred[Any]]


class EngineHooks:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._engine: Any = crawler.engine

    def wake(self) -> None:
        """Have the engine ask for requests now; idle, it would wait for five seconds."""
        if slot := self._engine._slot:
            slot.nextcall.schedule()

    @property
    def start_is_exhausted(self) -> bool:
        return self._engine._start is None

    @property
    def start_has_failed(self) -> bool:
        return bool(self._engine._start_error)

    def around_scrape(self, handler: Callable[[Download, Request, Scrape], Any]) -> None:
        """Give `handler` each finished download, and a function that carries on with it.

        That function's Deferred fires once the callback has run and its items have passed the
        pipelines. The engine waits for what `handler` returns.
        """
        carry_on = self._engine._handle_downloader_output

        def handle(result: Download, request: Request) -> Any:
            return handler(result, request, lambda: carry_on(result, request))

        self._engine._handle_downloader_output = handle

    def take_output_in_place(self) -> None:
        """With CONCURRENT_ITEMS=1, Scrapy still spends two tasks and a queue on each response."""
        scraper = self._engine.scraper
        in_parallel = scraper.handle_spider_output_async

        async def handle(output: Any, request: Request, response: Response | Failure) -> None:
            if not isinstance(output, AsyncIterator):
                await in_parallel(output, request, response)
                return
            async for each in aiter_errback(output, scraper.handle_spider_error, request, response):
                await scraper._process_spidermw_output_async(each, response)

        if scraper.concurrent_items == 1:
            scraper.handle_spider_output_async = handle

    def download_at_once(self, slot_name: str) -> None:
        """A slot with no delay and no cap needs no queue, nor the task that serves that."""
        downloader = self._engine.downloader
        enqueue = downloader._enqueue_request

        async def download(request: Request) -> Any:
            name, slot = downloader._get_slot(request)
            if name != slot_name:
                return await enqueue(request)
            self._crawler.signals.send_catch_log(
                signals.request_reached_downloader, request=request, spider=self._crawler.spider
            )
            slot.lastseen = time.monotonic()
            return await downloader._download(slot, request)

        downloader._enqueue_request = download

    def on_close_spider_exception(self, handler: Callable[[], None]) -> None:
        """No signal tells of a CloseSpider from a callback."""
        handle_error = self._engine.scraper.handle_spider_error

        def notice_and_handle(failure: Failure, *arguments: Any) -> None:
            if isinstance(failure.value, CloseSpider):
                handler()
            handle_error(failure, *arguments)

        self._engine.scraper.handle_spider_error = notice_and_handle

    def allow_cancelling_downloads(self) -> None:
        """A callback that awaits a cancelled download would never be seen to end."""
        fetch = self._engine.downloader.fetch

        def as_ignored(failure: Failure) -> Failure:
            if isinstance(failure.value, asyncio.CancelledError):
                raise IgnoreRequest("The worker is stopping.")
            return failure

        self._engine.downloader.fetch = lambda *arguments: fetch(*arguments).addErrback(as_ignored)

    def before_closing(self, handler: Callable[[str], None]) -> None:
        """`spider_closed` comes too late: the engine first waits for every download."""
        close = self._engine.close_spider_async

        async def announce_and_close(**arguments: Any) -> None:
            handler(arguments.get("reason", ""))
            await close(**arguments)

        self._engine.close_spider_async = announce_and_close

    def stop_hidden_retries(self) -> None:
        """Twisted repeats a request at once if a reused connection drops, whatever the delay."""
        for scheme in ("http", "https"):
            handler = self._engine.downloader.handlers._handlers.get(scheme)
            pool: Any = getattr(handler, "_pool", None)
            if hasattr(pool, "retryAutomatically"):
                pool.retryAutomatically = False

    def exit_with_failure(self, has_stopped: bool = False) -> None:
        if has_stopped:
            self._forget_spider()
        self._crawler.signals.connect(self._forget_spider, signals.engine_stopped)

    def _forget_spider(self) -> None:
        # `scrapy crawl` and `runspider` exit with 1 if the crawler ends without a spider.
        self._crawler.spider = None
