"""What Redis knows of a job's files: where they were written, and how much of each is on the disk.

A *location* is a job's folder on one machine. Locations are numbered as workers bring them, and a
URL's record has the number of the one that holds its page.
"""

import itertools
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec

from crawler.frontier.frontier import Frontier, in_slices
from crawler.redis_io.scripts import Script
from crawler.web.urls import Url

KEPT_SEEDS = 1000
NOWHERE = "nowhere"
"""The location of workers that store no pages."""
UNKNOWN = "unknown"
"""Number 0 in a job that had pages before it had a ledger."""


class FileEntry(NamedTuple):
    size: int
    writer: int
    """The location in the records of its URLs."""
    keeper: int
    """The location that must have it: another, once the folder has been moved or copied."""

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self)


class LocateScript(Script[int], frozen=True):
    """Its key: the job's locations."""

    file = "state/lua/locate.lua"

    names: list[str]
    """The last is the one to be found. Those before it are numbered first, if none is yet."""


class RecoveryLockScript(Script[bool], frozen=True):
    """Its keys: the lock, workers."""

    file = "state/lua/recovery_lock.lua"

    worker: str
    is_wanted: bool


class Ledger:
    def __init__(self, frontier: Frontier) -> None:
        self._frontier, self._connection = frontier, frontier.connection
        self._key = frontier.keys.shared

    async def locate(self, name: str) -> int:
        counts = self._frontier.counts
        names = [UNKNOWN, name] if counts.done or counts.failed else [name]
        return await self._connection.run(LocateScript(names), [self._key("locations")], True)

    async def has_unknown_location(self) -> bool:
        return bool(await self._connection.command("HEXISTS", self._key("locations"), UNKNOWN))

    async def files(self) -> dict[str, FileEntry]:
        entries = {}
        async for found in self._frontier.partitions[0].scan("job:files"):
            for name, packed in found.items():
                entries[name.decode()] = msgspec.msgpack.decode(packed, type=FileEntry)
        return entries

    async def note(self, entries: Mapping[str, FileEntry]) -> None:
        await self._frontier.note_files({name: each.pack() for name, each in entries.items()})

    async def forget(self, names: Iterable[str]) -> None:
        for batch in in_slices(names):
            await self._connection.command("HDEL", self._key("files"), *batch)

    async def searched(self, location: int) -> int | None:
        """At how many losses its logs were last searched. None until it has first been checked."""
        found = await self._connection.command("HGET", self._key("checked"), location)
        return None if found is None else int(found)

    async def note_checked(self, location: int, losses: int) -> None:
        await self._connection.command("HSET", self._key("checked"), location, losses)

    async def lock(self, is_wanted: bool = True) -> bool:
        """One worker recovers at a time. It keeps the lock for as long as it is on the roster."""
        script = RecoveryLockScript(self._frontier.worker, is_wanted)
        keys = [self._key("recovery_lock"), self._key("workers")]
        return await self._connection.run(script, keys, durably=True)

    async def note_seeds(self, seeds: Iterable[Url]) -> None:
        """The first few: with the folder gone, nothing else would lead to the job's pages."""
        room = KEPT_SEEDS - await self._connection.command("SCARD", self._key("seeds"))
        if hrefs := [seed.href for seed in itertools.islice(seeds, max(room, 0))]:
            await self._connection.command("SADD", self._key("seeds"), *hrefs)

    async def seeds(self) -> list[str]:
        hrefs = await self._connection.command("SMEMBERS", self._key("seeds"))
        return [href.decode() for href in hrefs]
