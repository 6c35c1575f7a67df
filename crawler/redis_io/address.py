"""Where a Redis is: one server, the nodes of a Cluster, or the Sentinels that know its primary."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from crawler.errors import CrawlError

OLDEST_VERSION = 7
ANSWER_SECONDS = 10

_SCHEME = re.compile(r"unix|rediss?(?:\+(cluster|sentinel))?")
_FORMS = {
    None: "redis://[[USER]:PASSWORD@]HOST[:PORT][/DB]",
    "cluster": "redis+cluster://[[USER]:PASSWORD@]HOST[:PORT][,HOST:PORT...]",
    "sentinel": "redis+sentinel://[[USER]:PASSWORD@]HOST[:PORT][,HOST:PORT...]/SERVICE[/DB]",
}
_DEFAULTS = {
    "socket_connect_timeout": 5,
    "protocol": 2,
    "max_connections": 1 << 16,
}
# scrapy-redis's parameters that suit its blocking client but not ours.
_NOT_FOR_US = {"redis_cls", "decode_responses", "encoding", "retry", "retry_on_timeout"}


class Node(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class RedisAddress:
    url: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    is_private: bool = False
    """Whether the server is ours, files and all."""

    def __str__(self) -> str:
        """Where it is, with no password."""
        if not self.url:
            host, port = self.params.get("host", "localhost"), self.params.get("port", 6379)
            return str(self.params.get("unix_socket_path") or f"{host}:{port}")
        scheme, _, rest = self.url.partition("://")
        rest = re.sub(r"\?\w+=.*", "", rest)
        return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"

    __repr__ = __str__

    @property
    def kind(self) -> str | None:
        """`cluster`, `sentinel`, or None for one server."""
        if not (scheme := _SCHEME.fullmatch((self.url or "redis").partition("://")[0])):
            raise CrawlError(
                "REDIS_URL must start with redis://, redis+cluster://, redis+sentinel:// or "
                "unix://; for TLS, with rediss in place of redis."
            )
        return scheme[1]

    @property
    def nodes(self) -> list[Node]:
        """Those that the URL names."""
        with self._reading():
            places = self._netloc.rpartition("@")[2].split(",")
            default = 26379 if self.kind == "sentinel" else 6379
            parts = [urlsplit(f"//{place.strip()}") for place in places]
            if not all(each.hostname for each in parts):
                raise ValueError
            return [Node(each.hostname or "", each.port or default) for each in parts]

    @property
    def service(self) -> str:
        with self._reading():
            if not (service := self._path[0]):
                raise ValueError
            return unquote(service)

    @cached_property
    def answer_seconds(self) -> float | None:
        """How long a server may take to answer: the client's `socket_timeout`."""
        with self._reading():
            given = {**self.params, **self._query}.get("socket_timeout", ANSWER_SECONDS)
            return float(given) if given else None

    def client(self, node: Node | None = None) -> Redis:
        """For the one server, or for a primary. Its caller must limit the wait for an answer.

        With a limit of its own, the client would put each write off until the event loop's next
        turn. In a busy worker, that takes as long as a round trip.
        """
        patient = {"socket_timeout": None}
        with self._reading():
            if not node:
                return self._client(self.url, patient)
            db = self._path[-1] if len(self._path) > (self.kind == "sentinel") else ""
            if not re.fullmatch("0?" if self.kind == "cluster" else r"\d*", db):
                raise ValueError
            account, at, _ = self._netloc.rpartition("@")
            return self._client(self._url_of(f"{account}{at}{node}/{db}"), patient)

    def sentinel_client(self, node: Node) -> Redis:
        with self._reading():
            own = {name: self._query.get(f"sentinel_{name}") for name in ("username", "password")}
            waits = {"socket_timeout": 1, "socket_connect_timeout": 1}
            return self._client(self._url_of(str(node)), own | waits | {"db": 0})

    def _client(self, url: str | None, overrides: Mapping[str, Any]) -> Redis:
        params = {name: value for name, value in self.params.items() if name not in _NOT_FOR_US}
        params = {**_DEFAULTS, **params, **overrides, "retry": Retry(NoBackoff(), 0)}
        if not url:
            return Redis(**params)
        params.pop("host", None), params.pop("port", None)
        client: Redis = Redis.from_url(url, **params)
        client.connection_pool.make_connection()  # type: ignore[no-untyped-call]
        return client

    def _url_of(self, place: str) -> str:
        options = {k: v for k, v in self._query.items() if not k.startswith("sentinel_")}
        return f"{(self.url or '').partition('+')[0]}://{place}?{urlencode(options)}"

    @property
    def _rest(self) -> str:
        return (self.url or "").partition("://")[2]

    @property
    def _netloc(self) -> str:
        return re.split("[/?]", self._rest)[0]

    @property
    def _path(self) -> list[str]:
        return self._rest[len(self._netloc) :].partition("?")[0].strip("/").split("/")

    @property
    def _query(self) -> dict[str, str]:
        return dict(parse_qsl(self._rest.partition("?")[2]))

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        form = _FORMS[self.kind]
        try:
            yield
        except ValueError:
            # The message could quote a part of the password.
            raise CrawlError(
                f"REDIS_URL is malformed. Write it as {form}, with special characters in the "
                "password percent-encoded."
            ) from None
        except TypeError as error:
            raise CrawlError(f"Bad option in REDIS_URL or REDIS_PARAMS: {error}") from None
