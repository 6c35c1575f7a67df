"""The download handler of `generic`: aiohttp, with no retries or decoding of its own."""

import asyncio
import ipaddress
import socket
import ssl
import time
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.connector import Connection
from scrapy import Request, exceptions
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from yarl import URL

from crawler.fetch.body_memory import BodyMemory
from crawler.fetch.connector import TolerantConnector
from crawler.fetch.dns import CachingResolver
from crawler.fetch.exchange import UNWANTED, Exchange
from crawler.fetch.failures import TlsError

_CONNECT_TIMEOUT = aiohttp.ClientTimeout(sock_connect=10)
# Short, or a broad crawl would keep thousands of idle sockets.
KEEP_ALIVE_SECONDS = 4
MAX_HEADER_BYTES, MAX_HEADERS = 64 * 1024, 1000
_ip_address = lru_cache(1000)(ipaddress.ip_address)


class _Answer(aiohttp.ClientResponse):
    address: str | None = None

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        """Runs as soon as the request has been written."""
        if connection.transport and (peer := connection.transport.get_extra_info("peername")):
            self.address = peer[0]
        try:
            return await super().start(connection)
        except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
            # aiohttp would send the request again at once, whatever the host's delay.
            raise exceptions.DownloadFailedError(str(error)) from error


async def _on_headers_sent(_: object, trace: SimpleNamespace, __: object) -> None:
    if exchange := trace.trace_request_ctx:
        exchange.note_sent()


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


class HttpHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._memory = BodyMemory()
        self._max_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._resolver = CachingResolver.of(crawler)
        self._direct = self._new_session(self._guarded_socket)
        # A proxy is the user's own choice, wherever it is.
        self._proxied = self._new_session(None)

    def _new_session(
        self, socket_factory: aiohttp.SocketFactoryType | None
    ) -> aiohttp.ClientSession:
        tracing = aiohttp.TraceConfig()
        tracing.on_request_headers_sent.append(_on_headers_sent)
        return aiohttp.ClientSession(
            connector=TolerantConnector(
                limit=0,
                resolver=_Lookup(self._resolver),
                socket_factory=socket_factory,
                use_dns_cache=False,
                keepalive_timeout=KEEP_ALIVE_SECONDS,
                ssl=self.crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            response_class=_Answer,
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

    async def _check_host(self, host: str, is_proxied: bool) -> None:
        """Gives a clear reason at once; and a proxy may pick any of the addresses."""
        try:
            addresses = await self._resolver.addresses(host)
        except OSError as error:
            if is_proxied:
                return
            raise exceptions.CannotResolveHostError(str(error)) from error
        guard = self._resolver.guard
        if guard and (is_proxied or not any(map(guard.admits, addresses))):
            for address in addresses:
                guard.check(address)

    async def download_request(self, request: Request) -> Response:
        try:
            return await self._download(request)
        except TimeoutError as error:
            raise exceptions.DownloadTimeoutError from error
        except aiohttp.ClientConnectorDNSError as error:
            raise exceptions.CannotResolveHostError(str(error)) from error
        except aiohttp.ClientConnectorCertificateError as error:
            problem = getattr(error.certificate_error, "verify_message", "bad certificate")
            raise TlsError(problem.partition(",")[0]) from error
        except (aiohttp.ClientSSLError, ssl.SSLError) as error:
            raise TlsError("handshake failed") from error
        except aiohttp.ClientPayloadError as error:
            raise exceptions.ResponseDataLossError(str(error)) from error
        except aiohttp.ClientError as error:
            if isinstance(getattr(error, "os_error", None), ConnectionRefusedError):
                raise exceptions.DownloadConnectionRefusedError(str(error)) from error
            raise exceptions.DownloadFailedError(type(error).__name__) from error

    async def close(self) -> None:
        await self._direct.close()
        await self._proxied.close()

    async def _download(self, request: Request) -> Response:
        url, headers = _as_typed(request.url), request.headers.to_tuple_list()
        proxy: dict[str, Any] = {"proxy": request.meta.get("proxy")}
        if proxy["proxy"] and url.scheme == "https":
            # The proxy's password opens the tunnel; it must not go through it.
            proxy["proxy_headers"] = [h for h in headers if h[0] == "Proxy-Authorization"]
            headers = [h for h in headers if h[0] != "Proxy-Authorization"]
        exchange, started = Exchange.of(request), time.monotonic()
        async with asyncio.timeout(request.meta.get("download_timeout")) as deadline:
            await self._check_host(url.raw_host or "", bool(proxy["proxy"]))
            async with (self._proxied if proxy["proxy"] else self._direct).request(
                request.method,
                url,
                headers=headers,
                data=request.body or None,
                allow_redirects=False,
                timeout=_CONNECT_TIMEOUT,
                trace_request_ctx=exchange,
                **proxy,
            ) as answer:
                request.meta["download_latency"] = time.monotonic() - started
                body = await self._read_if_wanted(request, exchange, answer, deadline)
        assert isinstance(answer, _Answer) and answer.version
        received = Headers(answer.raw_headers)
        if body is None:
            received.pop("Content-Encoding", None)
        return responsetypes.from_args(received, request.url, body=body)(
            request.url,
            status=answer.status,
            headers=received,
            body=body or b"",
            flags=[UNWANTED] if body is None else None,
            ip_address=_ip_address(answer.address) if answer.address else None,
            protocol=f"HTTP/{answer.version.major}.{answer.version.minor}",
        )

    async def _read_if_wanted(
        self,
        request: Request,
        exchange: Exchange | None,
        answer: aiohttp.ClientResponse,
        deadline: asyncio.Timeout,
    ) -> bytes | None:
        if exchange and exchange.body_limit and 200 <= answer.status < 300:
            content_type = answer.headers.getall("Content-Type", [""])[-1]
            if (max_bytes := exchange.body_limit(exchange.slot.lease, request, content_type)) == 0:
                return None
            if max_bytes:
                request.meta["download_maxsize"] = max_bytes  # For decompression too.
        limit = request.meta.get("download_maxsize", self._max_bytes)
        with self._memory.lent_to(deadline):
            return await self._read(answer, limit, deadline)

    async def _read(
        self, answer: aiohttp.ClientResponse, max_bytes: int, deadline: asyncio.Timeout
    ) -> bytes:
        limit = max_bytes or float("inf")
        chunks: list[bytes] = []
        size = 0
        if (answer.content_length or 0) <= limit:
            while size <= limit:
                if not (chunk := await answer.content.readany()):
                    return b"".join(chunks)
                chunks.append(chunk)
                size += len(chunk)
                await self._memory.take(deadline, len(chunk))
        raise exceptions.DownloadCancelledError(f"The body is above {max_bytes} bytes.")


def _as_typed(href: str) -> URL:
    url = URL(href, encoded=True)
    if href.endswith("?") and not url.raw_query_string:  # yarl would drop the empty query.
        return url.with_path(url.raw_path + "?", encoded=True)
    return url
