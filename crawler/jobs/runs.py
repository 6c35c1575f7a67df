"""Which run of a job a worker belongs to.

Workers whose processes overlap in time are one run, even if the work is done before the last of
them has reached Redis. So they start a job afresh once, and read its start pages once.
"""

import asyncio
import os
import time
from pathlib import Path

from msgspec.structs import replace

from crawler.frontier.frontier import Frontier
from crawler.frontier.job import Job, Limits, RunRecord
from crawler.frontier.jobs import Jobs
from crawler.frontier.keys import Keys
from crawler.frontier.messages import Ending
from crawler.frontier.roster import Roster
from crawler.redis_io.connection import Connection

# Longer than the time between two heartbeats.
SIGN_OF_LIFE_SECONDS = 3
# A program that starts its first crawl later than this has done something else meanwhile.
LONGEST_START_UP = 60
LONGEST_IMPORTS = 15


def _seconds_so_far() -> float:
    """On a core, and waiting for one. The process's age may be a shell's, which has called exec."""
    try:
        return sum(map(int, Path("/proc/thread-self/schedstat").read_text().split()[:2])) / 1e9
    except OSError:  # Only Linux tells of the waiting.
        return time.thread_time()


_unused_launch = [time.monotonic() - min(_seconds_so_far(), LONGEST_IMPORTS)]
os.register_at_fork(after_in_child=_unused_launch.clear)


def launch_time() -> float:
    """When this crawl was asked for, on the monotonic clock. Call it once for each crawl."""
    now = time.monotonic()
    launched_at = _unused_launch.pop() if _unused_launch else now
    return launched_at if now - launched_at < LONGEST_START_UP else now


class Runs:
    def __init__(self, connection: Connection, launched_at: float, gap: float) -> None:
        self._connection, self._jobs = connection, Jobs(connection)
        self._since = launched_at - gap
        """A worker that has been there since then is of our run."""

    async def first(self, job: Job, is_fresh: bool) -> Job:
        """For a new life of the job."""
        return replace(job, run=RunRecord(began_at=await self._jobs.now(job), is_fresh=is_fresh))

    async def has_started_afresh(self, job: Job) -> bool:
        """Whether another worker of our run has started the job over already."""
        if not job.run.is_fresh:
            return False
        deadline = time.monotonic() + SIGN_OF_LIFE_SECONDS
        while not await self.overlaps(job):
            # Those on the roster may have been killed.
            if time.monotonic() > deadline or not (await self._roster(job).presence()).workers:
                return False
            await asyncio.sleep(0.1)
        return True

    async def has_living_workers(self, job: Job) -> bool:
        """Waits for a heartbeat, since a killed one stays on the roster as long as its leases."""
        began = time.monotonic()
        while ages := [member["seconds_ago"] for member in await self._roster(job).members()]:
            if min(ages) < time.monotonic() - began or min(ages) > SIGN_OF_LIFE_SECONDS:
                return bool(min(ages) <= SIGN_OF_LIFE_SECONDS)
            await asyncio.sleep(0.1)
        return False

    async def continued(self, stored: Job, job: Job, recurs: bool) -> Job:
        """`job` is `stored` with our changes, and has no workers. Begins a run if one is due."""
        if not (stored.ready and (recurs or job.run.is_fresh)) or await self.overlaps(stored):
            return job
        frontier = Frontier(self._connection, stored)
        if recurs and await _has_ended(frontier, job.limits):
            now, ended = await self._jobs.now(job), int(frontier.total("ended"))
            return replace(job, run=RunRecord(job.run.number + 1, now, ended))
        return replace(job, run=replace(job.run, is_fresh=False))

    async def overlaps(self, job: Job) -> bool:
        """Whether the job has had a worker since this one was launched."""
        ages: list[float] = [member["seconds_ago"] for member in await self._roster(job).members()]
        last_active = max(job.run.began_at, (await self._jobs.dates(job)).last_active or 0)
        ages.append(await self._jobs.now(job) - last_active)
        return min(ages) <= time.monotonic() - self._since

    def _roster(self, job: Job) -> Roster:
        return Roster(self._connection, Keys(job.name, job.id))


async def _has_ended(frontier: Frontier, new_limits: Limits) -> bool:
    """Unlike a run that was stopped or killed, or that goes on under a wider limit."""
    await frontier.refresh_status()
    if (await frontier.roster.presence()).abandoned:
        return False
    if frontier.job.run.is_closed:
        return True
    ending = await frontier.ending()
    if ending in (None, Ending.MAX_PAGES, Ending.MAX_TIME):
        return False
    return ending is Ending.COMPLETE or new_limits == frontier.job.limits


async def close_run(frontier: Frontier) -> None:
    """The spider has ended its run by itself, so the next start is no resumption."""

    def closed(job: Job) -> Job:
        return replace(job, run=replace(job.run, is_closed=True))

    await Jobs(frontier.connection).change(frontier.job, closed)
