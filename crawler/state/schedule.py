"""A job's schedule of revisits: see frontier/lua/lib/revisits.lua."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgpack

from crawler.frontier.frontier import Frontier, in_slices
from crawler.frontier.messages import Enrolment
from crawler.frontier.partition import Partition, ScriptWithStatus
from crawler.recrawl.base import Budget
from crawler.web.urls import Url


class EnrolScript(ScriptWithStatus[None], frozen=True):
    file = "state/lua/enrol.lua"

    pages: Sequence[Enrolment]
    pace: float
    """The seconds between two visits to a page whose share is 1."""


class EnrolFailedScript(ScriptWithStatus[None], frozen=True):
    file = "state/lua/enrol_failed.lua"

    keys: Sequence[bytes]


class WeighScript(ScriptWithStatus[None], frozen=True):
    file = "state/lua/weigh.lua"

    keys: Sequence[bytes]
    weights: Sequence[float]


class FreshnessScript(ScriptWithStatus[list[tuple[int, float]]], frozen=True):
    file = "state/lua/freshness.lua"


class Schedule:
    """Enrols and weighs pages, and tells how revisits stand. Claims and commits take the turns."""

    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier

    def budget(self, newcomers: int = 0) -> Budget:
        frontier, recrawl = self._frontier, self._frontier.job.recrawl
        pages = max(frontier.total("scheduled") + newcomers, 1)
        rate = recrawl.rate or pages / recrawl.usual_interval
        return Budget(pages / rate, max(frontier.total("demand") + newcomers, 1) / rate)

    async def evidence_on(self, url: Url, group: bytes) -> Sequence[float]:
        field = b"%s %s" % (url.host.encode(), group)
        packed = await self._frontier.partition_of(url.key).command("HGET", "evidence", field)
        totals: Sequence[float] = msgpack.unpackb(packed) if packed else ()
        return totals

    async def enrol(self, pages: Sequence[Enrolment], pace: float) -> None:
        for partition, own in self._frontier.by_partition(pages, lambda p: p.url.key).items():
            await partition.run(EnrolScript(own, pace))

    async def enrol_failed(self) -> None:
        async for keys in self._frontier.set_aside("failed"):
            for partition, own in self._frontier.by_partition(keys, lambda key: key).items():
                await partition.run(EnrolFailedScript(own))

    async def weigh(self, weights: Sequence[tuple[bytes, float]]) -> None:
        for partition, own in self._frontier.by_partition(weights, lambda pair: pair[0]).items():
            for batch in in_slices(own, 500):
                keys, values = zip(*batch, strict=True)
                await partition.run(WeighScript(keys, values))

    async def failures(self) -> Counter[str]:
        """Of this run's revisits, by reason."""
        total: Counter[str] = Counter()
        for partition in self._revisited():
            counts = await partition.command("HGETALL", "revisit_failures")
            total.update({reason.decode(): int(count) for reason, count in counts.items()})
        return total

    async def count_change(self, change: str) -> None:
        """Of an item of a sync."""
        if sync := self._frontier.job.sync:
            field = f"{sync.first_unread} {change}"
            await self._frontier.partitions[0].command("HINCRBY", "job:changes", field, 1)

    async def changes(self) -> Counter[str]:
        """The items of the job's sync, by their `change`. Those of earlier ones are forgotten."""
        sync, partition = self._frontier.job.sync, self._frontier.partitions[0]
        counts: Counter[str] = Counter()
        for field, count in (await partition.command("HGETALL", "job:changes")).items():
            number, change = field.decode().split()
            if sync and int(number) == sync.first_unread:
                counts[change] = int(count)
            elif sync and int(number) < sync.first_unread:
                await partition.command("HDEL", "job:changes", field)
        return counts

    async def has_learnt_nothing(self) -> bool:
        """Whether all of this run's revisits have failed, and not just those to dead links."""
        if (await self.failures()).total() < self._frontier.total("revisits"):
            return False
        counts = [await each.command("HGET", "state", "unanswered") for each in self._revisited()]
        return any(int(count or 0) for count in counts)

    async def standing(self) -> dict[str, Any] | None:
        """None if the job revisits nothing."""
        frontier, recrawl = self._frontier, self._frontier.job.recrawl
        if not recrawl.policy:
            return None
        pages, fresh = 0, 0.0
        for partition in frontier.partitions:
            for count, expected in await partition.run(FreshnessScript()):
                pages, fresh = pages + count, fresh + expected
        return {
            "policy": recrawl.policy,
            "is_sync": bool(frontier.job.sync),
            "pages": pages,
            "mean_interval": self.budget().mean_interval,
            "revisits": int(frontier.total("revisits")),
            "changed": int(frontier.total("changed")),
            "failures": dict((await self.failures()).most_common()),
            "freshness": min(max(fresh / pages, 0), 1) if pages else None,
        }

    def _revisited(self) -> list[Partition]:
        """The others still hold the counts of an earlier run."""
        return [each for each in self._frontier.partitions if each.status.revisits]
