"""A Redis, reached without blocking: rides out outages and puts its failures in plain words."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from redis import exceptions
from redis.asyncio import Redis

from crawler.errors import CrawlError, raise_if_cancelled
from crawler.redis_io import lua_modules
from crawler.redis_io.address import OLDEST_VERSION, RedisAddress
from crawler.redis_io.scripts import Script, unpack_reply
from crawler.redis_io.topology import topology_of

logger = logging.getLogger(__name__)
T = TypeVar("T")

RETRY_SECONDS = 0.1
# An outage that is shorter than this, such as a slot's move, is not worth a word.
QUIET_SECONDS = 0.5
REPLICA_WAIT_MILLISECONDS = 1000
REWRITE_SECONDS = 600
_PASSING = (
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.ReadOnlyError,
    exceptions.TryAgainError,
    exceptions.ClusterDownError,
    exceptions.AskError,  # We wait for a slot's move to end: see `Keys.declared`.
)


class JobGone(CrawlError):
    def __init__(self) -> None:
        super().__init__(
            "The job is no longer in Redis: it was started afresh, or Redis lost its data. "
            "The crawl is not complete. Turn on `appendonly yes` to survive restarts."
        )


class RedisAway(CrawlError):
    pass


class CommandRefused(CrawlError):
    pass


class Connection:
    """Sends commands and scripts to whichever server has their key.

    An outage or a failover is waited out for `outage_seconds`, and then raises RedisAway. So
    whatever is sent may be sent again, and must be safe to repeat.
    """

    def __init__(self, address: RedisAddress, outage_seconds: float, quiet: bool = False) -> None:
        self.address = address
        self.outage_seconds = outage_seconds
        self._topology = topology_of(address)
        self._is_quiet = quiet
        self._retries = self._waiting = 0
        self._has_warned = False
        # Each goes whole the first time. To learn that Redis lacks it would take a round trip.
        self._scripts_sent: set[str] = set()
        self._replicas: dict[Redis, tuple[float, int]] = {}

    @property
    def is_down(self) -> bool:
        return self._waiting > 0

    @property
    def epoch(self) -> int:
        """While this stays the same, no failover has undone a write of ours."""
        return self._retries + self._topology.moves

    async def open(self) -> None:
        """Fail at once if Redis is not there or not fit; wait if it is loading its data."""
        while True:
            try:
                # Of several servers, one may be failing over just now.
                await self._topology.primaries()
                ask = partial(self._infos, "server")
                infos = await (self._call(ask) if self.address.kind else ask())
                break
            except exceptions.BusyLoadingError:
                await asyncio.sleep(0.05)
            except exceptions.RedisError as error:
                raise CrawlError(f"Cannot use Redis at {self.address}: {error}") from None
        if not infos:
            raise CrawlError(f"The Cluster at {self.address} has given its slots to no node.")
        for info in infos:
            version, mode = str(info["redis_version"]), info.get("redis_mode")
            mode = info.get("server_mode", mode)
            if int(version.partition(".")[0]) < OLDEST_VERSION:
                raise CrawlError(
                    f"Redis at {self.address} is version {version}; "
                    f"{OLDEST_VERSION} or later is needed."
                )
            if mode in ("cluster", "sentinel") and mode != self.address.kind:
                raise CrawlError(f"Redis at {self.address} is a {mode}: use redis+{mode}://.")
        await self.check_eviction()

    async def check_eviction(self) -> None:
        for memory in await self._call(partial(self._infos, "memory")):
            if (policy := memory.get("maxmemory_policy", "")).startswith("allkeys"):
                raise CrawlError(
                    f"Redis at {self.address} has the eviction policy {policy}, which could drop "
                    "the crawl's URLs. Set `maxmemory-policy noeviction`."
                )

    async def close(self) -> None:
        await self._topology.close()

    async def command(
        self, name: str, key: str | bytes, *arguments: object, durably: bool = False
    ) -> Any:
        """With `durably`, it returns once the server's replicas have all that it has written."""
        return await self._call(partial(self._send, key, (name, key, *arguments), durably))

    async def run(self, script: Script[T], keys: Sequence[str], durably: bool = False) -> T:
        return script.decode(await self.evaluate(script, keys, durably))

    async def evaluate(self, script: Script[Any], keys: Sequence[str], durably: bool) -> Any:
        """Run a script, and return its reply as plain data."""
        linked = lua_modules.load(script.file)
        rest = (len(keys), *keys, script.pack())

        async def send() -> Any:
            if linked.sha in self._scripts_sent:
                with contextlib.suppress(exceptions.NoScriptError):
                    return await self._send(keys[0], ("EVALSHA", linked.sha, *rest), durably)
            self._scripts_sent.add(linked.sha)
            return await self._send(keys[0], ("EVAL", linked.source, *rest), durably)

        try:
            return unpack_reply(await self._call(send))
        except CommandRefused as error:
            raise CommandRefused(linked.locate(str(error))) from None

    async def scan(self, pattern: str) -> AsyncIterator[list[bytes]]:
        """The keys that match, in slices. One that moves meanwhile may be missed."""
        for server in await self._call(self._topology.primaries):
            cursor = None
            while cursor != 0:
                ask = partial(self._ask, server.scan, cursor or 0, pattern, 2000)
                found: Any = await self._call(ask)
                cursor = found[0]
                yield found[1]

    async def erase_deleted(self) -> None:
        """A private Redis's append-only file holds all that was ever written, such as cookies."""
        if not self.address.is_private:
            return
        server = await self._topology.server_of("")
        try:
            async with asyncio.timeout(REWRITE_SECONDS):
                await self._wait_for_rewrite()  # One that is under way has the keys still.
                with contextlib.suppress(CommandRefused):  # Another may have begun just now.
                    await self._call(partial(self._ask, server.bgrewriteaof))
                if await self._wait_for_rewrite():
                    return
        except TimeoutError:
            pass
        raise CrawlError(
            "The private Redis could not rewrite its files, so they still hold what was deleted. "
            "See redis.log in CRAWL_DIR/.redis."
        )

    async def _wait_for_rewrite(self) -> bool:
        """Returns whether the last one succeeded."""
        while True:
            (info,) = await self._call(partial(self._infos, "persistence"))
            if not (info["aof_rewrite_in_progress"] or info["aof_rewrite_scheduled"]):
                return bool(info["aof_last_bgrewrite_status"] == "ok")
            await asyncio.sleep(0.02)

    async def _infos(self, section: str) -> list[dict[str, Any]]:
        return [await self._ask(each.info, section) for each in await self._topology.primaries()]

    async def _ask(self, method: Callable[..., Any], *arguments: object) -> Any:
        """Calls a method of a client, which has no time limit of its own."""
        try:
            async with asyncio.timeout(self.address.answer_seconds):
                return await method(*arguments)
        except TimeoutError:
            raise exceptions.TimeoutError("It has not answered in time.") from None

    async def _send(self, key: str | bytes, command: Sequence[object], durably: bool) -> Any:
        server: Any = await self._topology.server_of(key)
        if not (durably and (replicas := await self._replicas_of(server))):
            return await self._ask(server.execute_command, *command)
        pipeline = server.pipeline(transaction=False).execute_command(*command)
        # WAIT covers its connection's last write, and a repeat may have had nothing to write.
        pipeline.set(f"crawlrank:{{{_tag_of(key)}}}:synced", "", px=1).wait(
            replicas, REPLICA_WAIT_MILLISECONDS
        )
        result, _, reached = replies = await self._ask(
            partial(pipeline.execute, raise_on_error=False)
        )
        for reply in replies:
            if isinstance(reply, Exception):
                raise reply
        if reached < replicas:
            self._replicas.pop(server, None)
            raise exceptions.TryAgainError("A replica is behind.")
        return result

    async def _replicas_of(self, server: Redis) -> int:
        """All count, since any may be the one that takes over."""
        counted_at, count = self._replicas.get(server, (0, 0))
        if time.monotonic() - counted_at > 1:
            lines = (await self._ask(server.info, "replication")).values()
            count = sum(isinstance(each, dict) and each.get("state") == "online" for each in lines)
            self._replicas[server] = time.monotonic(), count
        return count

    async def _call(self, command: Callable[[], Awaitable[T]]) -> T:
        """Repeat `command` until Redis answers."""
        failed_at = None
        while True:
            try:
                result = await command()
            except exceptions.RedisError as error:
                self._topology.doubt()
                self._retries += 1
                if failed_at is None and isinstance(error, exceptions.MovedError):
                    failed_at = time.monotonic()
                    continue
                failed_at = failed_at or time.monotonic()
                self._judge(error, time.monotonic() - failed_at)
                self._waiting += 1
                try:
                    await asyncio.sleep(RETRY_SECONDS)
                finally:
                    self._waiting -= 1
            else:
                raise_if_cancelled()  # On Python 3.11 the client can swallow it.
                if failed_at and self._has_warned and not self._waiting:
                    self._has_warned = False
                    logger.warning("Redis is back.")
                return result

    def _judge(self, error: exceptions.RedisError, seconds: float) -> None:
        """Return if the error may pass and there is time left to wait; else raise."""
        message = str(error)
        if message.startswith("NOJOB"):
            raise JobGone from None
        if isinstance(error, exceptions.OutOfMemoryError):
            raise CrawlError(
                f"Redis at {self.address} is out of memory. Nothing is lost: raise its "
                "`maxmemory` and run the same command again."
            ) from None
        passing = isinstance(error, _PASSING)
        passing |= message.startswith(("BUSY", "NOREPLICAS", "UNBLOCKED"))
        if not passing or isinstance(error, exceptions.AuthenticationError):
            raise CommandRefused(f"Redis at {self.address} refused a command: {message}") from None
        if seconds >= self.outage_seconds and self._is_quiet:
            raise RedisAway(f"Redis at {self.address} does not answer.") from None
        if seconds >= self.outage_seconds:
            raise RedisAway(
                f"Redis at {self.address} has been away for {self.outage_seconds:g} s "
                f"(REDIS_OUTAGE_SECONDS): {message} Run the same command to resume."
            ) from None
        if seconds >= QUIET_SECONDS and not (self._has_warned or self._is_quiet):
            self._has_warned = True
            text = "Redis is away (%s). Waiting up to %g s for it."
            logger.warning(text, message.rstrip("."), self.outage_seconds)


def _tag_of(key: str | bytes) -> str:
    text = key.decode() if isinstance(key, bytes) else key
    return text.partition("{")[2].partition("}")[0] or text
