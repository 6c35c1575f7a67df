"""scrapy-redis's list of start URLs, read so that a worker's death loses none."""

from collections.abc import Sequence

from crawler.redis_io.connection import Connection
from crawler.redis_io.scripts import Script

BATCH = 200


class UnlistScript(Script[None], frozen=True):
    """Its key: the list."""

    file = "frontier/lua/unlist.lua"

    entries: Sequence[bytes]


class StartUrlList:
    def __init__(self, connection: Connection, key: str) -> None:
        self.key = key
        self._connection = connection

    async def peek(self) -> list[bytes]:
        """The oldest entries that LPUSH added, oldest first."""
        return list(reversed(await self._connection.command("LRANGE", self.key, -BATCH, -1)))

    async def remove(self, entries: Sequence[bytes]) -> None:
        """Call once they are in the frontier."""
        await self._connection.run(UnlistScript(entries), [self.key])
