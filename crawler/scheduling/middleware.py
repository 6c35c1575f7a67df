"""Next to the downloader: sees each exchange as it was, before any retry or decompression."""

import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response

from crawler.errors import CrawlError
from crawler.fetch.failures import cause_of
from crawler.frontier.messages import FetchStatus, Result, Task
from crawler.scheduling.scheduler import Scheduler
from crawler.scheduling.sessions import note_cookies, send_shared_cookies
from crawler.scheduling.visit import Visit, visit_of
from crawler.store.warc import Capture, timestamp
from crawler.web.addresses import AddressRefused
from crawler.web.dates import epoch_of

# A server that asks us to slow down has not refused the page.
TRIES_WHEN_THROTTLED = 5
# Scrapy's flags for a body that is not whole, and WARC's words for them.
_CUTS = {"dataloss": "disconnect", "download_stopped": "unspecified"}


class FrontierMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._shares_cookies = crawler.settings.getbool("COOKIES_ENABLED")
        self._throttled_tries = max(crawler.settings.getint("RETRY_TIMES"), TRIES_WHEN_THROTTLED)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @property
    def _scheduler(self) -> Scheduler:
        scheduler = self._crawler.engine.scheduler
        assert isinstance(scheduler, Scheduler)
        return scheduler

    def process_request(self, request: Request) -> None:
        self._scheduler.note_download()
        if not (visit := visit_of(request)):
            return
        if time.monotonic() > visit.start_by and visit.result is Result.DONE:
            visit.end_as(Result.RELEASED)
        if visit.result is not Result.DONE:
            raise IgnoreRequest(visit.outcome.reason)
        visit.is_started = True
        if _is_a_spiders_own(visit):
            if self._shares_cookies:
                send_shared_cookies(visit, request)
            visit.sent_headers, visit.sent_proxy = request.headers.copy(), request.meta.get("proxy")

    def process_response(self, request: Request, response: Response) -> Response:
        visit = visit_of(request)
        if not visit or visit.outcome.fetch_status:
            return response
        # An earlier middleware may have made the request itself.
        visit.is_started |= "cached" not in response.flags
        visit.note_download_over()
        if self._shares_cookies and _is_a_spiders_own(visit):
            note_cookies(visit, request, response)
        visit.fetched_at = timestamp()
        visit.content_type = (response.headers.get(b"Content-Type") or b"").decode("latin-1")
        latency = request.meta.get("download_latency", 0.0)
        visit.outcome.fetch_status = FetchStatus(
            response.status, latency, retry_after(response.headers)
        )
        if response.status == 429:
            request.meta.setdefault("max_retry_times", self._throttled_tries)
        if visit.lease.href.startswith("http"):
            if "download_latency" in request.meta:  # So not from a cache or a middleware.
                self._scheduler.network.add_witness(request.meta.get("proxy") or request.url)
            self._archive(visit, response)
        if response.status >= 300 and visit.lease.payload is None:
            # Its body is never read, so a false coding should not spoil it.
            response.headers.pop("Content-Encoding", None)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        visit = visit_of(request)
        if not visit or not visit.is_started:
            return
        visit.note_download_over()
        cause = cause_of(exception)
        visit.is_started = not isinstance(exception, AddressRefused)
        if cause.could_be_ours and await self._scheduler.network.is_to_blame(visit.lease.host):
            visit.end_as(Result.RELEASED)
        elif cause.is_silence:
            visit.outcome.fetch_status = FetchStatus()

    def _archive(self, visit: Visit, response: Response) -> None:
        if not (store := self._scheduler.store) or visit.result is Result.SKIPPED:
            return
        assert visit.request and visit.fetched_at
        visit.capture = Capture(
            url=visit.lease.href if visit.lease.payload else visit.request.url,
            fetched_at=visit.fetched_at,
            protocol=response.protocol or "HTTP/1.1",
            status=response.status,
            headers=_pairs(response.headers),
            body=response.body,
            address=str(response.ip_address) if response.ip_address else None,
            method=visit.request.method,
            request_headers=_pairs(visit.request.headers),
            truncated=next((_CUTS[flag] for flag in response.flags if flag in _CUTS), None),
        )
        if visit.lease.page_state is not None:  # Which record it gets depends on what it says.
            return
        try:
            visit.record = store.warc.write(visit.capture)
        except CrawlError as error:
            visit.end_as(Result.RELEASED)
            self._scheduler.fail(error)


class RobotsForOtherDownloads(RobotsTxtMiddleware):
    """The frontier answers for its own requests, but not for a media pipeline's, say."""

    async def process_request(self, request: Request) -> None:  # type: ignore[override]
        if not visit_of(request):
            await super().process_request(request)


def _pairs(headers: Headers) -> list[tuple[bytes, bytes]]:
    # As a plain dict: `Headers.items` would normalise each name again.
    return [(name, value) for name, values in dict.items(headers) for value in values]


def _is_a_spiders_own(visit: Visit) -> bool:
    lease = visit.lease
    return lease.payload is not None and lease.task is Task.FETCH and lease.href.startswith("http")


def retry_after(headers: Headers) -> float | None:
    """Seconds to wait. A date is read against the server's own clock, if it shows that."""
    if not (value := headers.get(b"Retry-After")):
        return None
    if (text := value.strip()).replace(b".", b"", 1).isdigit():
        return min(float(text), 1e9)
    if (until := epoch_of(text)) is None:
        return None
    return max(until - (epoch_of(headers.get(b"Date") or b"") or time.time()), 0)
