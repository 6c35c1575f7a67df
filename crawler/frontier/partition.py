"""One partition of a job, with the status that its last script reported."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Any

import msgspec

from crawler.frontier.connection import Connection
from crawler.frontier.keys import Keys
from crawler.frontier.messages import PartitionStatus


class Partition:
    status: PartitionStatus

    def __init__(self, connection: Connection, keys: Keys, number: int) -> None:
        self.connection = connection
        self.number = number
        self.key = partial(keys.of, number)
        self._declared = keys.declared(number)

    async def run(self, script: str, **arguments: object) -> Any:
        reply = await self.connection.run(script, self._declared, **arguments)
        self.status = msgspec.convert(reply["status"], PartitionStatus)
        return reply.get("result")

    async def command(self, name: str, key: str, *arguments: object) -> Any:
        send: Any = self.connection.redis.execute_command
        return await self.connection.call(partial(send, name, self.key(key), *arguments))

    async def scan(self, key: str) -> AsyncIterator[dict[bytes, bytes]]:
        """A hash, in slices. A field may come twice."""
        cursor = None
        while cursor != 0:
            cursor, fields = await self.command("HSCAN", key, cursor or 0, "COUNT", 500)
            yield fields
