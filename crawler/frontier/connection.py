"""One Redis, reached without blocking: rides out outages and puts its failures in plain words."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgpack
import msgspec
from redis import exceptions
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from crawler.errors import CrawlError
from crawler.frontier.scripts import load_script

logger = logging.getLogger(__name__)
T = TypeVar("T")

_SCHEMES = ("redis", "rediss", "unix")
_PASSING = (
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.ReadOnlyError,
    exceptions.TryAgainError,
)
# scrapy-redis's parameters that suit its blocking client but not ours.
_NOT_FOR_US = {"redis_cls", "decode_responses", "encoding", "retry", "retry_on_timeout"}


class JobGone(CrawlError):
    def __init__(self) -> None:
        super().__init__(
            "The job is no longer in Redis: it was started afresh, or Redis lost its data. "
            "The crawl is not complete. Turn on `appendonly yes` to survive restarts."
        )


class RedisAway(CrawlError):
    pass


@dataclass(frozen=True)
class RedisAddress:
    url: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        """Where it is, with no password."""
        if not self.url:
            host, port = self.params.get("host", "localhost"), self.params.get("port", 6379)
            return str(self.params.get("unix_socket_path") or f"{host}:{port}")
        scheme, _, rest = self.url.partition("://")
        return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"

    __repr__ = __str__

    def client(self) -> Redis:
        params = {name: value for name, value in self.params.items() if name not in _NOT_FOR_US}
        params = {"socket_timeout": 10, "socket_connect_timeout": 5, "protocol": 2, **params}
        params["retry"] = Retry(NoBackoff(), 0)
        try:
            if not self.url:
                return Redis(**params)
            if urlsplit(self.url).scheme not in _SCHEMES:
                raise CrawlError("REDIS_URL must start with redis://, rediss:// or unix://.")
            params.pop("host", None), params.pop("port", None)
            client: Redis = Redis.from_url(self.url, **params)
            client.connection_pool.make_connection()  # type: ignore[no-untyped-call]
        except ValueError:
            # The message could quote a part of the password.
            raise CrawlError(
                "REDIS_URL is malformed. Write it as redis://[:PASSWORD@]HOST[:PORT][/DB], "
                "with special characters in the password percent-encoded."
            ) from None
        except TypeError as error:
            raise CrawlError(f"Bad option in REDIS_URL or REDIS_PARAMS: {error}") from None
        return client


class Connection:
    def __init__(self, address: RedisAddress, outage_seconds: float, quiet: bool = False) -> None:
        self.address = address
        self.redis = address.client()
        self.outage_seconds = outage_seconds
        self._is_quiet = quiet
        self._log_level = logging.DEBUG if quiet else logging.WARNING
        self._down_since: float | None = None

    @property
    def is_down(self) -> bool:
        return self._down_since is not None

    async def open(self) -> None:
        """Fail at once if Redis is not there or not fit; wait if it is loading its data."""
        while True:
            try:
                await self.redis.ping()
                break
            except exceptions.BusyLoadingError:
                await asyncio.sleep(0.05)
            except exceptions.RedisError as error:
                raise CrawlError(f"Cannot use Redis at {self.address}: {error}") from None
        version = str((await self.call(lambda: self.redis.info("server")))["redis_version"])
        if int(version.partition(".")[0]) < 7:
            raise CrawlError(f"Redis at {self.address} is version {version}; 7 or later is needed.")
        await self.check_eviction()

    async def check_eviction(self) -> None:
        memory = await self.call(lambda: self.redis.info("memory"))
        if (policy := memory.get("maxmemory_policy", "")).startswith("allkeys"):
            raise CrawlError(
                f"Redis at {self.address} has the eviction policy {policy}, which could drop "
                "the crawl's URLs. Set `maxmemory-policy noeviction`."
            )

    async def close(self) -> None:
        await self.redis.aclose()

    async def call(self, command: Callable[[], Awaitable[T]]) -> T:
        """Repeat `command` until Redis answers. It must be safe to repeat."""
        while True:
            try:
                result = await command()
            except exceptions.RedisError as error:
                self._judge(error)
                await asyncio.sleep(0.2)
            else:
                if (task := asyncio.current_task()) and task.cancelling():
                    raise asyncio.CancelledError  # On Python 3.11 the client can swallow it.
                if self._down_since is not None:
                    self._down_since = None
                    logger.log(self._log_level, "Redis is back.")
                return result

    async def run(self, name: str, keys: Sequence[str], **arguments: object) -> Any:
        """Run a script with named arguments, and return what it packed."""
        script = load_script(name)
        # Lua's MessagePack has one type for text and bytes.
        packed = msgpack.packb(
            arguments, use_bin_type=False, default=msgspec.structs.asdict, unicode_errors="replace"
        )

        async def evaluate() -> Any:
            send: Callable[..., Awaitable[Any]] = self.redis.execute_command
            try:
                return await send("EVALSHA", script.sha, len(keys), *keys, packed)
            except exceptions.NoScriptError:
                return await send("EVAL", script.source, len(keys), *keys, packed)

        return msgpack.unpackb(await self.call(evaluate), unicode_errors="surrogateescape")

    def _judge(self, error: exceptions.RedisError) -> None:
        """Return if the error may pass and there is time left to wait; else raise."""
        message = str(error)
        if message.startswith("NOJOB"):
            raise JobGone from None
        if isinstance(error, exceptions.OutOfMemoryError):
            raise CrawlError(
                f"Redis at {self.address} is out of memory. Nothing is lost: raise its "
                "`maxmemory` and run the same command again."
            ) from None
        passing = isinstance(error, _PASSING) or message.startswith("BUSY")
        if not passing or isinstance(error, exceptions.AuthenticationError):
            raise CrawlError(f"Redis at {self.address} refused a command: {message}") from None
        if self._down_since is None:
            self._down_since = time.monotonic()
            logger.log(
                self._log_level,
                "Redis is away (%s). Waiting up to %g s for it.",
                message.rstrip("."),
                self.outage_seconds,
            )
        if self._is_quiet and time.monotonic() - self._down_since >= self.outage_seconds:
            raise RedisAway(f"Redis at {self.address} does not answer.") from None
        if time.monotonic() - self._down_since >= self.outage_seconds:
            raise RedisAway(
                f"Redis at {self.address} has been away for {self.outage_seconds:g} s "
                f"(REDIS_OUTAGE_SECONDS): {message} Run the same command to resume."
            ) from None
