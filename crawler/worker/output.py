"""Gives a response to the spider, and waits until all that it yields is acknowledged."""

import asyncio
import contextlib
import errno
import logging
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from weakref import WeakSet

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler.engine import Engine
from crawler.errors import raise_if_cancelled
from crawler.fetch.codec import NotSerialisable
from crawler.frontier.messages import Extra
from crawler.frontier.not_done import Failed, NotDone, Released
from crawler.frontier.roster import Roster
from crawler.pipelines import Batches
from crawler.store.appender import StorageError
from crawler.web.urls import Url

logger = logging.getLogger(__name__)

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

ToUrl = Callable[[Request], tuple[Url, Extra | None] | None]
"""It may give None for a request that the page has yielded before."""


class Feeds(Protocol):
    async def begin(self, roster: Roster, spools: Path) -> None: ...

    async def send_leftovers(self, roster: Roster, spools: Path) -> None: ...

    def check_stored(self) -> None:
        """Once they are closed. Raises CrawlError if one could not be stored."""

    def check(self) -> None:
        """Raises CrawlError once nothing more can be written."""

    def sync(self) -> None:
        """Gets the items so far onto the disk. Called in a thread. Raises CrawlError."""

    def error_in(self, item: object) -> Exception | None:
        """Why it was not written. Raises as `check` does."""


class Yielded(NamedTuple):
    """A request, and what the frontier is given for it."""

    request: Request
    url: Url
    extra: Extra | None


@dataclass(slots=True)
class Emitted:
    requests: list[Yielded] = field(default_factory=list)
    """Also those from before a failure."""
    failure: NotDone | None = None
    items: Sequence[object] = ()
    """As they have left the pipelines."""

    def fail(self, failure: NotDone) -> None:
        """The first reason stands, but releasing the URL overrides all."""
        if not self.failure or isinstance(failure, Released):
            self.failure = failure


@dataclass(slots=True)
class _Receipt:
    """What Scrapy's signals have said of one response's items."""

    exported: list[object] = field(default_factory=list)
    dropped: int = 0
    errors: list[BaseException] = field(default_factory=list)


class Output:
    """The callback, the spider middlewares, the pipelines and the feeds.

    It reports no failure only if the callback has ended, each of its requests has been taken, and
    each of its items has been either written to the feeds or dropped by a pipeline.
    """

    def __init__(self, crawler: Crawler, engine: Engine, feeds: Feeds | None) -> None:
        self._engine, self._feeds, self._stats = engine, feeds, crawler.stats
        self._items_at_a_time = crawler.settings.getint("CONCURRENT_ITEMS")
        self.batches = Batches.of(crawler)
        self.tasks_with_items: WeakSet[Any] = WeakSet()
        """Those that have given items to the pipelines, if any of them has a batch."""
        self._receipts: dict[int, _Receipt] = {}
        self._pages: dict[asyncio.Task[Any] | None, tuple[Emitted, ToUrl]] = {}
        """By the tasks that run their callbacks and pipelines."""
        crawler.signals.connect(self._on_item_scraped, signals.item_scraped)
        crawler.signals.connect(self._on_item_dropped, signals.item_dropped)
        crawler.signals.connect(self._on_item_error, signals.item_error)

    async def emit(
        self, result: Response | Failure, request: Request, to_url: ToUrl, may_close: bool = True
    ) -> Emitted:
        """A Failure goes to the errback. Raises CrawlError if the disk or a feed has failed.

        Without `may_close`, CloseSpider only fails the page.
        """
        emitted = Emitted()
        receipt = self._receipts[id(result)] = _Receipt()
        try:
            with self._taking_requests(emitted, to_url):
                yielded = self._items(result, request, emitted, may_close)
                items = await self._process(yielded, result)
        except asyncio.CancelledError:
            raise_if_cancelled()
            logger.exception("A callback or a pipeline has raised CancelledError.")
            emitted.fail(Failed("callback or pipeline raised CancelledError"))
            return emitted
        finally:
            del self._receipts[id(result)]
        if items and self.batches.members:
            self.tasks_with_items.add(asyncio.current_task())
        for error in receipt.errors:
            emitted.fail(_failure_for(error, "pipeline"))
        emitted.items = receipt.exported
        for item in emitted.items:
            if self._feeds and (feed_error := self._feeds.error_in(item)):
                emitted.fail(_failure_for(feed_error, "feed"))
        if len(receipt.exported) + receipt.dropped < items:
            emitted.fail(Failed("an item was not acknowledged"))
        return emitted

    def schedule(self, request: Request, to_url: ToUrl) -> Emitted:
        """For a request that comes from no callback, such as a middleware's redirect."""
        emitted = Emitted()
        with self._taking_requests(emitted, to_url):
            self._engine.schedule(request)
        return emitted

    def take(self, request: Request) -> bool:
        """For the scheduler. Returns False unless it comes from a page's callback or pipeline."""
        if not (page := self._pages.get(asyncio.current_task())):
            return False
        emitted, to_url = page
        try:
            if link := to_url(request):
                emitted.requests.append(Yielded(request, *link))
            self._stats.inc_value("scheduler/enqueued")
        except Exception as error:
            emitted.fail(Failed(f"yielded a request that {report_unqueued(request, error)}"))
            self._stats.inc_value("scheduler/unserializable")
        return True

    @contextlib.contextmanager
    def _taking_requests(self, emitted: Emitted, to_url: ToUrl) -> Iterator[None]:
        task = asyncio.current_task()
        self._pages[task] = emitted, to_url
        try:
            yield
        finally:
            del self._pages[task]

    async def _items(
        self, result: Response | Failure, request: Request, emitted: Emitted, may_close: bool
    ) -> AsyncIterator[object]:
        """Runs the callback. Its failure goes into `emitted`."""
        try:
            async for each in await self._engine.call_spider(result, request):
                if isinstance(each, Request):
                    self._engine.schedule(each)
                elif each is not None:
                    yield each
        except CloseSpider as order:  # It broke off, as it does when it finds itself banned.
            if may_close:
                self._engine.obey(order)
            emitted.fail(Released() if may_close else _failure_for(order, "callback"))
        except Exception as error:
            if not (isinstance(result, Failure) and error is result.value):
                self._engine.report_spider_error(error, result, request)
                emitted.fail(_failure_for(error, "callback"))

    async def _process(self, items: AsyncIterator[object], result: Response | Failure) -> int:
        """Returns how many there were, once all have left the pipelines."""
        count = 0
        if self._items_at_a_time <= 1:
            async for item in items:
                count += 1
                await self._engine.process_item(item, result)
            return count
        room, page = asyncio.Semaphore(self._items_at_a_time), self._pages[asyncio.current_task()]

        async def process(item: object) -> None:
            try:
                with self._taking_requests(*page):
                    await self._engine.process_item(item, result)
            finally:
                room.release()

        async with asyncio.TaskGroup() as tasks:
            async for item in items:
                count += 1
                await room.acquire()
                tasks.create_task(process(item))
        return count

    def _on_item_scraped(self, item: Any, response: object) -> None:
        if receipt := self._receipts.get(id(response)):
            receipt.exported.append(item)

    def _on_item_dropped(self, response: object) -> None:
        if receipt := self._receipts.get(id(response)):
            receipt.dropped += 1

    def _on_item_error(self, response: object, failure: Failure) -> None:
        if (receipt := self._receipts.get(id(response))) and failure.value:
            receipt.errors.append(failure.value)


def report_unqueued(request: Request, error: Exception) -> str:
    """Logs why a request cannot go into the frontier, and returns that in short."""
    scheme, _, rest = request.url.partition("://")
    authority, slash, path = rest.partition("/")
    without_password = f"{scheme}://{authority.rpartition('@')[2]}{slash}{path}"
    if isinstance(error, NotSerialisable):
        logger.error("Cannot put %s into the frontier: %s.", without_password, error)
        return "cannot be serialised"
    logger.error("Cannot put %s into the frontier.", without_password, exc_info=error)
    return f"cannot be queued ({type(error).__name__})"


def _failure_for(error: BaseException, place: str) -> Failed:
    if isinstance(error, OSError) and error.errno in _DISK_FULL:
        raise StorageError(error.filename or f"a {place}'s file", error)
    return Failed(f"{place} raised {type(error).__name__}")
