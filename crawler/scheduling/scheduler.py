"""Scrapy's scheduler, as the place where a worker begins and ends."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from crawler.config.plan import Plan
from crawler.config.settings import Config, read_config
from crawler.console.display import Display, Event
from crawler.engine import Engine
from crawler.errors import CrawlError
from crawler.fetch.exchange import ExchangeMiddleware
from crawler.jobs.examples import ExampleFetcher
from crawler.jobs.finding import NO_SEEDS, identity_of
from crawler.jobs.joining import Joined, Joiner
from crawler.jobs.runs import close_run, launch_time
from crawler.redis_io.connection import Connection
from crawler.scheduling.assembly import assemble, plan_of
from crawler.scheduling.feeds import DurableFeeds, durable_feeds
from crawler.store.folder import job_names
from crawler.strategies import strategy_class
from crawler.worker.output import report_unqueued
from crawler.worker.run import Run
from crawler.worker.shutdown import Shutdown
from crawler.worker.uploads import check_bucket

logger = logging.getLogger(__name__)

# A worker that is told to stop gives its pages this long, then its last commit that long.
GRACE_SECONDS = 5
LEAVING_SECONDS = 2
# Any other reason to close is the spider's own, such as CLOSESPIDER_TIMEOUT's.
INTERRUPTIONS = ("shutdown", "stopped", "memusage_exceeded")


class Scheduler(BaseScheduler):
    """Joins a job, runs a worker on it, and keeps the engine open until that has left.

    It takes requests from the engine but hands none out: the worker takes each of its leases
    through the downloader and the spider itself, so that it knows when one has ended. Whatever
    stops the worker, the process exits with 1 and one message.
    """

    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._launched_at = launch_time()
        self._engine = Engine(crawler)
        self._shutdown = Shutdown(self._engine)
        self._display = Display(crawler.settings)
        self._prepared: tuple[Config, Plan] | None = None
        self._mistake: CrawlError | None = None
        self._connection: Connection | None = None
        self._joined: Joined | None = None
        self._run: Run | None = None
        self._has_started, self._has_begun = asyncio.Event(), asyncio.Event()
        self._early: list[Request] = []
        self._life: asyncio.Task[None] | None = None
        self._grace: asyncio.Task[None] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @property
    def run(self) -> Run | None:
        """Once it has joined its job."""
        return self._run

    async def stop_at_once(self) -> None:
        """The pages that are under way are released. Only pipelines' batches get their grace."""
        await self._has_started.wait()
        self._shutdown.stop("stopped")
        if self._run:
            self._run.worker.cancel_tasks()

    def open(self, spider: Spider) -> Deferred[None]:
        # By then the engine has let go of its scheduler.
        self._crawler.signals.connect(self._release, signals.engine_stopped, weak=False)
        return deferred_from_coro(self._prepare(spider))

    def close(self, reason: str) -> Deferred[None]:
        return deferred_from_coro(self._leave(reason))

    def has_pending_requests(self) -> bool:
        return not (self._run and self._run.ending and self._run.worker.is_idle)

    def next_request(self) -> None:
        return None

    def enqueue_request(self, request: Request) -> bool:
        if not self._run:
            self._early.append(request)
            return True
        try:
            self._run.add_request(request)
        except Exception as error:
            kind = "start request" if request.meta.get("is_start_request") else "request"
            self._shutdown.fail(CrawlError(f"A {kind} {report_unqueued(request, error)}."))
            self._run.worker.abandon()  # One of its pages may have led to it.
            return False
        return True

    async def run_beside(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """Starts the worker, and passes on what the spider's `start()` yields once it has begun.

        Only now is the engine running, and able to be closed if the job cannot start.
        """
        self._life = asyncio.create_task(self._live())
        self._grace = asyncio.create_task(self._give_grace())
        self._has_started.set()
        await self._has_begun.wait()
        assert self._run
        try:
            async for each in start:
                if isinstance(each, Request):
                    each.meta.setdefault("is_start_request", True)
                yield each
        except CloseSpider:
            raise
        except Exception:
            self._run.note_end_of_start(has_failed=True)
            raise
        self._run.note_end_of_start(has_failed=False)

    async def _prepare(self, spider: Spider) -> None:
        """Before the pipelines open, since they may want the private Redis."""
        try:
            self._engine.check()
            if self._crawler.settings.getbool("RETRY_ENABLED"):
                self._engine.stop_hidden_retries()
            config, plan = read_config(self._crawler.settings), await plan_of(spider)
            strategy_class(identity_of(plan).strategy)
            durable_feeds(self._crawler)
            await check_bucket(self._crawler.settings)
            if private := config.private_redis:
                folders = job_names(config.crawl_dir)
                has_folder = plan.job in folders or bool(plan.sync and folders)
                if not (plan.has_seeds or private.has_data or has_folder):
                    raise CrawlError(f"There is no job in {config.crawl_dir} to join. {NO_SEEDS}")
                await private.join()
            self._prepared = config, plan
        except CrawlError as error:
            self._mistake = error

    async def _live(self) -> None:
        try:
            if self._mistake:
                raise self._mistake
            self._run = await self._join()
            for request in self._early:
                self.enqueue_request(request)
            self._early.clear()
            if await self._run.begin():
                self._has_begun.set()
                await self._run.work()
        except Exception as error:
            self._shutdown.fail(error)

    async def _join(self) -> Run:
        assert self._prepared
        (config, plan), crawler = self._prepared, self._crawler
        if plan.fresh and (feeds := durable_feeds(crawler)):
            feeds.lock_files()  # A refusal must come before the old job is gone.
        self._connection = Connection(config.redis, config.redis_outage_seconds)
        await self._connection.open()
        examples = ExampleFetcher(crawler, config)
        joiner = Joiner(self._connection, config, examples, self._display.note, self._launched_at)
        self._joined = joined = await joiner.join(plan)
        return assemble(joined, config, crawler, self._engine, self._display, self._shutdown)

    async def _give_grace(self) -> None:
        await self._shutdown.wait_until_begun()
        if run := self._run:
            run.worker.wake()
            if self._shutdown.is_by_signal and not run.worker.is_idle:
                text = f"Stopping: downloads get {GRACE_SECONDS} s. Ctrl-C again cuts that short."
                self._display.note(text)
        await self._shutdown.wait_out_grace(1 if run and run.ending else GRACE_SECONDS)
        if self._run:
            self._run.worker.abandon()
        if middleware := self._crawler.get_downloader_middleware(ExchangeMiddleware):
            middleware.stop_other_downloads()

    async def _leave(self, reason: str) -> None:
        if self._life and self._grace:
            self._grace.cancel()
            if self._run:
                # Cancelled halfway, a claim would leave leases that we do not know to release.
                self._run.wind_up()
                await asyncio.wait([self._life], timeout=1)
            self._life.cancel()
            await asyncio.wait([self._life])
        feeds = self._crawler.get_extension(DurableFeeds)
        if feeds and not (self._run and self._run.has_begun):
            feeds.leave_untouched()
        if self._run and self._connection:
            self._connection.outage_seconds = 0 if self._shutdown.error else LEAVING_SECONDS
            try:
                await asyncio.wait_for(self._leave_job(reason), LEAVING_SECONDS)
            except TimeoutError:
                text = "Redis is away, so this worker's URLs go back only when their leases end."
                self._shutdown.fail(CrawlError(text))
            except CrawlError as error:
                self._shutdown.fail(error)
        self._display.close()
        if failure := self._shutdown.error or self._mistake:
            self._report(failure)

    async def _leave_job(self, reason: str) -> None:
        assert self._run and self._joined
        await self._run.leave()
        is_own_wish = not (self._run.ending or self._shutdown.error or reason in INTERRUPTIONS)
        if is_own_wish and self._run.has_begun and self._joined.plan.takes_settings:
            await close_run(self._joined.frontier)

    def _report(self, error: BaseException, has_stopped: bool = False) -> None:
        if not isinstance(error, CrawlError):
            logger.error("An unexpected error stopped the crawl.", exc_info=error)
        self._display.show(Event("error", str(error) or type(error).__name__))
        self._engine.exit_with_failure(has_stopped)

    async def _release(self) -> None:
        if self._connection:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(self._connection.close(), 1)
        if self._prepared and (private := self._prepared[0].private_redis):
            private.leave()
        if self._run:
            try:
                await self._run.close()
            except CrawlError as error:
                self._report(error, has_stopped=True)


class StartMiddleware:
    """The outermost spider middleware. It shows the scheduler when `start()` begins and ends."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        scheduler = self._crawler.engine.scheduler
        assert isinstance(scheduler, Scheduler)
        async for each in scheduler.run_beside(start):
            yield each
