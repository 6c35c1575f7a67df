"""The jobs on one Redis."""

import itertools
import re
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from crawler.errors import CrawlError
from crawler.frontier.job import FORMAT, Job
from crawler.frontier.keys import JOB_NAMES, Keys, record_key
from crawler.redis_io.connection import Connection, JobGone
from crawler.redis_io.topology import slot_of


class Jobs:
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
        record, expected = msgspec.json.encode(job), self._as_read[job.name]
        keys = [record_key(job.name)]
        stored: bool = await self._connection.run(
            "swap", keys, durably=True, expected=expected, record=record
        )
        if stored:
            self._as_read[job.name] = record
        return stored

    async def publish(self, job: Job) -> Job:
        """Hand the job's rules to its partitions, making them if it is new. Safe to repeat."""
        keys = Keys(job.name, job.id)
        rules = asdict(job.limits) | asdict(job.politeness)
        rules |= {"partitions": job.partitions, "merge": job.merge, "paused": job.paused}
        rules |= {"reads_robots": job.reads_robots, "max_waiting": job.safeguards.max_waiting}
        rules |= {"host_delays": job.host_delays, "affinity": job.affinity}
        rules["pins"] = [(_as_lua_pattern(pattern), label) for pattern, label in job.pins]
        rules["lanes"] = [*dict.fromkeys(["", *(label for _, label in job.pins)])]
        if job.recrawl.policy:
            rules["recrawl"] = _given(asdict(job.recrawl) | {"queries": None})
        rules = _given(rules)
        for partition in range(job.partitions):
            await self._connection.run(
                "configure",
                keys.declared(partition),
                rules=msgspec.json.encode(rules | {"partition": partition}),
                durably=True,
                revision=job.revision,
                create=not job.ready,
                run=job.recrawl.run,
            )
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
        await self.sweep(await self.get(job.name) or replace(job, id="none"))

    async def sweep(self, job: Job) -> None:
        """Delete what is left of the job's earlier lives."""
        keys = Keys(job.name, job.id)
        async for found in self._connection.scan(keys.pattern_of_all_lives):
            stale = sorted((key for key in found if not keys.is_current(key)), key=slot_of)
            for _, own in itertools.groupby(stale, slot_of):
                await self._connection.command("UNLINK", *own)


def _given(rules: dict[str, Any]) -> dict[str, Any]:
    """To Lua, JSON's null would count as true."""
    return {name: value for name, value in rules.items() if value is not None}


def _as_lua_pattern(hosts: str) -> str:
    """For a dot and a host's name: a domain stands for all under it, and `*` for anything."""
    escaped = re.sub(r"[^\w*]", r"%\g<0>", hosts.removeprefix("*.").lstrip("."))
    return f"%.{escaped.replace('*', '.*')}$"
