"""The jobs on one Redis."""

import itertools
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from crawler.errors import CrawlError
from crawler.frontier.job import FORMAT, Job
from crawler.frontier.keys import JOB_NAMES, PACE_KEYS, Keys, record_key
from crawler.frontier.rules import ConfigureScript, rules_of
from crawler.frontier.scripts import SwapScript
from crawler.redis_io.connection import Connection, JobGone
from crawler.redis_io.topology import slot_of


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
            if (found := msgspec.json.decode(stored)["format"]) != FORMAT:
                raise CrawlError(
                    f"Job {name} is stored in format {found}, and this Crawlrank reads format "
                    f"{FORMAT}. Upgrade Crawlrank."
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
                rules=msgspec.json.encode(rules_of(job, partition)),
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

    async def delete(self, job: Job) -> None:
        """The record goes first, so that no worker joins what is half gone."""
        await self._connection.command("DEL", record_key(job.name))
        await self._connection.command("SREM", JOB_NAMES, job.name)
        await self._connection.command("ZREM", PACE_KEYS[0], job.id)
        await self.sweep(await self.get(job.name) or replace(job, id="none"))

    async def sweep(self, job: Job) -> None:
        """Delete what is left of the job's earlier lives."""
        keys = Keys(job.name, job.id)
        async for found in self._connection.scan(keys.pattern_of_all_lives):
            stale = sorted((key for key in found if not keys.is_current(key)), key=slot_of)
            for _, own in itertools.groupby(stale, slot_of):
                await self._connection.command("UNLINK", *own)
        await self._connection.erase_deleted()
