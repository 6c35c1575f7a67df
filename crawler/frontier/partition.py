"""One partition of a job, with the status that its last script reported."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Iterable
from functools import partial
from typing import Any, TypeVar

import msgspec

from crawler.frontier.keys import Keys
from crawler.frontier.messages import PartitionStatus
from crawler.redis_io.connection import Connection
from crawler.redis_io.scripts import Script, as_bytes

T = TypeVar("T")


class ScriptWithStatus(Script[T], frozen=True):
    """A script whose reply also brings the partition's status: see lua/lib/replies.lua.

    A script that runs beside the worker's loop of claims is a plain Script, so that a late reply
    cannot pass for the latest status.
    """


class Partition:
    """The keys of a job that share one hash tag, and so one server. A site lives in one.

    A script runs on one partition, and is atomic there. `status` is what the last ScriptWithStatus
    reported, and is missing until one has run.
    """

    status: PartitionStatus

    def __init__(self, connection: Connection, keys: Keys, number: int) -> None:
        self.connection = connection
        self.number = number
        self.key = partial(keys.of, number)
        self._declared = keys.declared(number)
        self._due_at = 0.0
        self.back_offs: dict[str, float] = {}
        """Hosts that have refused, and until when they rest. `SharedPace` takes them from here."""
        self.duplicates = 0
        self.dropped: list[bytes] = []
        """With `duplicates`, what the statuses have brought. `DroppedRequests` takes them."""

    async def run(self, script: Script[T], durably: bool = False) -> T:
        reply = await self.connection.evaluate(script, self._declared, durably)
        if isinstance(script, ScriptWithStatus):
            self._take_status(reply["status"])
            reply = reply.get("result")
        return script.decode(reply)

    @property
    def due_in(self) -> float:
        """Seconds until time alone gives it work."""
        return self._due_at - time.monotonic()

    async def command(self, name: str, key: str, *arguments: object, durably: bool = False) -> Any:
        return await self.connection.command(name, self.key(key), *arguments, durably=durably)

    async def scan(self, key: str) -> AsyncIterator[dict[bytes, bytes]]:
        """A hash, in slices. A field may come twice."""
        cursor = None
        while cursor != 0:
            cursor, fields = await self.command("HSCAN", key, cursor or 0, "COUNT", 500)
            yield fields

    def _take_status(self, fields: dict[str, Any]) -> None:
        self.status = status = msgspec.convert(fields, PartitionStatus)
        for host, seconds in (status.back_offs or {}).items():
            self.back_offs[host] = time.monotonic() + seconds
        if status.duplicates:
            self.duplicates += status.duplicates
            self.dropped += map(as_bytes, status.dropped)
        for notice in status.notices:
            notice.log()
        waits = (each for each in (status.wake_in, status.revisit_in) if each is not None)
        self._due_at = time.monotonic() + min(waits, default=math.inf)


async def together(calls: Iterable[Awaitable[T]]) -> list[T]:
    """At once, since partitions may be on different servers. All have ended before one raises."""
    if len(pending := list(calls)) <= 1:
        return [await each for each in pending]
    results: list[Any] = await asyncio.gather(*pending, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results
