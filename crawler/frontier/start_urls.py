"""scrapy-redis's list or set of start URLs, read so that a worker's death loses none."""

from collections.abc import Sequence

from crawler.redis_io.connection import Connection
from crawler.redis_io.scripts import Script

BATCH = 200


class UnlistScript(Script[None], frozen=True):
    """Its key: the start URLs'."""

    file = "frontier/lua/unlist.lua"

    entries: Sequence[bytes]


class StartUrlList:
    def __init__(self, connection: Connection, key: str) -> None:
        self.key = key
        self._connection = connection

    async def peek(self) -> list[bytes]:
        """The oldest that LPUSH has added, any of SADD's, or ZADD's with the highest scores."""
        command = self._connection.command
        match await command("TYPE", self.key):
            case b"none":
                return []
            case b"set":
                return list(await command("SRANDMEMBER", self.key, BATCH))
            case b"zset":
                return list(await command("ZRANGE", self.key, 0, BATCH - 1, "REV"))
        return list(reversed(await command("LRANGE", self.key, -BATCH, -1)))

    async def remove(self, entries: Sequence[bytes]) -> None:
        """Call once they are in the frontier."""
        await self._connection.run(UnlistScript(entries), [self.key])
