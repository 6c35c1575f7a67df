"""The download handler of `generic`: aiohttp, with no retries or decoding of its own."""

import asyncio
import ipaddress
import socket
import ssl
import time
from functools import lru_cache, partial
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.connector import Connection
from scrapy import Request, exceptions
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response
from yarl import URL

from crawler.fetch.body_memory import BodyMemory
from crawler.fetch.failures import TlsError
from crawler.fetch.sloppy_http import TolerantProtocol
from crawler.frontier.messages import Result, Task
from crawler.processes import most_requests
from crawler.scheduling.link_spider import LinkSpider
from crawler.scheduling.resolver import Resolver
from crawler.scheduling.visit import current_visit, visit_of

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
        if visit := current_visit():
            visit.note_sent()
        try:
            return await super().start(connection)
        except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
            # aiohttp would send the request again at once, whatever the host's delay.
            raise exceptions.DownloadFailedError(str(error)) from error


class _Protocol(TolerantProtocol):
    """Stays open for another request only while the process has files to spare."""

    _open = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        _Protocol._open += 1
        super().connection_made(transport)
        if _Protocol._open > most_requests():
            self.force_close()

    def connection_lost(self, exc: BaseException | None) -> None:
        _Protocol._open -= 1
        super().connection_lost(exc)


class _Connector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # aiohttp has no public way to choose the protocol.
        self._factory: Any = partial(_Protocol, loop=asyncio.get_running_loop())


class _Lookup(AbstractResolver):
    def __init__(self, resolver: Resolver) -> None:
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
        self._resolver = Resolver.of(crawler)
        self._direct = self._new_session(self._guarded_socket)
        # A proxy is the user's own choice, wherever it is.
        self._proxied = self._new_session(None)

    def _new_session(
        self, socket_factory: aiohttp.SocketFactoryType | None
    ) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=_Connector(
                limit=0,
                resolver=_Lookup(self._resolver),
                socket_factory=socket_factory,
                use_dns_cache=False,
                keepalive_timeout=KEEP_ALIVE_SECONDS,
                ssl=self.crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            response_class=_Answer,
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
        started = time.monotonic()
        async with asyncio.timeout(request.meta.get("download_timeout")) as deadline:
            await self._check_host(url.raw_host or "", bool(proxy["proxy"]))
            async with (self._proxied if proxy["proxy"] else self._direct).request(
                request.method,
                url,
                headers=headers,
                data=request.body or None,
                allow_redirects=False,
                timeout=_CONNECT_TIMEOUT,
                **proxy,
            ) as answer:
                request.meta["download_latency"] = time.monotonic() - started
                body = await self._read_if_wanted(request, answer, deadline)
        assert isinstance(answer, _Answer) and answer.version
        response = Response(
            request.url,
            status=answer.status,
            headers=answer.raw_headers,
            body=body or b"",
            ip_address=_ip_address(answer.address) if answer.address else None,
            protocol=f"HTTP/{answer.version.major}.{answer.version.minor}",
        )
        if body is None:
            response.headers.pop("Content-Encoding", None)
        return response

    async def _read_if_wanted(
        self, request: Request, answer: aiohttp.ClientResponse, deadline: asyncio.Timeout
    ) -> bytes | None:
        spider, visit = self.crawler.spider, visit_of(request)
        is_fetch = visit and visit.lease.task is Task.FETCH and 200 <= answer.status < 300
        if visit and is_fetch and isinstance(spider, LinkSpider):
            content_type = answer.headers.getall("Content-Type", [""])[-1]
            if (max_bytes := spider.max_bytes(visit, content_type)) == 0:
                visit.end_as(Result.SKIPPED, "unwanted type")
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
