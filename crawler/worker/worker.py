"""A worker's round with the frontier: commit what is finished, claim what there is room for."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from crawler.fetch.slot import HostSlot, OutputHistory
from crawler.frontier.claiming import Report
from crawler.frontier.messages import Lease, Outcome
from crawler.worker.group_commit import Disk, GroupCommit, released
from crawler.worker.held_commits import HeldCommits
from crawler.worker.prerequisites import Prerequisites
from crawler.worker.processor import Processor, Seed
from crawler.worker.shutdown import Shutdown

POLL_SECONDS = 0.1
FREE_SLOTS_WORTH_A_ROUND = 16


class Worker:
    """Holds leases, each in a task of its own, from their claim to their commit.

    It commits the outcome that a task returns, once `disk` has its page. A task that ends in any
    other way has its URL released. Nothing is forgotten until Redis has it, so each of its calls
    may be cancelled.
    """

    def __init__(
        self,
        processor: Processor,
        prerequisites: Prerequisites,
        shutdown: Shutdown,
        disk: Disk | None = None,
    ) -> None:
        self._processor, self._prerequisites, self._shutdown = processor, prerequisites, shutdown
        self._context, self._frontier = processor.context, processor.context.frontier
        self._capacity = processor.capacity
        if self._capacity > 1:
            self._frontier.claimer.lag = POLL_SECONDS
        self._start_within = self._frontier.lease_seconds * 0.75
        self._held: set[HostSlot] = set()
        self._running: dict[HostSlot, asyncio.Task[Outcome]] = {}
        self._unsynced = GroupCommit(disk, self._finish, shutdown.fail, self._held)
        self._buffered = HeldCommits(self._context.output.batches, self._on_written, shutdown.fail)
        self._finished: dict[HostSlot, Outcome] = {}
        self._with_news: list[HostSlot] = []
        self._outputs = OutputHistory()
        self._seeds: dict[bytes, Seed] = {}
        self._woken = asyncio.Event()

    @contextmanager
    def renewing(self) -> Iterator[list[Lease]]:
        """For the heartbeat's thread. The leases last longer only if the block does not raise."""
        slots, now = (*self._held, *self._buffered.waiting), time.monotonic()
        yield [slot.lease for slot in slots]
        for slot in slots:
            if slot.start_by > now:
                slot.start_by = now + self._start_within

    @property
    def is_idle(self) -> bool:
        return not (self._held or self._seeds or self._buffered.waiting)

    def add_seed(self, seed: Seed) -> bool:
        """It goes to the frontier before the next commit. Returns False if it is on its way."""
        self.wake()
        return self._seeds.setdefault(seed[0].key, seed) is seed

    def wake(self) -> None:
        self._woken.set()

    async def wait(self, claiming: bool) -> None:
        """Until there is something to commit, or a claim might succeed."""
        if self._buffered.waiting:
            self._hurry_batches()
        seconds = POLL_SECONDS
        if claiming and self._room_beside(self._held) > 0:
            seconds = max(min(seconds, self._frontier.claimer.wake_in), 0.001)
        timer = asyncio.get_running_loop().call_later(seconds, self.wake)
        await self._woken.wait()
        timer.cancel()
        self._woken.clear()

    async def claim(self) -> None:
        """Commits first."""
        finished, report = await self._report()
        held = self._held.difference(finished)
        has_suspect = any(slot.lease.suspect for slot in held)
        start_by = time.monotonic() + self._start_within
        leases = await self._frontier.claim(self._room_beside(held), not has_suspect, report)
        self._forget(finished, report)
        slots = [HostSlot(lease, start_by, self._on_news, self._outputs) for lease in leases]
        self._held.update(slots)
        await self._frontier.follow_job()
        await self._context.scope.catch_up()
        for slot in slots:
            self._start(slot)

    async def commit(self) -> None:
        finished, report = await self._report()
        await self._frontier.commit(*report)
        self._forget(finished, report)

    async def commit_last(self) -> None:
        self.abandon()
        await self._unsynced.drain()
        await self.commit()

    def abandon(self) -> None:
        """Releases all that has not finished."""
        self._buffered.abandon()
        self.cancel_tasks()

    def cancel_tasks(self) -> None:
        """Releases the pages that are under way, but not those that only wait for a batch."""
        for slot in self._held.difference(self._finished, self._unsynced.waiting):
            if task := self._running.get(slot):
                task.cancel()
            else:
                self._finish(slot, released(slot))

    def _start(self, slot: HostSlot) -> None:
        lease, context = slot.lease, self._context
        if slot in self._finished:
            return
        if self._shutdown.has_begun:
            self._finish(slot, released(slot))
            return
        if lease.known and lease.payload is None:
            context.network.add_known_host(lease.href)
        if self._prerequisites.is_asked_for(lease):
            task = asyncio.create_task(self._prerequisites.process(slot))
        else:
            task = asyncio.create_task(self._processor.process(slot))
            context.crawler.stats.inc_value("scheduler/dequeued")
        self._running[slot] = task
        context.engine.hold_open(slot)
        task.add_done_callback(partial(self._on_task_ended, slot))

    def _on_task_ended(self, slot: HostSlot, task: asyncio.Task[Outcome]) -> None:
        del self._running[slot]
        if task.cancelled():
            self._finish(slot, released(slot))
        elif error := task.exception():
            self._finish(slot, released(slot))
            self._shutdown.fail(error)
        elif task in self._context.output.tasks_with_items and self._buffer(slot, task.result()):
            return
        else:
            self._unsynced.add(slot, task.result())
        self._context.engine.let_close(slot)

    def _buffer(self, slot: HostSlot, outcome: Outcome) -> bool:
        """Returns whether the outcome must wait for a pipeline's batch."""
        if not self._buffered.hold(slot, outcome):
            return False
        self._held.remove(slot)
        if slot.leave_for_batch():
            self._with_news.append(slot)
        self.wake()
        return True

    def _on_written(self, slot: HostSlot, outcome: Outcome) -> None:
        self._held.add(slot)
        self._unsynced.add(slot, outcome)
        self._context.engine.let_close(slot)

    def _hurry_batches(self) -> None:
        if self._shutdown.has_begun:
            self._buffered.hurry()
        elif not self._with_news:  # Or the last claim has not shown what there is to fetch.
            self._buffered.hurry_if_starved(self._frontier, is_idle=not self._held)

    def _finish(self, slot: HostSlot, outcome: Outcome) -> None:
        self._finished[slot] = outcome
        self.wake()

    def _on_news(self, slot: HostSlot) -> None:
        """Its host can take another request before this lease has ended."""
        if slot in self._running and (self._capacity > 1 or not slot.is_free):
            self._with_news.append(slot)
            if slot.has_left or not slot.is_free or self._is_worth_a_round():
                self.wake()

    def _is_worth_a_round(self) -> bool:
        """With no room, the news can go with the next commit."""
        is_enough = len(self._with_news) >= FREE_SLOTS_WORTH_A_ROUND
        return is_enough and self._room_beside(self._held) > 0

    def _room_beside(self, held: set[HostSlot]) -> int:
        """A request may be replaced while its page is read, but not if the order is to be exact."""
        free = sum(slot.is_free for slot in held) if self._capacity > 1 else 0
        return max(self._capacity - len(held) + min(free, self._capacity), 0)

    async def _report(self) -> tuple[list[HostSlot], Report]:
        # First, so that no page is committed before a request that it has made in another way.
        finished = dict(self._finished)
        if seeds := dict(self._seeds):
            await self._processor.add_seeds(list(seeds.values()))
            for key in seeds:
                del self._seeds[key]
        await self._context.scope.share()
        for slot, outcome in finished.items():
            outcome.seen_ago = slot.seen_ago
        sent = [
            slot.news() for slot in self._with_news if slot in self._running or slot.is_buffered
        ]
        self._with_news.clear()
        return list(finished), Report(list(finished.values()), sent, self._unsynced.files)

    def _forget(self, finished: list[HostSlot], report: Report) -> None:
        self._context.dropped.collect()
        self._unsynced.forget(report.files)
        for slot in finished:
            del self._finished[slot]
            self._held.discard(slot)
