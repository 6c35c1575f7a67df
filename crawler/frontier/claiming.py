"""Chooses the partitions that a worker takes its URLs from.

A partition's ready hosts are in *lanes*: one for any worker, and one for each label that hosts are
pinned to. With affinity each lane of each partition has an owner, and others take from it only when
that one has had no room for a while.
"""

import itertools
import math
import random
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from crawler.frontier import outbox
from crawler.frontier.affinity import owner_of
from crawler.frontier.job import Job
from crawler.frontier.messages import ANYONE, Lease, Outcome, RequestSent
from crawler.frontier.partition import Partition, together
from crawler.frontier.scripts import ClaimScript, RecrawlTotals

LEASES_PER_SCRIPT = 256
# Asking one more partition is worth it for this many URLs.
LEAST_SHARE = 4
# The score of a URL that has its share of the budget already. Only revisits have more.
BUDGETED_SCORE = 1e300
UNTENDED_SECONDS = 1.0


class Report(NamedTuple):
    """What a worker has to commit."""

    outcomes: Sequence[Outcome] = ()
    requests_sent: Sequence[RequestSent] = ()
    files: Mapping[str, bytes] = {}
    """For the ledger, which must have a file's size before any page in it is done."""


NO_REPORT = Report()


class Candidate(NamedTuple):
    """A partition that has URLs for us: in which lanes, and the best score among them."""

    partition: Partition
    lanes: list[str]
    best: float
    is_own: bool


class Claimant(Protocol):
    """What a Claimer needs of its Frontier."""

    job: Job
    worker: str
    lease_seconds: float
    partitions: list[Partition]

    def total(self, field: str) -> float: ...


class Claimer:
    """Claims for one worker from the partitions with the best URLs, and delivers their outboxes.

    It goes by each partition's last status, which it renews after `lag` seconds. It never takes
    from a lane with another label than its own, and never gives out two suspects in one claim.
    """

    def __init__(self, frontier: Claimant) -> None:
        self.label = ANYONE
        self.lag = 0.0
        """How old its news of other partitions may be. At 0, the order is exact."""
        self._frontier, self._partitions = frontier, frontier.partitions
        self._foreign: set[tuple[int, str]] = set()
        self._members: Mapping[str, str] = {}
        self._serials = itertools.count()
        self._claimed_at = [-math.inf] * len(self._partitions)
        self._delivered_at = -math.inf
        self._has_room = True
        self._took_revisit = False

    def divide_among(self, members: Mapping[str, str]) -> None:
        """`members` are the living workers, each with its label."""
        worker = self._frontier.worker
        members = {**members, worker: self.label}
        if members == self._members:
            return
        self._members = members
        peers = {ANYONE: [*members]}
        if self.label:
            peers[self.label] = [each for each, label in members.items() if label == self.label]
        self._foreign = {
            (number, lane)
            for number in range(len(self._partitions))
            for lane in self.lanes
            if owner_of(number, peers[lane]) != worker
        }

    @property
    def has_no_choice(self) -> bool:
        return len(self._partitions) == 1 and not self._frontier.job.affinity

    @property
    def lanes(self) -> list[str]:
        """Those that the worker may take from."""
        return [ANYONE, self.label] if self.label else [ANYONE]

    async def claim(
        self, count: int, takes_suspect: bool, after: Report = NO_REPORT
    ) -> list[Lease]:
        """Only if it has no choice can it take a report along."""
        if self._delivery_in() <= 0:
            self._delivered_at = time.monotonic()
            await outbox.deliver(self._senders(), self._partitions)
        if self.has_no_choice:
            [only] = self._partitions
            return await self._claim_from(only, self.lanes, count, takes_suspect, after=after)
        # A claim of nothing wakes what is due, and so reveals a partition's best score.
        await together(
            self._claim_from(each, [], 0) for each in self._partitions if self._news_in(each) <= 0
        )
        leases: list[Lease] = []
        for _ in self._partitions:
            if len(leases) >= count or not (candidates := self._candidates()):
                break
            is_free = takes_suspect and not any(lease.suspect for lease in leases)
            if not (more := await self._take(candidates, count - len(leases), is_free)):
                break
            leases += more
            self._took_revisit = more[0].page_state is not None
        self._has_room = len(leases) < count
        return leases

    @property
    def wake_in(self) -> float:
        """Seconds until a claim may succeed, as far as time alone decides that."""
        if self._frontier.job.paused:
            return math.inf
        own = (each.due_in for each in self._partitions if self._own_lanes(each))
        return 0 if self._candidates() else max(min([self._delivery_in(), *own]), 0)

    async def _take(
        self, candidates: list[Candidate], count: int, takes_suspect: bool
    ) -> list[Lease]:
        """From the few best partitions at once, but nothing worse than the next best has."""
        own = [candidate for candidate in candidates if candidate.is_own] or candidates
        chosen = own[: math.ceil(count / LEAST_SHARE)]
        floor = own[len(chosen)].best if len(own) > len(chosen) else None
        shares = [(count + n) // len(chosen) for n in reversed(range(len(chosen)))]
        # Only one may hand out a suspect. Each has its turn to be that one.
        lucky = random.randrange(len(chosen)) if takes_suspect else None
        replies = await together(
            self._claim_from(candidate.partition, candidate.lanes, shares[n], n == lucky, floor)
            for n, candidate in enumerate(chosen)
        )
        return [lease for leases in replies for lease in leases]

    def _candidates(self) -> list[Candidate]:
        if self._frontier.job.paused:
            return []
        candidates = []
        for partition in self._partitions:
            status = partition.status
            own = self._own_lanes(partition)
            bests = {
                lane: best
                for lane, best, untended in status.ready_lanes
                if lane in own or (lane in self.lanes and untended > UNTENDED_SECONDS)
            }
            is_affordable = status.max_pages is None or status.budget_left > 0
            if bests and (is_affordable or max(bests.values()) >= BUDGETED_SCORE):
                is_own = not bests.keys().isdisjoint(own)
                candidates.append(Candidate(partition, [*bests], max(bests.values()), is_own))
        # As within a partition, revisits and discovery take turns.
        candidates.sort(key=lambda c: (self._took_revisit and c.best > BUDGETED_SCORE, -c.best))
        return candidates

    async def _claim_from(
        self,
        partition: Partition,
        lanes: list[str],
        count: int,
        takes_suspect: bool = False,
        floor: float | None = None,
        after: Report = NO_REPORT,
    ) -> list[Lease]:
        frontier = self._frontier
        self._claimed_at[partition.number] = time.monotonic()
        totals = None
        if frontier.job.recrawl.policy:
            totals = RecrawlTotals(frontier.total("scheduled"), frontier.total("demand"))
        script = ClaimScript(
            worker=frontier.worker,
            token=f"{frontier.worker}:{next(self._serials)}",
            count=min(count, LEASES_PER_SCRIPT),
            lanes=lanes,
            floor=floor,
            tends=self._own_lanes(partition) if self._has_room and frontier.job.affinity else (),
            lease_seconds=frontier.lease_seconds,
            takes_suspect=takes_suspect,
            totals=totals,
            random=random.getrandbits(31),
            outcomes=after.outcomes,
            requests_sent=after.requests_sent,
            files=after.files,
        )
        return await partition.run(script)

    def _own_lanes(self, partition: Partition) -> list[str]:
        foreign = self._foreign if self._frontier.job.affinity else ()
        return [lane for lane in self.lanes if (partition.number, lane) not in foreign]

    def _news_in(self, partition: Partition) -> float:
        age = time.monotonic() - self._claimed_at[partition.number]
        if not self._own_lanes(partition):
            return 5 * self.lag - age
        return min(self.lag - age, partition.due_in)

    def _senders(self) -> list[Partition]:
        """With affinity, another's outbox is left to it unless it is busy or gone."""
        senders = (each for each in self._partitions if each.status.outbox)
        return [
            each
            for each in senders
            if self._own_lanes(each) or each.status.outbox_age > UNTENDED_SECONDS
        ]

    def _delivery_in(self) -> float:
        if not (senders := self._senders()):
            return math.inf
        is_full = any(each.status.outbox >= outbox.MESSAGES_AT_A_TIME for each in senders)
        return 0 if is_full else self._delivered_at + self.lag - time.monotonic()
