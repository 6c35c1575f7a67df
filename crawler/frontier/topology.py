"""Which server has a key.

redis-py's own Cluster and Sentinel clients hide that, and retry by themselves. But WAIT must follow
a write on its connection, and the frontier must know when a failover may have undone some.
"""

import asyncio
import contextlib
import time
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from redis import exceptions
from redis.asyncio import Redis
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from crawler.errors import CrawlError
from crawler.frontier.address import Node, RedisAddress

# A primary that has been replaced on purpose goes on answering for some seconds.
SENTINEL_CHECK_SECONDS = 1
DISCOVERY_SECONDS = 2


class Topology:
    """One server."""

    def __init__(self, address: RedisAddress) -> None:
        self.address = address
        self.moves = 0
        """How often keys have been found on another server than before."""
        self._clients: dict[Node | None, Redis] = {}

    async def server_of(self, key: str | bytes) -> Redis:
        return self._client(None)

    async def primaries(self) -> Collection[Redis]:
        return [await self.server_of("")]

    def doubt(self) -> None:
        """Call after an error that a change of servers would explain."""

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    def _client(self, node: Node | None) -> Redis:
        if node not in self._clients:
            self._clients[node] = self.address.client(node)
        return self._clients[node]


class Cluster(Topology):
    def __init__(self, address: RedisAddress) -> None:
        super().__init__(address)
        self._known = address.nodes
        self._owners: list[Node | None] = []
        self._is_sure = False
        self._asking = asyncio.Lock()

    async def server_of(self, key: str | bytes) -> Redis:
        if not self._is_sure:
            await self._discover()
        if not (owner := self._owners[slot_of(key)]):
            raise exceptions.TryAgainError("No node serves the slot.")
        return self._client(owner)

    async def primaries(self) -> Collection[Redis]:
        await self._discover()
        return [self._client(node) for node in dict.fromkeys(self._owners) if node]

    def doubt(self) -> None:
        self._is_sure = False

    async def _discover(self) -> None:
        async with self._asking:
            for node in [] if self._is_sure else list(self._known):
                # In turn, so that a node that is dead or behind the news is not always believed.
                self._known = [*(each for each in self._known if each != node), node]
                try:
                    async with asyncio.timeout(DISCOVERY_SECONDS):
                        send: Any = self._client(node).execute_command
                        self._take(await send("CLUSTER", "SLOTS"), node)
                    return
                except exceptions.AuthenticationError:
                    raise
                except (exceptions.ConnectionError, exceptions.TimeoutError, TimeoutError) as error:
                    problem = str(error) or f"{node} does not answer."
            if not self._is_sure:
                raise exceptions.ConnectionError(problem)

    def _take(self, ranges: list[Any], teller: Node) -> None:
        owners: list[Node | None] = [None] * REDIS_CLUSTER_HASH_SLOTS
        for first, last, *servers in ranges:
            nodes = [
                Node((host or b"").decode() or teller.host, port) for host, port, *_ in servers
            ]
            owners[first : last + 1] = [nodes[0]] * (last + 1 - first)
            self._known = list(dict.fromkeys([*self._known, *nodes]))
        self.moves += bool(self._owners) and owners != self._owners
        self._owners, self._is_sure = owners, True


class Sentinels(Topology):
    def __init__(self, address: RedisAddress) -> None:
        super().__init__(address)
        self._service = address.service
        self._sentinels = [address.sentinel_client(node) for node in address.nodes]
        self._primary: Node | None = None
        self._check_at = 0.0

    async def server_of(self, key: str | bytes) -> Redis:
        if not self._primary or time.monotonic() > self._check_at:
            self._check_at = time.monotonic() + SENTINEL_CHECK_SECONDS
            # While no Sentinel answers, none can have changed the primary either.
            with contextlib.suppress(*[exceptions.ConnectionError] * bool(self._primary)):
                await self._discover()
        return self._client(self._primary)

    def doubt(self) -> None:
        self._check_at = 0

    async def close(self) -> None:
        await super().close()
        for sentinel in self._sentinels:
            await sentinel.aclose()

    async def _discover(self) -> None:
        for sentinel in list(self._sentinels):
            try:
                send: Any = sentinel.execute_command
                found = await send("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self._service)
            except exceptions.AuthenticationError:
                raise CrawlError(
                    f"A Sentinel of {self.address} refuses us. Give its own password as "
                    "?sentinel_password=, and any user as &sentinel_username=."
                ) from None
            except (exceptions.ConnectionError, exceptions.TimeoutError) as error:
                problem = str(error)
                self._sentinels.sort(key=lambda each: each is sentinel)
                continue
            if not found:
                raise CrawlError(f"The Sentinels of {self.address} know no such service.")
            primary = Node(found[0].decode(), int(found[1]))
            self.moves += self._primary not in (None, primary)
            self._primary = primary
            return
        raise exceptions.ConnectionError(problem)


def topology_of(address: RedisAddress) -> Topology:
    return {None: Topology, "cluster": Cluster, "sentinel": Sentinels}[address.kind](address)


@lru_cache(maxsize=4096)
def slot_of(key: str | bytes) -> int:
    return int(key_slot(key.encode() if isinstance(key, str) else key))
