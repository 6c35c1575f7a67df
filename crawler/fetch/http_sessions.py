"""aiohttp's sessions: where a connection may go, and from which address."""

import asyncio
import socket
import ssl
from functools import cached_property
from types import SimpleNamespace

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.connector import Connection
from scrapy import exceptions

from crawler.fetch.connector import TolerantConnector, TolerantProtocol
from crawler.fetch.dns import CachingResolver
from crawler.fetch.download_settings import DownloadSettings

MAX_HEADER_BYTES, MAX_HEADERS = 64 * 1024, 1000


class StaleConnection(exceptions.DownloadFailedError):
    """A connection that had been kept alive was closed before a byte of the answer came."""


class HttpAnswer(aiohttp.ClientResponse):
    address: str | None = None
    tls: ssl.SSLObject | None = None
    protocol: TolerantProtocol | None = None

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        """Runs as soon as the request has been written."""
        assert isinstance(connection.protocol, TolerantProtocol)
        self.protocol = connection.protocol
        if transport := connection.transport:
            self.address = (transport.get_extra_info("peername") or [None])[0]
            self.tls = transport.get_extra_info("ssl_object")
        try:
            return await super().start(connection)
        except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
            # aiohttp would send the request again at once, whatever the host's delay.
            kind = StaleConnection if self.protocol.was_stale else exceptions.DownloadFailedError
            raise kind(str(error)) from error


class Sessions:
    def __init__(self, resolver: CachingResolver, settings: DownloadSettings) -> None:
        self._resolver, self._settings = resolver, settings
        self._sessions: dict[tuple[bool, tuple[str, int] | None], aiohttp.ClientSession] = {}

    @cached_property
    def tls(self) -> ssl.SSLContext:
        self._settings.tls.load_default_certs()
        return self._settings.tls

    def get(self, is_proxied: bool, source: tuple[str, int] | None) -> aiohttp.ClientSession:
        """A request's `trace_request_ctx` is its `Exchange`, or None."""
        if (is_proxied, source) not in self._sessions:
            self._sessions[is_proxied, source] = self._new(is_proxied, source)
        return self._sessions[is_proxied, source]

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _new(self, is_proxied: bool, source: tuple[str, int] | None) -> aiohttp.ClientSession:
        tracing = aiohttp.TraceConfig()
        tracing.on_request_headers_sent.append(_before_writing)
        tracing.on_request_chunk_sent.append(_before_writing)
        return aiohttp.ClientSession(
            connector=TolerantConnector(
                limit=self._settings.max_connections,
                resolver=_Lookup(self._resolver),
                # A proxy is the user's own choice, wherever it is.
                socket_factory=None if is_proxied else self._guarded_socket,
                local_addr=source,
                use_dns_cache=False,
                keepalive_timeout=self._settings.keep_alive_seconds,
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            response_class=HttpAnswer,
            trace_configs=[tracing],
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
            max_headers=MAX_HEADERS,
        )

    def _guarded_socket(self, target: aiohttp.AddrInfoType) -> socket.socket:
        """The last step before connecting, so no later DNS answer can change the address."""
        family, kind, protocol, _, address = target
        if (guard := self._resolver.guard) and not guard.admits(str(address[0])):
            raise PermissionError("The address is not allowed.")  # aiohttp tries the next one.
        return socket.socket(family, kind, protocol)


async def _before_writing(_: object, trace: SimpleNamespace, __: object) -> None:
    """aiohttp says "sent" just before it writes, and the process may stand still in between."""
    if exchange := trace.trace_request_ctx:
        exchange.check_turn()
        asyncio.get_running_loop().call_soon(exchange.note_sent)


class _Lookup(AbstractResolver):
    def __init__(self, resolver: CachingResolver) -> None:
        self._resolver = resolver

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await self._resolver.addresses(host)
        ]

    async def close(self) -> None:
        pass
