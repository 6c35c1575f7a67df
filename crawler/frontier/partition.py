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

T = TypeVar("T")


class Partition:
    status: PartitionStatus

    def __init__(self, connection: Connection, keys: Keys, number: int) -> None:
        self.connection = connection
        self.number = number
        self.key = partial(keys.of, number)
        self._declared = keys.declared(number)
        self._due_at = 0.0

    async def run(self, script: str, durably: bool = False, **arguments: object) -> Any:
        reply = await self.connection.run(script, self._declared, durably, **arguments)
        self.status = status = msgspec.convert(reply["status"], PartitionStatus)
        waits = (each for each in (status.wake_in, status.revisit_in) if each is not None)
        self._due_at = time.monotonic() + min(waits, default=math.inf)
        return reply.get("result")

    async def ask(self, script: str, **arguments: object) -> Any:
        """For a script that reports no status."""
        return await self.connection.run(script, self._declared, False, **arguments)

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


async def together(calls: Iterable[Awaitable[T]]) -> list[T]:
    """At once, since partitions may be on different servers. All have ended before one raises."""
    if len(pending := list(calls)) <= 1:
        return [await each for each in pending]
    results: list[Any] = await asyncio.gather(*pending, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results
