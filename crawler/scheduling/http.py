"""The download handler of `generic`: aiohttp, with no retries or decoding of its own."""

import contextlib
import ipaddress
import resource
import socket
import ssl
import time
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

from crawler.scheduling.failures import TlsError
from crawler.scheduling.resolver import Resolver
from crawler.scheduling.visit import current_visit

CONNECT_SECONDS = 10
# Short, or a broad crawl would keep thousands of idle sockets.
KEEP_ALIVE_SECONDS = 4
MAX_HEADER_BYTES = 64 * 1024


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
        _allow_many_sockets()
        self._max_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0,
                resolver=_Lookup(Resolver.of(crawler)),
                use_dns_cache=False,
                keepalive_timeout=KEEP_ALIVE_SECONDS,
                ssl=crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            response_class=_Answer,
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
        )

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
        await self._session.close()

    async def _download(self, request: Request) -> Response:
        headers = request.headers.to_tuple_list()
        proxy: dict[str, Any] = {"proxy": request.meta.get("proxy")}
        if proxy["proxy"] and request.url.startswith("https:"):
            # The proxy's password opens the tunnel; it must not go through it.
            proxy["proxy_headers"] = [h for h in headers if h[0] == "Proxy-Authorization"]
            headers = [h for h in headers if h[0] != "Proxy-Authorization"]
        started = time.monotonic()
        async with self._session.request(
            request.method,
            URL(request.url, encoded=True),
            headers=headers,
            data=request.body or None,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(
                total=request.meta.get("download_timeout"), sock_connect=CONNECT_SECONDS
            ),
            **proxy,
        ) as answer:
            request.meta["download_latency"] = time.monotonic() - started
            body = await self._read(answer, request.meta.get("download_maxsize", self._max_bytes))
        assert isinstance(answer, _Answer) and answer.version
        received = Headers(answer.raw_headers)
        return responsetypes.from_args(received, request.url, body=body)(
            request.url,
            status=answer.status,
            headers=received,
            body=body,
            ip_address=ipaddress.ip_address(answer.address) if answer.address else None,
            protocol=f"HTTP/{answer.version.major}.{answer.version.minor}",
        )

    @staticmethod
    async def _read(answer: aiohttp.ClientResponse, max_bytes: int) -> bytes:
        limit = max_bytes or float("inf")
        chunks: list[bytes] = []
        size = 0
        if (answer.content_length or 0) <= limit:
            while size <= limit:
                if not (chunk := await answer.content.readany()):
                    return b"".join(chunks)
                chunks.append(chunk)
                size += len(chunk)
        raise exceptions.DownloadCancelledError(f"The body is above {max_bytes} bytes.")


def _allow_many_sockets() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10_000 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
