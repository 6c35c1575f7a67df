"""The download handler of `generic`: aiohttp, with no retries or decoding of its own."""

import asyncio
import ipaddress
import logging
import re
import ssl
import time
from collections import deque
from functools import lru_cache
from typing import Any

import aiohttp
from scrapy import Request, exceptions
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from yarl import URL

from crawler.fetch.body_memory import BodyMemory
from crawler.fetch.dns import CachingResolver
from crawler.fetch.download_settings import bind_address_in, read_download_settings
from crawler.fetch.exchange import NEEDS_OPENING, UNWANTED, Aborted, Exchange, Opening
from crawler.fetch.failures import PartialContent, TlsError
from crawler.fetch.http_sessions import HttpAnswer, Sessions, StaleConnection
from crawler.fetch.proxies import usable_proxy
from crawler.frontier.not_done import Released
from crawler.web.content_coding import decoded_start

logger = logging.getLogger(__name__)

_CONNECT_TIMEOUT = aiohttp.ClientTimeout(sock_connect=10)
_OPENING_BYTES = 4096
_CONTENT_RANGE = re.compile(r"bytes[ =]*0-(\d{1,18})/(\d{1,18})")
_ip_address = lru_cache(1000)(ipaddress.ip_address)


class HttpHandler(BaseDownloadHandler):
    """A response that it returns has its whole body, or else a flag that says why not."""

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._settings = read_download_settings(crawler.settings)
        self._memory = BodyMemory()
        self._resolver = CachingResolver.of(crawler)
        self._sessions = Sessions(self._resolver, self._settings)
        self._forgiven: deque[str] = deque(maxlen=1000)

    async def download_request(self, request: Request) -> Response:
        try:
            return await self._download(request)
        except StaleConnection:
            self._forgive(request)
            raise
        except TimeoutError as error:
            raise exceptions.DownloadTimeoutError from error
        except aiohttp.ClientConnectorDNSError as error:
            raise exceptions.CannotResolveHostError(str(error)) from error
        except aiohttp.ClientConnectorCertificateError as error:
            problem = getattr(error.certificate_error, "verify_message", "bad certificate")
            raise TlsError(problem.partition(",")[0]) from error
        except (aiohttp.ClientSSLError, ssl.SSLError) as error:
            raise TlsError("handshake failed") from error
        except aiohttp.ClientError as error:
            if isinstance(getattr(error, "os_error", None), ConnectionRefusedError):
                raise exceptions.DownloadConnectionRefusedError(str(error)) from error
            raise exceptions.DownloadFailedError(type(error).__name__) from error

    async def close(self) -> None:
        await self._sessions.close()

    def _forgive(self, request: Request) -> None:
        """The server had only grown tired of waiting, so this was no try. Twice, it is the URL."""
        is_safe = request.method in ("GET", "HEAD")
        if is_safe and Exchange.of(request) and request.url not in self._forgiven:
            self._forgiven.append(request.url)
            raise Aborted(Released()) from None

    async def _download(self, request: Request) -> Response:
        url, meta = _as_typed(request.url), request.meta
        exchange, started = Exchange.of(request), time.monotonic()
        source = bind_address_in(meta.get("bindaddress"), "meta['bindaddress']")
        session = self._sessions.get(bool(meta.get("proxy")), source or self._settings.bind_address)
        async with asyncio.timeout(meta.get("download_timeout")) as deadline:
            await self._check_host(url.raw_host or "", bool(meta.get("proxy")))
            async with session.request(
                request.method,
                url,
                data=request.body or None,
                allow_redirects=False,
                timeout=_CONNECT_TIMEOUT,
                ssl=self._sessions.tls if url.scheme == "https" else True,
                trace_request_ctx=exchange,
                **_headers_and_proxy(request, url),
            ) as answer:
                assert isinstance(answer, HttpAnswer) and answer.version
                meta["download_latency"] = time.monotonic() - started
                if self._settings.logs_tls and answer.tls:
                    logger.debug("TLS to %s: %s", url.host, answer.tls.cipher())
                body, flags = await self._read_if_wanted(request, exchange, answer, deadline)
        if flags:
            meta["dont_cache"] = True  # Scrapy's cache would give it back as the whole page.
        # As pairs: a response copies its `Headers`, and those are slow to make.
        headers = answer.raw_headers
        if UNWANTED in flags:
            headers = tuple(pair for pair in headers if pair[0].lower() != b"content-encoding")
        by_name = {name.title(): value for name, value in headers}
        return responsetypes.from_args(by_name, request.url, body=body)(
            request.url,
            status=answer.status,
            headers=headers,
            body=body,
            flags=flags,
            ip_address=_ip_address(answer.address) if answer.address else None,
            protocol=f"HTTP/{answer.version.major}.{answer.version.minor}",
        )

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

    async def _read_if_wanted(
        self,
        request: Request,
        exchange: Exchange | None,
        answer: HttpAnswer,
        deadline: asyncio.Timeout,
    ) -> tuple[bytes, list[str]]:
        """The body, and the response's flags."""
        meta, start = request.meta, b""
        if exchange and exchange.body_limit and 200 <= answer.status < 300:
            asked = exchange.slot.lease, request, answer.headers.getall("Content-Type", [""])[-1]
            if (max_bytes := exchange.body_limit(*asked, None)) == NEEDS_OPENING:
                start, opening = await _read_opening(answer)
                max_bytes = exchange.body_limit(*asked, opening)
            if max_bytes == 0:
                return b"", [UNWANTED]
            if max_bytes:
                meta["download_maxsize"] = max_bytes  # For decompression too.
        with self._memory.lent_to(deadline):
            max_bytes = meta.get("download_maxsize", self._settings.max_bytes)
            body, loss = await self._read(answer, start, max_bytes, deadline)
        if answer.status == 206 and "Range" not in request.headers and not _is_whole(answer):
            loss = PartialContent()
        if loss and meta.get("download_fail_on_dataloss", self._settings.fails_on_data_loss):
            raise loss
        if 0 < meta.get("download_warnsize", self._settings.warn_bytes) < len(body):
            logger.warning("%s has %d bytes, above DOWNLOAD_WARNSIZE.", answer.url, len(body))
        return body, ["dataloss"] if loss else []

    async def _read(
        self, answer: HttpAnswer, start: bytes, max_bytes: int, deadline: asyncio.Timeout
    ) -> tuple[bytes, Exception | None]:
        """What has come, and the error if that is not all."""
        limit = max_bytes or float("inf")
        chunks, size = [start] if start else [], len(start)
        while max(size, answer.content_length or 0) <= limit:
            try:
                chunk = await answer.content.readany()
            except (aiohttp.ClientPayloadError, aiohttp.ClientOSError) as error:
                return b"".join(chunks), exceptions.ResponseDataLossError(str(error))
            if not chunk:
                is_cut = answer.protocol is not None and answer.protocol.was_cut
                return b"".join(chunks), exceptions.ResponseDataLossError(
                    "reset"
                ) if is_cut else None
            chunks.append(chunk)
            size += len(chunk)
            await self._memory.take(deadline, len(chunk))
        raise exceptions.DownloadCancelledError(f"The body is above {max_bytes} bytes.")


async def _read_opening(answer: HttpAnswer) -> tuple[bytes, Opening]:
    """With the bytes that it has taken from the body."""
    codings = answer.headers.getall("Content-Encoding", [])
    taken = start = b""
    # zstd gives nothing of a block, which may have 128 KiB, before it has it all.
    while len(start) < _OPENING_BYTES and len(taken) < 2**18:
        try:
            chunk = await answer.content.readexactly(max(len(taken), _OPENING_BYTES))
        except asyncio.IncompleteReadError as end:
            chunk = end.partial
        except (aiohttp.ClientPayloadError, aiohttp.ClientOSError) as error:
            raise exceptions.ResponseDataLossError(str(error)) from error
        if not chunk:
            break
        taken += chunk
        start = decoded_start(taken, codings)
    return taken, Opening(start, " ; ".join(answer.headers.getall("Content-Disposition", [])))


def _headers_and_proxy(request: Request, url: URL) -> dict[str, Any]:
    headers = request.headers.to_tuple_list()
    if not (proxy := request.meta.get("proxy")):
        return {"headers": headers}
    proxy = usable_proxy(proxy)
    for_proxy = Headers(request.meta.get("proxy_headers") or {}).to_tuple_list()
    if url.scheme != "https":
        return {"headers": headers + for_proxy, "proxy": proxy}
    # The proxy's password opens the tunnel; it must not go through it.
    for_proxy += [header for header in headers if header[0] == "Proxy-Authorization"]
    headers = [header for header in headers if header[0] != "Proxy-Authorization"]
    return {"headers": headers, "proxy": proxy, "proxy_headers": for_proxy}


def _is_whole(partial: HttpAnswer) -> bool:
    found = _CONTENT_RANGE.match(partial.headers.get("Content-Range", ""))
    return bool(found and int(found[1]) + 1 == int(found[2]))


def _as_typed(href: str) -> URL:
    url = URL(href, encoded=True)
    if href.endswith("?") and not url.raw_query_string:  # yarl would drop the empty query.
        return url.with_path(url.raw_path + "?", encoded=True)
    return url
