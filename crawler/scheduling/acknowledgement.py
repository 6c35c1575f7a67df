"""Follows a leased request through Scrapy, and finishes its visit once its items are out."""

import contextlib
import errno
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler.fetch.failures import cause_of
from crawler.frontier.messages import Result, Role
from crawler.pages.nesting import TooDeep
from crawler.pages.reader import Document, PageReader
from crawler.scheduling.codec import NotSerialisable
from crawler.scheduling.engine import Download, EngineHooks, Scrape
from crawler.scheduling.run import Run
from crawler.scheduling.visit import Visit, current_visit, enter
from crawler.store.appender import StorageError

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Acknowledger:
    def __init__(self, crawler: Crawler, engine: EngineHooks, run: Run) -> None:
        self._run = run
        self._visits: dict[Request, Visit] = {}
        engine.around_scrape(self._on_download)
        engine.on_close_spider_exception(self._on_close_spider)
        crawler.signals.connect(self._on_spider_error, signals.spider_error)
        crawler.signals.connect(self._on_item_error, signals.item_error)

    def expect(self, visit: Visit) -> None:
        assert visit.request
        self._visits[visit.request] = visit

    def _on_download(self, result: Download, request: Request, scrape: Scrape) -> Any:
        visit = self._visits.pop(request)
        if visit.is_over or not self._needs_the_spider(visit, result, request):
            self._run.worker.finish(visit)
            return None
        if isinstance(result, Response) and result.status < 300:
            self._run.worker.note_answer(visit)
        enter(visit)
        return scrape().addBoth(lambda _: self._run.worker.finish(visit))

    def _needs_the_spider(self, visit: Visit, result: Download, request: Request) -> bool:
        if visit.result is Result.RELEASED:
            return False
        if isinstance(result, Failure):
            assert result.value
            ignored = isinstance(result.value, IgnoreRequest) and not visit.is_started
            visit.end_as(
                Result.SKIPPED if ignored else Result.FAILED, cause_of(result.value).reason
            )
            return bool(request.errback)
        if isinstance(result, Response):
            self._note_response(visit, result)
            return True
        self._run.requests.undo_middlewares(result, visit)
        if result.meta.get("retry_times", 0) <= request.meta.get("retry_times", 0):
            visit.outcome.is_redirect = True
            return True
        try:
            if visit.lease.payload is not None:
                visit.outcome.payload = self._run.requests.encode(result)
        except NotSerialisable as error:
            visit.end_as(Result.FAILED, f"cannot be retried: {error}")
        visit.end_as(Result.RETRY)
        return False

    def _note_response(self, visit: Visit, response: Response) -> None:
        topic = self._run.strategy.options.topic
        if response.status in (404, 410) and visit.lease.role is Role.SITEMAP:
            visit.end_as(Result.SKIPPED, "no such sitemap")
        elif response.status >= 400:
            visit.end_as(Result.FAILED, f"HTTP {response.status}")
        elif (
            (topic or visit.wants_anchors)
            and visit.lease.payload
            and visit.lease.href.startswith("http")
        ):
            with contextlib.suppress(TooDeep):
                document = Document(visit.lease.url, visit.content_type, response.body)
                visit.page = PageReader(main_text=bool(topic)).read(document)
                if topic:
                    topic.judge(visit.page)
                    visit.outcome.is_on_topic = visit.page.relevance >= topic.threshold

    @staticmethod
    def _on_close_spider() -> None:
        # The callback broke off, as it does when it finds itself banned.
        if visit := current_visit():
            visit.end_as(Result.RELEASED)

    def _on_spider_error(self, failure: Failure) -> None:
        self._note_error("callback", failure)

    def _on_item_error(self, failure: Failure) -> None:
        self._note_error("pipeline", failure)

    def _note_error(self, place: str, failure: Failure) -> None:
        error, visit = failure.value, current_visit()
        if isinstance(error, OSError) and error.errno in _DISK_FULL:
            if visit:
                visit.end_as(Result.RELEASED)
            self._run.fail(StorageError(error.filename or f"a {place}'s file", error))
        elif visit:
            visit.end_as(Result.FAILED, f"{place} raised {type(error).__name__}")
