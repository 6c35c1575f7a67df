"""One worker's time on a job: load its seeds, work until it ends, and leave."""

import asyncio
import itertools
import time

from scrapy import Request

from crawler.config.settings import has_own_user_agent
from crawler.console import reports
from crawler.console.display import Event
from crawler.console.shortfall import main_cause
from crawler.errors import CrawlError
from crawler.frontier.given_up import retry_given_up
from crawler.frontier.messages import Ending
from crawler.jobs.joining import Joined
from crawler.state.chart import note_progress
from crawler.worker.context import JobContext
from crawler.worker.heartbeat import Heartbeat
from crawler.worker.job_output import JobOutput
from crawler.worker.prerequisites import Prerequisites
from crawler.worker.processor import Processor
from crawler.worker.recovery.recovery import Recovery
from crawler.worker.rescoring import Rescoring
from crawler.worker.shutdown import Shutdown
from crawler.worker.worker import Worker

CHORE_SECONDS = 0.25
IDLE_SIGNAL_SECONDS = 0.5


class Run:
    """Has its `Worker` go round for as long as the job, its limits and its orders allow."""

    def __init__(
        self, joined: Joined, processor: Processor, job_output: JobOutput, shutdown: Shutdown
    ) -> None:
        self.ending: Ending | None = None
        """Why the job is over, while it is."""
        self.has_begun = False
        self.had_ended = False
        """Whether the job was over when this worker came, but for hosts that were given up."""
        self._context = context = processor.context
        self._frontier, self._plan, self._is_new = joined.frontier, joined.plan, joined.is_new
        self._processor, self._job_output, self._shutdown = processor, job_output, shutdown
        prerequisites = Prerequisites(processor, job_output.archive)
        self.worker = Worker(processor, prerequisites, shutdown, job_output)
        self._recovery = Recovery(processor)
        self._heartbeat = Heartbeat(self._frontier, self.worker.renewing, joined.loading)
        self._rescoring = Rescoring(
            self._frontier, context.strategy, context.config.concurrency, shutdown
        )
        self._start_is_exhausted = self._start_has_failed = False
        self._was_over = self._is_leaving = False
        self._begins_run = joined.begins_run
        self._idle_signal_at = 0.0
        self._stops, self._is_paused = self._frontier.job.stops, False

    @property
    def context(self) -> JobContext:
        return self._context

    def add_request(self, request: Request) -> None:
        """To the links of the page that has made it; if none has, to the seeds."""
        if self._context.output.take(request):
            return
        self._context.crawler.stats.inc_value("scheduler/enqueued")
        if not self.worker.add_seed(self._processor.seed_for(request)):
            self._context.dropped.note(request)
        self.ending = None

    def note_end_of_start(self, has_failed: bool) -> None:
        """The spider's `start()` has given its last request."""
        self._start_is_exhausted, self._start_has_failed = not has_failed, has_failed
        self.worker.wake()

    async def begin(self) -> bool:
        """Returns whether there may be anything to do."""
        await self._load_seeds()
        self._job_output.location = await self._recovery.run() or None
        if await self._is_already_over():
            self._shutdown.stop("finished")
            return False
        await self._open()
        return True

    async def work(self) -> None:
        """Runs until `wind_up`."""
        async with asyncio.TaskGroup() as tasks:
            chores = [tasks.create_task(self._do_chores())]
            chores.append(tasks.create_task(self._processor.accompany()))
            while not self._is_leaving:
                await self._round()
            for chore in chores:
                chore.cancel()

    def wind_up(self) -> None:
        self._is_leaving = True
        self.worker.wake()

    async def leave(self) -> None:
        """Once no page is under way. Raises CrawlError if the job has ended without success."""
        self._rescoring.cancel()
        frontier = self._frontier
        try:
            await self.worker.commit_last()
        finally:
            await self._heartbeat.stop()
            self._job_output.close()
        await frontier.shared_pace.leave()
        await frontier.roster.sign_out(frontier.worker, self._heartbeat.loading)
        if not self._shutdown.error and (self.has_begun or self._was_over):
            await self._sum_up()

    async def close(self) -> None:
        """What may take longer than `leave` has."""
        await self._processor.close()
        await self._job_output.finish(is_hurried=not self.ending)

    async def _load_seeds(self) -> None:
        seeds = self._plan.seeds
        await self._job_output.begin()
        if seeds and seeds.file and seeds.skipped_lines:
            self._context.note(reports.skipped_lines(seeds.file, seeds.skipped_lines))
        if seeds and self._heartbeat.loading:
            await self._context.seeder.load(seeds)
        if not self._plan.has_start_requests:
            await self._end_loading()

    async def _is_already_over(self) -> bool:
        has_own_work = await self._processor.join()
        if await self._context.handovers.take_over():
            await self._frontier.refresh_status()
        ending = None if self._is_new or has_own_work else await self._frontier.ending()
        self.had_ended = bool(ending)
        if retried := await retry_given_up(self._frontier, self._begins_run):
            self._context.note(f"Trying again {retried:,} URLs of hosts that were given up.")
            ending = ending and await self._frontier.ending()
        if not ending:
            return False
        self._was_over = True
        if self._plan.has_start_requests:  # They may be new ones.
            return False
        await self._check_nothing_is_missing()
        await self._job_output.take_up_leftovers()
        await self._rescoring.catch_up()
        self.ending = ending
        return True

    async def _open(self) -> None:
        context = self._context
        prefixes = await context.scope.catch_up()
        await self._job_output.open()
        settings = context.crawler.settings
        has_contact = bool(settings["CRAWL_CONTACT"]) or has_own_user_agent(settings)
        text = reports.opening(self._frontier.job, self._is_new, prefixes, has_contact)
        context.display.show(Event("start", text))
        await self._rescoring.catch_up()
        await self._processor.prepare()
        await note_progress(self._frontier)
        self.has_begun = True

    async def _round(self) -> None:
        context, worker = self._context, self.worker
        if self._heartbeat.loading and self._start_is_exhausted:
            await worker.commit()
            await self._end_loading()
        if self._rescoring.holds_up_claims:
            await worker.commit()  # It may make a rescoring due.
        is_held_up = (
            context.network.is_down or self._job_output.is_behind or context.engine.is_paused
        )
        claiming = not (self._shutdown.has_begun or is_held_up or context.handovers.steps_aside)
        if claiming:
            await self._rescoring.start_if_due()
            await worker.claim()
            self._was_over = self._was_over and worker.is_idle
            await self._watch_for_the_end()
        else:
            await worker.commit()
        if not self._shutdown.has_begun:
            await self._heed_orders(has_status=claiming)
        await worker.wait(claiming)

    async def _heed_orders(self, has_status: bool) -> None:
        if not has_status:
            await self._frontier.refresh_status()
            await self._frontier.follow_job()
        job = self._frontier.job
        if job.stops > self._stops:
            self._shutdown.stop("stopped")
        elif job.paused != self._is_paused:
            self._is_paused = job.paused
            paused = f"The job is paused. To go on: crawlrank frontier resume --job {job.name}"
            self._context.note(paused if job.paused else "The job is resumed.")

    async def _watch_for_the_end(self) -> None:
        frontier, worker = self._frontier, self.worker
        if self._start_has_failed and worker.is_idle:
            raise CrawlError("The spider's start() raised an exception: see the log above.")
        ending = await frontier.ending() if worker.is_idle or frontier.out_of_time else None
        if ending in (Ending.MAX_PAGES, Ending.MAX_TIME):
            self.ending = ending
            self._shutdown.stop(ending)
            return
        if ending and not self.ending:
            await self._check_nothing_is_missing()
            if await self._processor.on_idle():
                return
        had_ended, self.ending = self.ending, ending if worker.is_idle else None
        # The engine then sends scheduler_empty, for a lazy start(); and at the end spider_idle.
        is_due = time.monotonic() - self._idle_signal_at > IDLE_SIGNAL_SECONDS
        if (self.ending and (is_due or not had_ended)) or (
            worker.is_idle and not self._start_is_exhausted
        ):
            self._idle_signal_at = time.monotonic()
            self._context.engine.wake()

    async def _check_nothing_is_missing(self) -> None:
        await self._frontier.connection.check_eviction()
        if (await self._frontier.roster.presence()).abandoned:
            raise CrawlError(
                "A worker stopped before it had loaded all its seeds, so the job is not complete. "
                "Run that worker's command, or that `frontier add`, again."
            )

    async def _do_chores(self) -> None:
        for turn in itertools.count(1):
            self._job_output.describe_job()
            progress = reports.progress_of(self._frontier, self._heartbeat.workers)
            self._context.display.show(Event("progress", progress=progress))
            await asyncio.sleep(CHORE_SECONDS)
            if turn % 4 == 0 and not self._shutdown.has_begun:
                await self._context.network.check_recovery()
                await note_progress(self._frontier)
                await self._context.handovers.take_over()
                await self._frontier.connection.check_eviction()
                if not self.ending:
                    await self._processor.look_for_seeds(self.worker.is_idle)

    async def _end_loading(self) -> None:
        if self._heartbeat.loading:
            await self._frontier.roster.end_loading(self._heartbeat.loading)
            self._heartbeat.loading = None

    async def _sum_up(self) -> None:
        self._job_output.check()
        await self._frontier.refresh_status()
        unfollowed = await self._processor.unfollowed()
        cause = await main_cause(self._frontier, self._plan, self.ending, unfollowed)
        if self.ending:
            failure = await self._processor.failure()
            await self._processor.note_end(self.ending, has_failed=bool(failure))
            if self.has_begun:
                self._job_output.describe_job()
            if failure:
                raise CrawlError(f"{failure} {cause}".strip())
        findings = self._rescoring.findings() | await self._processor.findings()
        findings["Missing"] = await self._recovery.unfound() if self.ending else ""
        findings["Results"] = self._job_output.place
        text = await reports.summary(
            self._frontier, self._plan, self.ending, self._was_over, cause, findings
        )
        self._context.display.show(Event("summary", text))
