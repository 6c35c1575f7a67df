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
from crawler.redis_io.address import Node, RedisAddress

# A primary that has been replaced on purpose goes on answering for some seconds.
SENTINEL_CHECK_SECONDS = 1
DISCOVERY_SECONDS = 2
_SILENCE = (exceptions.ConnectionError, exceptions.TimeoutError)


class Topology:
    """One server, or one endpoint that leads to whichever is the primary."""

    def __init__(self, address: RedisAddress) -> None:
        self.address = address
        self.moves = 0
        """How often keys have been found on another server than before."""
        self._clients: dict[Node | None, Redis] = {}
        self._is_doubted = False

    async def server_of(self, key: str | bytes) -> Redis:
        client = self._client(None)
        if self._is_doubted:
            # After a failover its name leads to the new primary, but open connections do not.
            self._is_doubted = False
            await client.connection_pool.disconnect(inuse_connections=False)
        return client

    async def primaries(self) -> Collection[Redis]:
        return [await self.server_of("")]

    def doubt(self) -> None:
        """Call after an error that a change of servers would explain."""
        self._is_doubted = True

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    def _client(self, node: Node | None) -> Redis:
        if node not in self._clients:
            self._clients[node] = self.address.client(node)
        return self._clients[node]


class ClusterTopology(Topology):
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
            if self._is_sure:
                return
            errors: list[exceptions.RedisError] = []
            for node in list(self._known):
                # In turn, so that a node that is dead or behind the news is not always believed.
                self._known = [*(each for each in self._known if each != node), node]
                try:
                    async with asyncio.timeout(DISCOVERY_SECONDS):
                        send: Any = self._client(node).execute_command
                        ranges = await send("CLUSTER", "SLOTS")
                except exceptions.AuthenticationError:
                    raise
                except (exceptions.ConnectionError, exceptions.TimeoutError, TimeoutError) as error:
                    errors.append(
                        exceptions.ConnectionError(str(error) or f"{node} does not answer.")
                    )
                except exceptions.ResponseError as error:
                    errors.insert(0, error)  # Last resort: a silent node may yet come back.
                else:
                    if ranges:  # A node that is new, or has been reset, knows of none.
                        self._take(ranges, node)
                        return
            if errors:
                raise errors[-1]
            self._take([], node)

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


class SentinelTopology(Topology):
    def __init__(self, address: RedisAddress) -> None:
        super().__init__(address)
        self._service = address.service
        self._sentinels = [address.sentinel_client(node) for node in address.nodes]
        self._primary: Node | None = None
        self._check_at = 0.0

    async def server_of(self, key: str | bytes) -> Redis:
        if not self._primary or time.monotonic() > self._check_at:
            self._check_at = time.monotonic() + SENTINEL_CHECK_SECONDS
            had_primary = self._primary is not None
            try:
                await self._discover()
            except exceptions.ConnectionError:
                # While no Sentinel answers, none can have changed the primary either.
                if not had_primary:
                    raise
        return self._client(self._primary)

    def doubt(self) -> None:
        self._check_at, self._is_doubted = 0, True

    async def close(self) -> None:
        await super().close()
        for sentinel in self._sentinels:
            await sentinel.aclose()

    async def _discover(self) -> None:
        """A Sentinel may be behind the news, so a new or doubted primary must own to being one."""
        trusted = None if self._is_doubted else self._primary
        self._is_doubted = False
        disowned: list[Node] = []
        silence, refusal = None, None
        for sentinel in list(self._sentinels):
            try:
                named = await self._primary_named_by(sentinel)
            except _SILENCE as error:
                silence = str(error)
            except exceptions.ResponseError as error:
                refusal = refusal or f"{self.address} is not a Sentinel, or refuses us: {error}"
            else:
                if not named:
                    refusal = f"The Sentinels of {self.address} know no such service."
                elif named not in disowned:
                    if named == trusted or await self._is_primary(named):
                        return self._move_to(named)
                    disowned.append(named)
            self._sentinels.sort(key=lambda each: each is sentinel)
        if disowned:  # The commands that follow will say what is wrong with it.
            return self._move_to(disowned[0])
        if silence:
            raise exceptions.ConnectionError(" ".join(filter(None, [refusal, silence])))
        raise CrawlError(refusal)

    async def _primary_named_by(self, sentinel: Any) -> Node | None:
        try:
            ask = ("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self._service)
            found = await sentinel.execute_command(*ask)
        except exceptions.AuthenticationError:
            raise CrawlError(
                f"A Sentinel of {self.address} refuses us. Give its own password as "
                "?sentinel_password=, and any user as &sentinel_username=."
            ) from None
        return Node(found[0].decode(), int(found[1])) if found else None

    async def _is_primary(self, node: Node) -> bool:
        with contextlib.suppress(exceptions.RedisError, TimeoutError):
            async with asyncio.timeout(DISCOVERY_SECONDS):
                return bool((await self._client(node).info("replication"))["role"] == "master")
        return False

    def _move_to(self, primary: Node) -> None:
        self.moves += self._primary not in (None, primary)
        self._primary = primary


def topology_of(address: RedisAddress) -> Topology:
    kinds = {None: Topology, "cluster": ClusterTopology, "sentinel": SentinelTopology}
    return kinds[address.kind](address)


@lru_cache(maxsize=4096)
def slot_of(key: str | bytes) -> int:
    return int(key_slot(key.encode() if isinstance(key, str) else key))
