"""Politeness beyond one partition: with the other jobs on a Redis, and with a job's other parts.

A partition's scripts cannot see another's keys. So after a claim the worker asks for each request
in one place that all share, and sends back the leases that must wait. It does so only if they can
meet there: with another job at work; or at an address or a download slot, whose sites may be in any
partition.
"""

import asyncio
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

from msgspec import Struct

from crawler.frontier.claiming import LEASES_PER_SCRIPT, Claimant, Report
from crawler.frontier.keys import PACE_KEYS
from crawler.frontier.messages import Lease, Outcome, Result, Task, Wait
from crawler.frontier.partition import Partition
from crawler.redis_io.connection import Connection
from crawler.redis_io.scripts import Script
from crawler.web.hosts import is_address, shard_of, without_www

# No worker claims on older news of other jobs than this.
LOOK_SECONDS = 0.5
# So a job that starts need wait no longer than this for the others to notice it.
UNAWARE_SECONDS = 2.0
PRESENT_SECONDS = 3.0


class Company(Struct, frozen=True):
    other_jobs: int
    unaware: int
    """Workers that go by their own job alone."""


class JoinPaceScript(Script[Company], frozen=True):
    file = "frontier/lua/join_pace.lua"

    job: str
    seconds: float
    """For which other jobs must reckon with it."""
    worker: str
    unaware_seconds: float | None


class HostUse(Struct, frozen=True):
    """One lease's request, on the terms of its `party`: one partition of one job."""

    id: str
    party: str
    host: str | None
    """Without `www.`; None if no other party can be asking it."""
    delay: float
    crawl_delay: float
    concurrency: int
    groups: Sequence[str] = ()
    interval: float = 0.0
    slot: str | None = None
    """The job's id and the name of its download slot, if other partitions may be using that."""
    seen_ago: float | None = None
    is_over: bool = False


class SharePaceScript(Script[list[tuple[str, Wait]]], frozen=True):
    file = "frontier/lua/share_pace.lua"

    news: Sequence[HostUse]
    back_offs: dict[str, float]
    wanted: Sequence[HostUse]
    lease_seconds: float


class Sharer(Claimant, Protocol):
    """What SharedPace needs of its Frontier."""

    connection: Connection

    def partition_of(self, key: bytes) -> Partition: ...


@dataclass(slots=True, eq=False)
class _Request:
    lease: Lease
    is_shared: bool = False
    slot: str | None = None
    seen_at: float | None = None
    is_over: bool = False
    learnt_delay: float = 0.0
    """The Crawl-delay in its answer, if it was for robots.txt."""

    @property
    def delay(self) -> float:
        return max(self.lease.delay, self.learnt_delay)

    @property
    def rested_at(self) -> float:
        return self.seen_at + self.delay if self.seen_at else 0


class SharedPace:
    """One worker's part in it.

    While its job is alone, it only remembers its requests for as long as their delays last. When
    another job comes, or the worker leaves, it hands them in.
    """

    def __init__(self, frontier: Sharer) -> None:
        self._frontier = frontier
        self._has_company = False
        self._looked_at = self._renewed_at = -math.inf
        self._matters_until = 0.0
        self._under_way: dict[tuple[bytes, str], _Request] = {}
        self._unshared: dict[str, _Request] = {}
        """Each host's last request, if it is over and no other job knows of it."""
        self._news: set[_Request] = set()
        self._back_offs: dict[str, float] = {}

    async def keep_up(self) -> None:
        """Before a claim. If other jobs are at work, returns once their workers know of ours."""
        while (now := time.monotonic()) - self._looked_at > LOOK_SECONDS:
            self._forget_rested(now)
            company = await self._join(is_aware=self._has_company)
            if company.other_jobs and not self._has_company:
                await self._hand_in()
                self._has_company = True
            elif company.other_jobs and company.unaware:
                await asyncio.sleep(0.05)
            elif self._has_company and not company.other_jobs:
                self._has_company = False
            else:
                self._looked_at = now
                return

    def note(self, report: Report) -> None:
        """What the worker is about to commit."""
        now = time.monotonic()
        for sent in report.requests_sent:
            if request := self._under_way.get((sent.key, sent.token)):
                # One at a time means until the outcome, which may ask for a rest.
                is_freed = sent.is_answered and request.lease.concurrency > 1
                is_over = is_freed or sent.fetch_status is not None
                self._note(request, None if sent.seen_ago is None else now - sent.seen_ago, is_over)
        for outcome in report.outcomes:
            if request := self._under_way.get((outcome.key, outcome.token)):
                robots, longest = outcome.robots, self._frontier.job.politeness.max_delay
                if robots and robots.crawl_delay <= longest:
                    request.learnt_delay = robots.crawl_delay
                seen_at = None if outcome.seen_ago is None else now - outcome.seen_ago
                self._note(request, seen_at, is_over=True)

    async def admit(self, leases: list[Lease]) -> tuple[list[Lease], list[Outcome]]:
        """Of new leases: those that may be used, and the outcomes that send the others back."""
        requests = [self._request_for(each) for each in leases if each.concurrency]
        waits = await self._share([each for each in requests if self._must_ask(each)])
        sent_back = {}
        for request in requests:
            lease = request.lease
            if waits and (wait := waits.get(_id_of(lease))):
                sent_back[lease.key] = Outcome(lease.key, lease.token, Result.RELEASED, wait=wait)
            else:
                self._under_way[lease.key, lease.token] = request
        return [lease for lease in leases if lease.key not in sent_back], [*sent_back.values()]

    async def post(self) -> None:
        """After a commit that no claim follows."""
        if self._looked_at > -math.inf:
            await self.keep_up()
            await self._share()

    async def leave(self) -> None:
        """A job that starts soon after must still wait for the hosts that we have asked."""
        if self._looked_at > -math.inf:
            self._forget_rested(time.monotonic())
            await self._hand_in()
            await self._join(is_aware=True, is_leaving=True)

    def _note(self, request: _Request, seen_at: float | None, is_over: bool) -> None:
        request.seen_at = seen_at or request.seen_at
        request.is_over = is_over
        self._matters_until = max(self._matters_until, request.rested_at)
        if is_over:
            del self._under_way[request.lease.key, request.lease.token]
        if request.is_shared or request.slot:
            self._news.add(request)
        if is_over and not request.is_shared and request.seen_at and request.delay:
            self._unshared[request.lease.host] = request

    def _request_for(self, lease: Lease) -> _Request:
        job = self._frontier.job
        if job.partitions == 1:
            return _Request(lease, self._has_company)
        slot = lease.slot or (lease.host in job.politeness.slots and lease.host)
        is_shared = self._has_company or _is_apart_from_twin(lease.host)
        return _Request(lease, is_shared, f"{job.id}/{slot}" if slot else None)

    def _must_ask(self, request: _Request) -> bool:
        return request.is_shared or bool(request.slot or self._groups_of(request.lease))

    def _groups_of(self, lease: Lease) -> Sequence[str]:
        if self._has_company:
            return lease.groups
        return lease.groups[-1:] if len(self._frontier.partitions) > 1 else ()

    def _forget_rested(self, now: float) -> None:
        self._unshared = {h: each for h, each in self._unshared.items() if each.rested_at > now}
        self._back_offs = {host: end for host, end in self._back_offs.items() if end > now}

    async def _join(self, is_aware: bool, is_leaving: bool = False) -> Company:
        frontier = self._frontier
        least = 0.001 if is_leaving else PRESENT_SECONDS
        script = JoinPaceScript(
            job=frontier.job.id,
            seconds=max(self._matters_until - time.monotonic(), least),
            worker=frontier.worker,
            unaware_seconds=None if is_aware else UNAWARE_SECONDS,
        )
        return await frontier.connection.run(script, PACE_KEYS)

    async def _hand_in(self) -> None:
        for request in (*self._under_way.values(), *self._unshared.values()):
            request.is_shared = True
            self._news.add(request)
        self._unshared.clear()
        await self._share(with_back_offs=True)

    async def _share(
        self, wanted: Sequence[_Request] = (), with_back_offs: bool = False
    ) -> dict[str, Wait]:
        """Sends all news, and asks for what is `wanted`. Returns the waits, by id."""
        frontier, now = self._frontier, time.monotonic()
        self._collect_back_offs()
        if now - self._renewed_at > frontier.lease_seconds / 4:
            self._renewed_at = now
            self._news.update(
                each for each in self._under_way.values() if each.is_shared or each.slot
            )
        news = [*self._news]
        waits: dict[str, Wait] = {}
        back_offs = {
            host: end - now
            for host, end in self._back_offs.items()
            if with_back_offs or self._has_company or _is_apart_from_twin(host)
        }
        while news or back_offs or wanted:
            told, news = news[:LEASES_PER_SCRIPT], news[LEASES_PER_SCRIPT:]
            asked = () if news else wanted[:LEASES_PER_SCRIPT]
            script = SharePaceScript(
                news=[*map(self._use_of, told)],
                back_offs=back_offs,
                wanted=[*map(self._use_of, asked)],
                lease_seconds=frontier.lease_seconds,
            )
            waits |= dict(await frontier.connection.run(script, PACE_KEYS))
            self._news.difference_update(told)
            for host in back_offs:
                self._back_offs.pop(host, None)
            back_offs, wanted = {}, wanted[len(asked) :]
        return waits

    def _collect_back_offs(self) -> None:
        for partition in self._frontier.partitions:
            while partition.back_offs:
                host, end = partition.back_offs.popitem()
                self._back_offs[without_www(host)] = end
                self._matters_until = max(self._matters_until, end)

    def _use_of(self, request: _Request) -> HostUse:
        frontier, lease = self._frontier, request.lease
        return HostUse(
            id=_id_of(lease),
            party=f"{frontier.job.id}:{frontier.partition_of(lease.key).number}",
            host=without_www(lease.host) if request.is_shared else None,
            delay=request.delay,
            crawl_delay=max(lease.crawl_delay, request.learnt_delay),
            # Until robots.txt has been read, nobody knows what the host can take.
            concurrency=1 if lease.task is Task.ROBOTS else lease.concurrency,
            groups=self._groups_of(lease),
            interval=lease.interval,
            slot=request.slot,
            seen_ago=request.seen_at and time.monotonic() - request.seen_at,
            is_over=request.is_over,
        )


def _id_of(lease: Lease) -> str:
    return f"{lease.token}:{lease.key.hex()}"


@lru_cache(maxsize=10_000)
def _is_apart_from_twin(host: str) -> bool:
    """As gov.uk is from www.gov.uk, since only one of the two looks like a site's name."""
    bare = without_www(host)
    return not is_address(bare) and shard_of(bare) != shard_of(f"www.{bare}")
