"""All contact with Scrapy's private parts.

Scrapy's scheduler interface has no acknowledgement, no way to wake the engine and no exit code.
"""

from collections.abc import Callable
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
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

    def before_closing(self, handler: Callable[[], None]) -> None:
        """`spider_closed` comes too late: the engine first waits for every download."""
        close = self._engine.close_spider_async

        async def announce_and_close(**arguments: Any) -> None:
            handler()
            await close(**arguments)

        self._engine.close_spider_async = announce_and_close

    def stop_hidden_retries(self) -> None:
        """Twisted repeats a request at once if a reused connection drops, whatever the delay."""
        for scheme in ("http", "https"):
            handler = self._engine.downloader.handlers._handlers.get(scheme)
            pool: Any = getattr(handler, "_pool", None)
            if hasattr(pool, "retryAutomatically"):
                pool.retryAutomatically = False

    def exit_with_failure(self) -> None:
        self._crawler.signals.connect(self._forget_spider, signals.engine_stopped)

    def _forget_spider(self) -> None:
        # `scrapy crawl` and `runspider` exit with 1 if the crawler ends without a spider.
        self._crawler.spider = None
