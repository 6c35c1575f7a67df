"""scrapy-redis's list of start URLs, read so that a worker's death loses none."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from crawler.frontier.connection import Connection

BATCH = 200


class StartUrlList:
    def __init__(self, connection: Connection, key: str) -> None:
        self.key = key
        self._connection = connection

    async def peek(self) -> list[bytes]:
        """The oldest entries that LPUSH added, oldest first."""
        read = partial(self._connection.redis.lrange, self.key, -BATCH, -1)
        entries: Any = await self._connection.call(read)
        return list(reversed(entries))

    async def remove(self, entries: Sequence[bytes]) -> None:
        """Call once they are in the frontier."""

        async def remove_all() -> None:
            pipeline: Any = self._connection.redis.pipeline(transaction=False)
            for entry in entries:
                pipeline.lrem(self.key, -1, entry)
            await pipeline.execute()

        await self._connection.call(remove_all)
