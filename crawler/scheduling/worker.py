"""A worker's round with the frontier: commit what is finished, claim what there is room for."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from crawler.errors import CrawlError
from crawler.frontier.claiming import Report
from crawler.frontier.frontier import Frontier
from crawler.frontier.messages import Extra, Lease, Outcome, RequestSent, Result, Task
from crawler.jobs.scope import CrawlScope
from crawler.scheduling.codec import DamagedEntry
from crawler.scheduling.errands import Errands
from crawler.scheduling.outcomes import complete_outcome, store_visit
from crawler.scheduling.requests import Requests
from crawler.scheduling.visit import TRAVEL_SECONDS, Visit
from crawler.store.writer import Store
from crawler.strategies import Strategy
from crawler.web.urls import Url

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.1
ANSWERS_WORTH_A_ROUND = 16


@dataclass(frozen=True)
class Parts:
    frontier: Frontier
    strategy: Strategy
    bounds: CrawlScope
    requests: Requests
    errands: Errands
    store: Store | None
    check_feeds: Callable[[], None]
    add_known_host: Callable[[str], None]
    wake_engine: Callable[[], None]
    fail: Callable[[Exception], None]


class Worker:
    def __init__(self, parts: Parts, capacity: int) -> None:
        self.ready: deque[Visit] = deque()
        """Visits for the engine to start."""
        self.orphans: dict[bytes, tuple[Url, Extra]] = {}
        """Requests with no page to be committed with, such as those of start()."""
        self._parts = parts
        self._frontier = parts.frontier
        self._capacity = capacity
        if capacity > 1:
            parts.frontier.claimer.lag = POLL_SECONDS
        self._start_within = parts.frontier.lease_seconds * 0.75
        self._held: set[Visit] = set()
        self._finished: dict[Visit, Outcome] = {}
        self._sighted: list[Visit] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._news = asyncio.Event()

    def leases_to_renew(self) -> list[Lease]:
        """The heartbeat's thread calls this, which shows that the process is running."""
        visits, now = tuple(self._held), time.monotonic()
        for visit in visits:
            if visit.start_by > now:
                visit.start_by = now + self._start_within
        return [visit.lease for visit in visits]

    @property
    def is_idle(self) -> bool:
        return not (self._held or self.orphans)

    def nudge(self) -> None:
        self._news.set()

    async def rest(self, claiming: bool) -> None:
        """Until there is something to commit, or a claim might succeed."""
        seconds = POLL_SECONDS
        if claiming and self._room_beside(self._held) > 0:
            seconds = max(min(seconds, self._frontier.claimer.wake_in), 0.001)
        timer = asyncio.get_running_loop().call_later(seconds, self._news.set)
        await self._news.wait()
        timer.cancel()
        self._news.clear()

    async def claim(self) -> None:
        """Commits first."""
        finished, report = await self._report()
        held = self._held.difference(finished)
        has_suspect = any(visit.lease.suspect for visit in held)
        start_by = time.monotonic() + self._start_within
        leases = await self._frontier.claim(self._room_beside(held), not has_suspect, report)
        self._forget(finished)
        visits = [Visit(lease, start_by) for lease in leases]
        self._held.update(visits)
        await self._frontier.follow_job()
        await self._parts.bounds.catch_up()
        for visit in visits:
            await self._begin(visit)
        if self.ready:
            self._parts.wake_engine()

    async def commit(self) -> None:
        """Safe to cancel: nothing is forgotten until Redis has it."""
        finished, report = await self._report()
        await self._frontier.commit(*report)
        self._forget(finished)

    def note_answer(self, visit: Visit) -> None:
        """The next round may replace the request while its page is read."""
        # Another spider's callback, or a rendering, may have more to ask of the host.
        is_plain = visit.lease.payload is None and not self._frontier.job.identity.render
        if is_plain and self._capacity > 1:
            visit.is_answered = True
            self._sighted.append(visit)
            if len(self._sighted) >= ANSWERS_WORTH_A_ROUND:
                self.nudge()

    def _room_beside(self, held: set[Visit]) -> int:
        answered = sum(visit.is_answered for visit in held)
        return max(self._capacity - len(held) + min(answered, self._capacity), 0)

    async def _report(self) -> tuple[list[Visit], Report]:
        if orphans := dict(self.orphans):
            urls, extras = (
                [url for url, _ in orphans.values()],
                {k: v[1] for k, v in orphans.items()},
            )
            await self._frontier.seed(urls, self._parts.strategy.seed_score, extras)
            for key in orphans:
                del self.orphans[key]
        finished = dict(self._finished)
        await self._parts.bounds.share()
        for visit, outcome in finished.items():
            outcome.seen_ago = visit.seen_ago
        sightings = [
            RequestSent(visit.lease.key, visit.lease.token, visit.seen_ago or 0, visit.is_answered)
            for visit in self._sighted
            if not visit.is_over
        ]
        self._sighted.clear()
        return list(finished), Report(list(finished.values()), sightings)

    def _forget(self, finished: list[Visit]) -> None:
        for visit in finished:
            del self._finished[visit]
            self._held.discard(visit)

    def finish(self, visit: Visit) -> None:
        """Call once the visit's record and items have left the process."""
        if visit.is_over:
            return
        try:
            self._parts.check_feeds()
            outcome = complete_outcome(visit, self._parts.strategy, self._frontier.job.keep_graph)
            if self._parts.store and visit.result is not Result.RELEASED:
                store_visit(visit, self._parts.store)
        except CrawlError as error:
            outcome = Outcome(visit.lease.key, visit.lease.token, Result.RELEASED)
            self._parts.fail(error)
        if outcome.result is Result.FAILED:
            logger.info("Failed: %s (%s)", visit.lease.href, outcome.reason)
        visit.is_over, visit.page, visit.capture = True, None, None
        self._finished[visit] = outcome
        self.nudge()

    def hand_back(self, started_too: bool) -> None:
        """Give up the leases that the engine has not started, or all of them."""
        for visit in list(self._held if started_too else self.ready):
            if not visit.is_over:
                visit.end_as(Result.RELEASED)
                self.finish(visit)
                if visit.reading:
                    visit.reading.cancel()
        self.ready.clear()
        if started_too:
            for task in self._tasks:
                task.cancel()

    async def _begin(self, visit: Visit) -> None:
        lease = visit.lease
        if lease.known and lease.payload is None:
            self._parts.add_known_host(lease.href)
        if any(block.covers(lease.url) for block in self._frontier.job.blocks):
            visit.end_as(Result.SKIPPED, "blocked")
            self.finish(visit)
            return
        if lease.task in (Task.RESOLVE, Task.ROBOTS):
            self._spawn(self._run_errand(visit))
            return
        try:
            request = visit.request = self._parts.requests.for_lease(lease)
        except DamagedEntry as error:
            logger.error("Set aside a damaged entry for %s: %s", lease.href or "a URL", error)
            visit.end_as(Result.FAILED, "damaged entry")
            self.finish(visit)
            return
        if lease.task is Task.REFUSE:
            visit.end_as(Result.FAILED, lease.reason)
        elif not (
            request.meta.get("dont_obey_robotstxt") or await self._parts.errands.allows(lease)
        ):
            visit.end_as(Result.SKIPPED, "robots.txt")
        if visit.result is not Result.DONE and not request.errback:
            self.finish(visit)
            return
        visit.wants_anchors = self._parts.strategy.reads_text
        # A page that is rendered keeps its host to itself, for its scripts' requests.
        if lease.holds_gate and not self._frontier.job.identity.render:
            visit.on_sent = self._report_when_seen
        self.ready.append(visit)

    async def _run_errand(self, visit: Visit) -> None:
        if visit.lease.task is Task.RESOLVE:
            visit.outcome.groups = await self._parts.errands.groups_of(visit.lease.host)
        else:
            report = await self._parts.errands.fetch_robots(visit)
            if visit.result is not Result.RELEASED:
                visit.outcome.robots = report
        visit.end_as(Result.RELEASED)
        self.finish(visit)

    def _report_when_seen(self, visit: Visit) -> None:
        def report() -> None:
            if not visit.is_over:
                self._sighted.append(visit)
                self.nudge()

        asyncio.get_running_loop().call_later(TRAVEL_SECONDS, report)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)

    def _reap(self, task: "asyncio.Task[None]") -> None:
        self._tasks.discard(task)
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            self._parts.fail(error)
