"""One leased request and its answer, as they were on the wire: before any retry or decoding."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary, WeakSet

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response

from crawler.fetch.documents import header_pairs
from crawler.fetch.download_slots import KEEPS_DELAY_KEY, SLOT_KEY, unthrottle
from crawler.fetch.slot import HostSlot
from crawler.frontier.messages import FetchStatus, Lease
from crawler.frontier.not_done import NotDone, Released
from crawler.store.warc import Capture, timestamp
from crawler.web.addresses import AddressRefused
from crawler.web.dates import epoch_of


class Opening(NamedTuple):
    """What tells a body's type where its Content-Type does not."""

    start: bytes
    """Its first bytes, decoded."""
    disposition: str


BodyLimit = Callable[[Lease, Request, str, Opening | None], int | None]
"""The largest body of a content type that is wanted: None for the usual, 0 for none."""
NEEDS_OPENING = -1
"""The limit that asks to be shown the `Opening`."""
UNWANTED = "unwanted_type"
"""The flag of a response whose body was not read."""
# A server that asks us to slow down has not refused the page.
TRIES_WHEN_THROTTLED = 5
# Scrapy's flags for a body that is not whole, and WARC's words for them.
_CUTS = {"dataloss": "disconnect", "download_stopped": "unspecified"}

_exchanges: "WeakKeyDictionary[Request, Exchange]" = WeakKeyDictionary()


class Sent(NamedTuple):
    """What the middlewares may have put on a request."""

    headers: list[tuple[bytes, bytes]]
    proxy: object


class Aborted(IgnoreRequest):
    """How a downloader middleware of ours ends a lease."""

    def __init__(self, ending: NotDone) -> None:
        super().__init__(ending.reason)
        self.ending = ending


class Exchange:
    """Filled in by `ExchangeMiddleware` alone, and read by the `Fetcher` that has made it."""

    def __init__(
        self,
        request: Request,
        slot: HostSlot,
        body_limit: BodyLimit | None = None,
        opens_gate: bool = False,
        leaves_at_start: bool = False,
    ) -> None:
        self.slot, self.body_limit = slot, body_limit
        self.has_started = False
        """Whether the request has passed the middlewares."""
        self.sent: Sent | None = None
        """What it had at that time, if it is a spider's own."""
        self.capture: Capture | None = None
        self.status: FetchStatus | None = None
        self.error: Exception | None = None
        """What the download itself has raised."""
        self.leaves_at_start = leaves_at_start
        """Whether it counts as sent once it has passed the middlewares."""
        self.download_slot = request.meta.get(SLOT_KEY)
        self.own_meta: dict[str, Any] | None = None
        """What its `meta` said of its slot, while that is replaced."""
        self._opens_gate = opens_gate
        _exchanges[request] = self

    @staticmethod
    def of(request: Request) -> "Exchange | None":
        """None for a download under no lease of its own, such as a media pipeline's."""
        return _exchanges.get(request)

    def check_turn(self) -> None:
        """Raises if the lease may have run out, and the host have gone to another worker."""
        if time.monotonic() > self.slot.start_by:
            raise Aborted(Released())

    def note_sent(self) -> None:
        self.slot.note_sent()
        if self._opens_gate:
            self.slot.open_gate()


class ExchangeMiddleware:
    """The downloader middleware that is next to the downloader."""

    def __init__(self, crawler: Crawler) -> None:
        self._throttled_tries = max(crawler.settings.getint("RETRY_TIMES"), TRIES_WHEN_THROTTLED)
        self._other_downloads: WeakSet[asyncio.Task[Any]] = WeakSet()
        self._is_stopped = False
        self._tells_sizes = crawler.settings.getbool("AUTOTHROTTLE_DEBUG")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def stop_other_downloads(self) -> None:
        """The engine would wait for them before it closes."""
        self._is_stopped = True
        for task in self._other_downloads:
            task.cancel()

    def process_request(self, request: Request) -> None:
        if self._is_stopped:
            raise Aborted(Released())
        if not (exchange := Exchange.of(request)):
            if task := asyncio.current_task():
                self._other_downloads.add(task)
            return
        exchange.check_turn()
        exchange.has_started = True
        exchange.slot.note_start()
        if exchange.slot.lease.payload is not None:
            exchange.sent = Sent(header_pairs(request.headers), request.meta.get("proxy"))
            # A slot that a middleware has chosen is unknown to the frontier, and left to Scrapy.
            if request.meta.get(SLOT_KEY) == exchange.download_slot:
                exchange.own_meta = unthrottle(request.meta, exchange.slot.lease.host)
        if exchange.leaves_at_start:
            exchange.note_sent()

    def process_response(self, request: Request, response: Response) -> Response:
        if not (exchange := Exchange.of(request)) or exchange.status or exchange.error:
            return response
        # An earlier middleware may have made the request itself.
        if exchange.has_started or "cached" not in response.flags:
            exchange.slot.note_answer()
        latency = request.meta.get("download_latency", 0.0)
        _restore_meta(request, exchange)
        keeps_delay = exchange.sent and request.meta.get(KEEPS_DELAY_KEY) is True
        exchange.status = FetchStatus(
            response.status,
            latency,
            retry_after(response.headers),
            keeps_delay or None,
            len(response.body) if self._tells_sizes else None,
        )
        exchange.capture = capture_of(request, response, exchange.slot.lease)
        if response.status == 429:
            request.meta.setdefault("max_retry_times", self._throttled_tries)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        exchange = Exchange.of(request)
        if not exchange or not exchange.has_started or exchange.status:
            return
        exchange.error = exception
        _restore_meta(request, exchange)
        if isinstance(exception, Aborted | AddressRefused):
            exchange.slot.note_unsent()
        else:
            exchange.slot.note_answer()


class RobotsForOtherDownloads(RobotsTxtMiddleware):
    """The frontier answers for its own requests, but not for a media pipeline's, say."""

    async def process_request(self, request: Request) -> None:  # type: ignore[override]
        if not Exchange.of(request):
            await super().process_request(request)


def _restore_meta(request: Request, exchange: Exchange) -> None:
    if exchange.own_meta:
        request.meta.pop(KEEPS_DELAY_KEY, None)
        request.meta.update(exchange.own_meta)


def capture_of(request: Request, response: Response, lease: Lease) -> Capture:
    return Capture(
        url=lease.href if lease.payload else request.url,
        fetched_at=timestamp(),
        protocol=response.protocol or "HTTP/1.1",
        status=response.status,
        headers=header_pairs(response.headers),
        body=response.body,
        address=str(response.ip_address) if response.ip_address else None,
        method=request.method,
        request_headers=header_pairs(request.headers),
        truncated=next((_CUTS[flag] for flag in response.flags if flag in _CUTS), None),
    )


def retry_after(headers: Headers) -> float | None:
    """Seconds to wait. A date is read against the server's own clock, if it shows that."""
    if not (value := headers.get(b"Retry-After")):
        return None
    if (text := value.strip()).replace(b".", b"", 1).isdigit():
        return min(float(text), 1e9)
    if (until := epoch_of(text)) is None:
        return None
    return max(until - (epoch_of(headers.get(b"Date") or b"") or time.time()), 0)
