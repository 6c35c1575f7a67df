"""Scrapy's scheduler interface, in front of the frontier."""

import asyncio
import contextlib
import logging
import signal
from typing import Any, Self
from weakref import WeakSet

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.ossignal import install_shutdown_handlers
from twisted.internet.defer import Deferred

from crawler.config.plan import Plan, plan_for
from crawler.config.settings import Config, read_config
from crawler.console.display import Display, Event
from crawler.errors import CrawlError
from crawler.frontier.messages import Result
from crawler.jobs.examples import ExampleFetcher
from crawler.jobs.finding import NO_SEEDS, identity_of
from crawler.jobs.joining import Joiner
from crawler.redis_io.connection import Connection
from crawler.scheduling.acknowledgement import Acknowledger
from crawler.scheduling.codec import NotSerialisable
from crawler.scheduling.engine import EngineHooks
from crawler.scheduling.feeds import DurableFeeds, durable_feeds
from crawler.scheduling.network import NetworkWatch
from crawler.scheduling.requests import SLOT
from crawler.scheduling.resolver import Resolver
from crawler.scheduling.run import Run, Surroundings
from crawler.scheduling.uploads import check_bucket
from crawler.scheduling.visit import current_visit, enter
from crawler.store.writer import Store
from crawler.strategies import strategy_class

logger = logging.getLogger(__name__)

# A worker that is told to stop gives its downloads this long, then its last commit that long.
GRACE_SECONDS = 5
LEAVING_SECONDS = 2


class Scheduler(BaseScheduler):
    network: NetworkWatch

    def __init__(self, crawler: Crawler) -> None:
        self._downloads: WeakSet[asyncio.Task[Any]] = WeakSet()
        self._has_abandoned = False
        self._crawler = crawler
        self._engine = EngineHooks(crawler)
        self._display = Display(crawler.settings)
        self._prepared: tuple[Config, Plan] | None = None
        self._connection: Connection | None = None
        self._run: Run | None = None
        self._early: list[Request] = []
        self._life: asyncio.Task[None] | None = None
        self._closing: asyncio.Task[None] | None = None
        self._grace: asyncio.TimerHandle | None = None
        self._error: Exception | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @property
    def store(self) -> Store | None:
        return self._run.store if self._run else None

    def open(self, spider: Spider) -> Deferred[None]:
        self._engine.before_closing(self._on_closing)
        self._engine.allow_cancelling_downloads()
        self._engine.take_output_in_place()
        self._engine.download_at_once(SLOT)
        if self._crawler.settings.getbool("RETRY_ENABLED"):
            self._engine.stop_hidden_retries()
        self._crawler.signals.connect(self._release, signals.engine_stopped)
        return deferred_from_coro(self._prepare(spider))

    def close(self, reason: str) -> Deferred[None]:
        return deferred_from_coro(self._leave())

    def has_pending_requests(self) -> bool:
        return not (self._run and self._run.ending and self._run.worker.is_idle)

    def next_request(self) -> Request | None:
        if not self._life:
            # Only now is the engine running, and able to be closed if the job cannot start.
            self._life = asyncio.create_task(self._live())
        visit = self._run.worker.ready.popleft() if self._run and self._run.worker.ready else None
        enter(visit)
        if not visit:
            return None
        self._acknowledger.expect(visit)
        self._crawler.stats.inc_value("scheduler/dequeued")
        return visit.request

    def enqueue_request(self, request: Request) -> bool:
        if not self._run:
            self._early.append(request)
            return True
        visit = current_visit()
        try:
            url, extra = self._run.requests.to_url(request, has_parent=bool(visit))
        except NotSerialisable as error:
            logger.error("Cannot put %s into the frontier: %s.", _without_secrets(request), error)
            self._crawler.stats.inc_value("scheduler/unserializable")
            if visit:
                visit.end_as(Result.FAILED, "yielded a request that cannot be serialised")
            else:
                self.fail(CrawlError(f"A start request cannot be serialised: {error}."))
            return False
        self._crawler.stats.inc_value("scheduler/enqueued")
        (visit.requests if visit else self._run.worker.orphans).setdefault(url.key, (url, extra))
        if not visit:
            self._run.ending = None
            self._run.worker.nudge()
        elif visit.wants_anchors:
            visit.anchors.setdefault(url.key, str(request.meta.get("link_text", "")))
        return True

    def note_download(self) -> None:
        """Call from a download's own task, so that it can be cancelled when the worker stops."""
        if self._has_abandoned:
            raise IgnoreRequest("The worker is stopping.")
        if task := asyncio.current_task():
            self._downloads.add(task)

    def fail(self, error: Exception) -> None:
        """Stop at once, and exit non-zero with the first error's message."""
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if self._error:
            return
        self._error = error
        self._stop("error")
        asyncio.get_running_loop().call_soon(self._abandon_downloads)

    async def _prepare(self, spider: Spider) -> None:
        """Before the pipelines open, since they may want the private Redis."""
        try:
            config, plan = read_config(self._crawler.settings), plan_for(spider)
            strategy_class(identity_of(plan).strategy)
            durable_feeds(self._crawler)
            await check_bucket(self._crawler.settings)
            if private := config.private_redis:
                if not (plan.seeds or plan.makes_requests or private.has_data):
                    raise CrawlError(f"There is no job in {config.crawl_dir} to join. {NO_SEEDS}")
                await private.join()
            self._prepared = config, plan
        except CrawlError as error:
            self._error = error

    async def _live(self) -> None:
        if not self._prepared:
            self._stop("error")
            return
        config, plan = self._prepared
        crawler, show = self._crawler, self._display.show
        try:
            if plan.fresh and (feeds := durable_feeds(crawler)):
                feeds.lock_files()  # A refusal must come before the old job is gone.
            self._connection = Connection(config.redis, config.redis_outage_seconds)
            await self._connection.open()
            joiner = Joiner(
                self._connection,
                config,
                ExampleFetcher(crawler, config),
                lambda text: show(Event("note", text)),
            )
            joined = await joiner.join(plan)
            self.network = NetworkWatch(Resolver.of(crawler), config.network_outage_seconds)
            around = Surroundings(
                crawler, config, self._engine, self.network, show, self.fail, self._stop
            )
            self._run = Run(joined, around)
            self._acknowledger = Acknowledger(crawler, self._engine, self._run)
            for request in self._early:
                self.enqueue_request(request)
            self._early.clear()
            await self._run.work()
        except Exception as error:
            self.fail(error)

    def _stop(self, reason: str) -> None:
        if not self._closing and not self._grace:
            close = self._crawler.engine.close_spider_async(reason=reason)
            self._closing = asyncio.create_task(close)
        if self._run:
            self._run.is_claiming = False

    def _on_closing(self, reason: str) -> None:
        if reason == "shutdown" and not self._grace:
            self._hurry_on_second_signal()
        if self._run:
            self._run.is_claiming = False
            self._run.worker.nudge()
        if not self._grace:
            grace = 1 if self._run and self._run.ending else GRACE_SECONDS
            self._grace = asyncio.get_running_loop().call_later(grace, self._abandon_downloads)

    def _hurry_on_second_signal(self) -> None:
        """Scrapy's answer to it would leave the leases held and the feeds unclosed."""
        loop = asyncio.get_running_loop()
        if self._run and not self._run.worker.is_idle:
            text = f"Stopping: downloads get {GRACE_SECONDS} s. Ctrl-C again cuts that short."
            self._display.show(Event("note", text))

        def hurry(*_: object) -> None:
            install_shutdown_handlers(signal.SIG_DFL)
            loop.call_soon_threadsafe(self._abandon_downloads)

        if getattr(signal.getsignal(signal.SIGINT), "__module__", "") == Crawler.__module__:
            install_shutdown_handlers(hurry)

    def _abandon_downloads(self) -> None:
        if self._run:
            self._run.worker.hand_back(started_too=True)
        self._has_abandoned = True
        for task in self._downloads:
            task.cancel()

    async def _leave(self) -> None:
        if self._grace:
            self._grace.cancel()
        if self._life:
            if self._run:
                # Cancelled halfway, a claim would leave leases that we do not know to hand back.
                self._run.wind_up()
                await asyncio.wait([self._life], timeout=1)
            self._life.cancel()
            await asyncio.wait([self._life])
        feeds = self._crawler.get_extension(DurableFeeds)
        if feeds and not (self._run and self._run.has_begun):
            feeds.leave_untouched()
        if self._run and self._connection:
            self._connection.outage_seconds = 0 if self._error else LEAVING_SECONDS
            try:
                await asyncio.wait_for(self._run.leave(bool(self._error)), LEAVING_SECONDS)
            except TimeoutError:
                self._error = self._error or CrawlError(
                    "Redis is away, so this worker's URLs go back only when their leases end."
                )
            except CrawlError as error:
                self._error = self._error or error
        self._display.close()
        if self._error:
            self._report(self._error)

    def _report(self, error: Exception) -> None:
        if not isinstance(error, CrawlError):
            logger.error("An unexpected error stopped the crawl.", exc_info=error)
        self._display.show(Event("error", str(error) or type(error).__name__))
        self._engine.exit_with_failure()

    async def _release(self) -> None:
        if self._connection:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(self._connection.close(), 1)
        if self._prepared and (private := self._prepared[0].private_redis):
            private.leave()


def _without_secrets(request: Request) -> str:
    scheme, _, rest = request.url.partition("://")
    authority, slash, path = rest.partition("/")
    return f"{scheme}://{authority.rpartition('@')[2]}{slash}{path}"
