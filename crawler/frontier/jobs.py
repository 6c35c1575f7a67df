"""The jobs on one Redis."""

import itertools
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Collection
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from crawler.errors import CrawlError
from crawler.frontier.job import FORMAT, Job
from crawler.frontier.keys import JOB_NAMES, PACE_KEYS, Keys, owner_of, pattern_of, record_key
from crawler.frontier.partition import together
from crawler.frontier.rules import ConfigureScript, stored_rules_of
from crawler.frontier.scripts import SwapScript
from crawler.redis_io.connection import Connection, JobGone
from crawler.redis_io.scripts import Script
from crawler.redis_io.topology import slot_of

_KeysByLife = dict[tuple[str, str], list[bytes]]


class Dates(NamedTuple):
    """On Redis's clock."""

    created: float | None
    """The first release did not store it."""
    last_active: float | None
    """When a worker last asked for URLs or held some; else when it was made."""


class DropScript(Script[bool], frozen=True):
    """Its keys: the record, workers."""

    file = "frontier/lua/drop.lua"

    id: str


class MeasureScript(Script[int], frozen=True):
    """Its keys: any of one slot."""

    file = "frontier/lua/measure.lua"


class ClockScript(Script[float], frozen=True):
    """Its key: any, to choose the server."""

    file = "frontier/lua/clock.lua"


class Jobs:
    """Reads and writes job records. Of two workers that change one at once, neither is lost."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._as_read: dict[str, bytes] = {}

    async def names(self) -> list[str]:
        names = await self._connection.command("SMEMBERS", JOB_NAMES)
        return sorted(name.decode() for name in names)

    async def get(self, name: str) -> Job | None:
        stored = await self._connection.command("GET", record_key(name))
        self._as_read[name] = stored or b""
        if not stored:
            return None
        try:
            if (found := msgspec.json.decode(stored)["format"]) > FORMAT:
                raise CrawlError(
                    f"Job {name} is stored in format {found}, and this Crawlrank reads formats "
                    f"up to {FORMAT}. Upgrade Crawlrank."
                )
            return msgspec.json.decode(stored, type=Job)
        except (msgspec.DecodeError, KeyError, TypeError) as error:
            raise CrawlError(f"The record of job {name} in Redis is damaged: {error}") from None

    async def put(self, job: Job) -> bool:
        """Store `job` unless another worker has written its record since `get`."""
        record = msgspec.json.encode(job)
        swap = SwapScript(expected=self._as_read[job.name], record=record)
        stored = await self._connection.run(swap, [record_key(job.name)], durably=True)
        if stored:
            self._as_read[job.name] = record
        return stored

    async def publish(self, job: Job) -> Job:
        """Hand the job's rules to its partitions, making them if it is new. Safe to repeat."""
        keys = Keys(job.name, job.id)
        for partition in range(job.partitions):
            script = ConfigureScript(
                rules=stored_rules_of(job, partition),
                revision=job.revision,
                create=not job.ready,
                run=job.recrawl.run,
            )
            await self._connection.run(script, keys.declared(partition), durably=True)
        await self._connection.command("SADD", JOB_NAMES, job.name, durably=True)
        if not job.ready:
            job = replace(job, ready=True)
            await self.put(job)
        return job

    async def current(self, job: Job) -> Job:
        """The newest record of this life of the job."""
        stored = await self.get(job.name)
        if not stored or stored.id != job.id:
            raise JobGone
        return stored

    async def change(self, job: Job, change: Callable[[Job], Job]) -> Job:
        """Apply `change` to the newest record, and publish it."""
        while True:
            job = await self.current(job)
            if await self.put(job := replace(change(job), revision=job.revision + 1)):
                return await self.publish(job)

    async def drop(self, job: Job) -> bool:
        """End this life of the job, unless it has workers or has been started afresh.

        Only the record goes, so that no worker joins what is half gone. `sweep` deletes the rest.
        """
        keys = [record_key(job.name), Keys(job.name, job.id).shared("workers")]
        if not await self._connection.run(DropScript(job.id), keys, durably=True):
            return False
        await self._connection.command("SREM", JOB_NAMES, job.name)
        await self._connection.command("ZREM", PACE_KEYS[0], job.id)
        return True

    async def sweep(self, *jobs: Job) -> None:
        """Delete the keys of these jobs that are not of the life that their record names."""
        async for lives in self._keys_by_life({job.name for job in jobs}):
            for (name, job_id), keys in lives.items():
                # Read after the keys were found, since a new life has its record before any key.
                if not (current := await self.get(name)) or current.id != job_id:
                    for own in _by_slot(keys):
                        await self._connection.command("UNLINK", *own)
        await self._connection.erase_deleted()

    async def dates(self, job: Job) -> Dates:
        keys = Keys(job.name, job.id)
        asked = (
            self._connection.command("HMGET", keys.of(partition, "state"), "created_at", "wound_at")
            for partition in range(job.partitions)
        )
        made, wound = zip(*await together(asked), strict=True)
        last_active = max(float(each or 0) for each in (*made, *wound))
        return Dates(float(made[0] or 0) or None, last_active or None)

    async def idle_seconds(self, job: Job) -> float | None:
        """Since it was last active, by Redis's clock. None if that is not known."""
        last_active = (await self.dates(job)).last_active
        return await self.now(job) - last_active if last_active else None

    async def now(self, job: Job) -> float:
        """By the clock that its dates are from."""
        return await self._connection.run(ClockScript(), [record_key(job.name)])

    async def memory(self, names: Collection[str]) -> Counter[str]:
        """The bytes that each job takes in Redis, by Redis's estimate. It visits every key."""
        sizes: Counter[str] = Counter()
        async for lives in self._keys_by_life(names):
            for (name, _), keys in lives.items():
                for own in _by_slot(keys):
                    sizes[name] += await self._connection.run(MeasureScript(), own)
        return sizes

    async def _keys_by_life(self, names: Collection[str]) -> AsyncIterator[_KeysByLife]:
        """In slices, from one pass over Redis."""
        async for found in self._connection.scan(pattern_of(names)):
            lives: _KeysByLife = defaultdict(list)
            for key in found:
                name, job_id = owner_of(key)
                if name in names and job_id:
                    lives[name, job_id].append(key)
            yield lives


def _by_slot(keys: list[bytes]) -> list[list[Any]]:
    return [list(own) for _, own in itertools.groupby(sorted(keys, key=slot_of), slot_of)]
