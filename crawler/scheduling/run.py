"""One worker's time on a job: join it, load its seeds, work until it ends, and leave."""

import asyncio
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from scrapy import signals
from scrapy.crawler import Crawler

from crawler.config.settings import Config
from crawler.console import reports
from crawler.console.display import Event
from crawler.errors import CrawlError
from crawler.frontier.messages import Ending
from crawler.frontier.witnesses import draw_witnesses
from crawler.jobs.finding import start_url_list
from crawler.jobs.joining import Joined, strategy_for
from crawler.jobs.scope import CrawlScope
from crawler.jobs.seeding import Seeder
from crawler.scheduling.engine import EngineHooks
from crawler.scheduling.errands import Errands
from crawler.scheduling.feeds import durable_feeds
from crawler.scheduling.heartbeat import Heartbeat
from crawler.scheduling.keeping import Keeping
from crawler.scheduling.link_spider import JobContext, LinkSpider
from crawler.scheduling.network import NetworkWatch
from crawler.scheduling.redis_spiders import ListReader
from crawler.scheduling.refreshing import Refreshing
from crawler.scheduling.requests import Requests
from crawler.scheduling.resolver import Resolver
from crawler.scheduling.worker import Parts, Worker
from crawler.state.chart import note_progress

CHORE_SECONDS = 0.25


@dataclass(frozen=True)
class Surroundings:
    crawler: Crawler
    config: Config
    engine: EngineHooks
    network: NetworkWatch
    show: Callable[[Event], None]
    fail: Callable[[Exception], None]
    stop: Callable[[str], None]


class Run:
    def __init__(self, joined: Joined, around: Surroundings) -> None:
        self.ending: Ending | None = None
        self.is_claiming = True
        self.has_begun = False
        self.fail = around.fail
        self._joined, self._around = joined, around
        self._frontier, self._plan = frontier, plan = joined.frontier, joined.plan
        crawler, config, job = around.crawler, around.config, frontier.job
        assert crawler.spider
        self.strategy = strategy_for(job)
        self.requests = Requests(crawler.spider, plan.seeds.credentials if plan.seeds else {})
        self._bounds = CrawlScope(frontier)
        resolver = Resolver.of(crawler)
        self._seeder = Seeder(frontier, self._bounds, resolver, self.strategy.seed_score)
        self._keeping = Keeping(
            crawler.settings, config, frontier, self._bounds, self._note, around.fail
        )
        self.store = self._keeping.store
        # Not in `leave`, which has too little time for it.
        crawler.signals.connect(self._finish_keeping, signals.engine_stopped)
        errands = Errands(crawler, frontier, self.requests, config.robots_agent)
        self._spider = crawler.spider if isinstance(crawler.spider, LinkSpider) else None
        if self._spider:
            resolver.guard, errands.on_sitemaps = self._bounds.guard, self._spider.on_robots
            # Not for other spiders, whose requests may each name a proxy.
            around.network.draw_known_hosts = partial(draw_witnesses, frontier)
            context = JobContext(
                frontier,
                self._bounds,
                self.strategy,
                config,
                crawler,
                self.requests,
                errands,
                self.store,
                plan.account,
                self._note,
                around.fail,
            )
            self._spider.begin(context)
        self._feeds = durable_feeds(crawler)
        self._start_urls = start_url_list(frontier.connection, config, plan, job.name)
        parts = Parts(
            frontier,
            self.strategy,
            self._bounds,
            self.requests,
            errands,
            store=self.store,
            check_feeds=self._feeds.check if self._feeds else lambda: None,
            add_known_host=around.network.add_known_host,
            wake_engine=around.engine.wake,
            fail=around.fail,
        )
        budget = job.limits.max_pages if self._spider else None
        self.worker = Worker(parts, config.concurrency_within(budget))
        self._heartbeat = Heartbeat(frontier, self.worker.leases_to_renew, joined.loading)
        self._list_reader = ListReader.for_spider(crawler, frontier.connection)
        self._refreshing = Refreshing(frontier, self.strategy, config.concurrency, around.fail)
        self._was_over = self._is_leaving = False
        self._idle_announced_at = 0.0
        self._stops, self._is_paused = job.stops, False

    async def work(self) -> None:
        """Runs until `wind_up`."""
        await self._begin()
        async with asyncio.TaskGroup() as tasks:
            chores = [tasks.create_task(self._do_chores())]
            if self.has_begun and self._spider:
                chores.append(tasks.create_task(self._spider.accompany()))
            while not self._is_leaving:
                await self._round()
            for chore in chores:
                chore.cancel()

    def wind_up(self) -> None:
        self._is_leaving = True
        self.worker.nudge()

    async def leave(self, has_failed: bool) -> None:
        self._refreshing.cancel()
        frontier = self._frontier
        try:
            self.worker.hand_back(started_too=True)
            await self.worker.commit()
        finally:
            await self._heartbeat.stop()
            if self.store:
                self.store.close()
        await frontier.roster.sign_out(frontier.worker, self._heartbeat.loading)
        if has_failed or not (self.has_begun or self._was_over):
            return
        await frontier.look()
        is_judged = self.ending and not self._plan.makes_requests
        if is_judged and (failure := await reports.failure_of(frontier)):
            raise CrawlError(failure)
        findings = self._refreshing.findings()
        findings |= await self._spider.findings() if self._spider else {}
        findings |= {"Results": self._keeping.place}
        text = await reports.summary(frontier, self._plan, self.ending, self._was_over, findings)
        self._around.show(Event("summary", text))

    async def _finish_keeping(self) -> None:
        try:
            await self._keeping.finish(is_hurried=not self.ending)
        except CrawlError as error:
            self._around.show(Event("error", str(error)))
            self._around.engine.exit_with_failure(has_stopped=True)

    async def _begin(self) -> None:
        frontier, seeds, job = self._frontier, self._plan.seeds, self._frontier.job
        await self._keeping.begin()
        if seeds and seeds.file and seeds.skipped_lines:
            self._note(reports.skipped_lines(seeds.file, seeds.skipped_lines))
        if seeds and self._heartbeat.loading:
            await self._seeder.load(seeds)
            await self._end_loading()
        if not self._plan.makes_requests:
            await self._seeder.take_from(self._start_urls)
            if await frontier.ending() and reports.nothing_succeeded(frontier):
                await self._seeder.note_networks(seeds or ())
                await frontier.revive_all("failed")
            has_more = self._joined.is_new or (self._spider and await self._spider.has_own_work())
            if not has_more and (ending := await frontier.ending()):
                await self._check_nothing_is_missing()
                await self._keeping.take_up_leftovers()
                await self._refreshing.catch_up()
                self.ending, self._was_over, self.is_claiming = ending, True, False
                self._around.stop("finished")
                return
        elif not self._joined.is_new:
            self._was_over = bool(await frontier.ending())
        areas = await self._bounds.catch_up()
        self._keeping.describe_job()
        if self._feeds:
            await self._feeds.begin(frontier.roster.note_feed)
        settings = self._around.crawler.settings
        has_contact = bool(settings["CRAWL_CONTACT"]) or "(" in settings["USER_AGENT"]
        text = reports.opening(job, self._joined.is_new, areas, has_contact)
        self._around.show(Event("start", text))
        await self._refreshing.catch_up()
        if self._spider:
            await self._spider.prepare()
        await note_progress(frontier)
        self.has_begun = True

    async def _round(self) -> None:
        engine, worker = self._around.engine, self.worker
        start_is_over = engine.start_is_exhausted and not engine.start_has_failed
        if self._plan.makes_requests and self._heartbeat.loading and start_is_over:
            await worker.commit()
            await self._end_loading()
        if self._refreshing.holds_up_claims:
            await worker.commit()  # It may make a refresh due.
        is_held_up = self._around.network.is_down or self._keeping.is_behind
        claiming = self.is_claiming and not is_held_up
        if claiming:
            await self._refreshing.start_if_due()
            await worker.claim()
            self._was_over = self._was_over and worker.is_idle
            await self._watch_for_the_end()
        else:
            worker.hand_back(started_too=False)
            await worker.commit()
        if self.is_claiming:
            await self._heed_orders(has_looked=claiming)
        await worker.rest(claiming)

    async def _heed_orders(self, has_looked: bool) -> None:
        if not has_looked:
            await self._frontier.look()
            await self._frontier.follow_job()
        job = self._frontier.job
        if job.stops > self._stops:
            self._around.stop("stopped")
        elif job.paused != self._is_paused:
            self._is_paused = job.paused
            paused = f"The job is paused. To go on: crawlrank frontier resume --job {job.name}"
            self._note(paused if job.paused else "The job is resumed.")

    async def _watch_for_the_end(self) -> None:
        frontier, worker = self._frontier, self.worker
        if self._around.engine.start_has_failed and worker.is_idle:
            raise CrawlError("The spider's start() raised an exception: see the log above.")
        ending = await frontier.ending() if worker.is_idle or frontier.out_of_time else None
        if ending in (Ending.MAX_PAGES, Ending.MAX_TIME):
            self.ending = ending
            self._around.stop(ending)
            return
        if ending and not self.ending:
            await self._check_nothing_is_missing()
            if self._spider and (
                await self._seeder.take_from(self._start_urls) or await self._spider.on_idle()
            ):
                return
        self.ending = ending if worker.is_idle else None
        # Each time, the engine sends spider_idle, on which a RedisSpider polls its list.
        if self.ending and time.monotonic() - self._idle_announced_at > 0.5:
            self._idle_announced_at = time.monotonic()
            self._around.engine.wake()

    async def _check_nothing_is_missing(self) -> None:
        await self._frontier.connection.check_eviction()
        if (await self._frontier.roster.look()).abandoned:
            raise CrawlError(
                "A worker stopped before it had loaded all its seeds, so the job is not complete. "
                "Run that worker's command, or that `frontier add`, again."
            )

    async def _do_chores(self) -> None:
        for turn in itertools.count(1):
            if self.has_begun:
                self._keeping.describe_job()
                progress = reports.progress_of(self._frontier, self._heartbeat.workers)
                self._around.show(Event("progress", progress=progress))
            await asyncio.sleep(CHORE_SECONDS)
            if turn % 4 == 0 and self.is_claiming:
                await self._around.network.check_recovery()
                await note_progress(self._frontier)
                await self._frontier.connection.check_eviction()
                if not self._plan.makes_requests and not self.ending:
                    await self._seeder.take_from(self._start_urls)
                if self._list_reader and self.worker.is_idle and not self.ending:
                    self._list_reader.read()

    async def _end_loading(self) -> None:
        assert self._heartbeat.loading
        await self._frontier.roster.end_loading(self._heartbeat.loading)
        self._heartbeat.loading = None

    def _note(self, text: str) -> None:
        self._around.show(Event("note", text))
