"""The first step of a page: from a lease to a response, or to the reason why there is none."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence

from msgspec import Struct
from scrapy import Request
from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import Headers, Response

from crawler.engine import Engine
from crawler.errors import CrawlError, raise_if_cancelled
from crawler.fetch.carried import DamagedEntry, UnknownName
from crawler.fetch.codec import NotSerialisable
from crawler.fetch.documents import content_type_of, file_type_of, set_cookies_of
from crawler.fetch.exchange import UNWANTED, Aborted, BodyLimit, Exchange, capture_of
from crawler.fetch.failures import cause_of, error_for_unsent, middleware_fault, own_cause_of
from crawler.fetch.network import NetworkWatch
from crawler.fetch.requests import Requests
from crawler.fetch.robots import SharedRobots
from crawler.fetch.slot import HostSlot, Served
from crawler.frontier.frontier import Frontier
from crawler.frontier.handover import Handovers
from crawler.frontier.job import Job
from crawler.frontier.messages import FetchStatus, HostAnswer, Lease, RobotsReport, Role, Task
from crawler.frontier.not_done import Failed, NotDone, Released, Retry, Skipped
from crawler.store.warc import Capture, timestamp
from crawler.web.cookies import Cookie, cookies_from
from crawler.web.urls import Url, parse_url

logger = logging.getLogger(__name__)

Download = Callable[[Request], Awaitable[Response | Request]]
SILENCE = FetchStatus()


class Fetched(Struct, frozen=True):
    """What came of one try at a URL. It has a `failure`, a `follow_up` or a good `response`."""

    lease: Lease
    request: Request | None = None
    response: Response | None = None
    """After the downloader middlewares; also for an error status."""
    capture: Capture | None = None
    """The response as it arrived, if it belongs in the archive."""
    status: FetchStatus | None = None
    failure: NotDone | None = None
    error: Exception | None = None
    """For the errback."""
    follow_up: Request | None = None
    """What a middleware has asked for in its place, as for a redirect."""
    answer: HostAnswer | None = None
    """Once it has been screened for walls."""

    @property
    def at(self) -> str:
        return self.capture.fetched_at if self.capture else timestamp()

    @property
    def http_status(self) -> int | None:
        if self.response:
            return self.response.status
        return self.status.status if self.status else None

    @property
    def seconds(self) -> float:
        return round(self.status.latency, 3) if self.status else 0.0

    @property
    def content_type(self) -> str:
        if self.response:
            return file_type_of(self.lease.href, self.response.body, self.response.headers)
        return content_type_of(self._headers)

    @property
    def cookies(self) -> list[Cookie]:
        """Those that the answer sets, whatever its status."""
        set_cookies = set_cookies_of(self._headers)
        url = parse_url(self.request.url) if set_cookies and self.request else None
        # A middleware or a robots.txt may lead elsewhere, and that host's jar is not the lease's.
        return cookies_from(set_cookies, url) if url and url.host == self.lease.host else []

    def as_served(self, cookies: Sequence[Cookie]) -> Served | None:
        """Once it has been screened. None if its outcome may make the host rest."""
        status, answer = self.status, self.answer
        if not (status and status.status) or status.status in (429, 503) or self.lease.is_walled:
            return None
        return None if answer and (answer.refusal or answer.is_control) else Served(status, cookies)

    @property
    def _headers(self) -> Headers:
        if self.response:
            return self.response.headers
        return Headers(self.capture.headers if self.capture else ())


def is_blocked(job: Job, url: Url) -> bool:
    return any(block.covers(url) for block in job.blocks)


class Fetcher:
    """Makes one request for a lease, through Scrapy's downloader middlewares.

    It never repeats or redirects one: that takes a new lease, so that the host's delay holds.
    """

    def __init__(
        self,
        engine: Engine,
        frontier: Frontier,
        requests: Requests,
        robots: SharedRobots,
        network: NetworkWatch,
        handovers: Handovers,
    ) -> None:
        self._handovers = handovers
        self._engine, self._frontier = engine, frontier
        self._requests, self._robots, self._network = requests, robots, network

    async def fetch(
        self,
        slot: HostSlot,
        download: Download,
        body_limit: BodyLimit | None = None,
        leaves_at_start: bool = False,
    ) -> Fetched:
        lease, job = slot.lease, self._frontier.job
        if is_blocked(job, lease.url):
            return Fetched(lease, failure=Skipped("blocked"))
        try:
            request = self._requests.for_lease(lease)
        except UnknownName as error:
            return Fetched(lease, failure=await self._handovers.leave(error.name))
        except DamagedEntry as error:
            logger.error("Set aside a damaged entry for %s: %s", lease.href or "a URL", error)
            return Fetched(lease, failure=Failed("damaged entry"))
        if refusal := await self._refusal(lease, request):
            unsent = error_for_unsent(request, refusal.reason or "")
            return Fetched(lease, request, failure=refusal, error=unsent)
        # A page that is rendered keeps its host to itself, for its scripts' requests.
        opens_gate = lease.holds_gate and not job.identity.render
        exchange = Exchange(request, slot, body_limit, opens_gate, leaves_at_start and opens_gate)
        return await self.send(request, exchange, download)

    async def send(self, request: Request, exchange: Exchange, download: Download) -> Fetched:
        """Raises CrawlError if the worker itself cannot go on."""
        lease = exchange.slot.lease
        result: Response | Request | Exception
        try:
            result = await download(request)
        except CrawlError:
            raise
        except asyncio.CancelledError as error:
            raise_if_cancelled()
            result = RuntimeError("It was cancelled.").with_traceback(error.__traceback__)
        except Exception as error:
            result = error
        status, capture = exchange.status, exchange.capture
        if self._network.proxy.refuses(request, status.status if status else None, exchange.error):
            return Fetched(lease, request, failure=Released())
        if not lease.href.startswith("http"):
            capture = None
        elif status and "download_latency" in request.meta:  # So not from a cache or a middleware.
            self._network.add_probe_host(request.meta.get("proxy") or request.url)
        if exchange.error:
            cause = cause_of(exchange.error)
            if cause.could_be_ours and await self._network.is_to_blame(lease.host):
                return Fetched(lease, request, failure=Released())
            status = SILENCE if cause.is_silence else None

        if isinstance(result, Response):
            # A cache may have answered for a 304 or an error. The archive must have that page.
            is_replaced = not capture or capture.status != result.status
            if is_replaced and lease.href.startswith("http"):
                capture = capture_of(request, result, lease)
            capture = None if UNWANTED in result.flags else capture
            return Fetched(lease, request, result, capture, status, _failure_in(result, lease))
        if isinstance(result, Exception):
            failure = self._failure_for(result, exchange)
            return Fetched(lease, request, None, capture, status, failure, result)
        self._requests.undo_middlewares(result, exchange.sent, lease)
        if result.meta.get("retry_times", 0) > request.meta.get("retry_times", 0):
            return Fetched(lease, request, None, capture, status, self._retry(result, lease))
        return Fetched(lease, request, None, capture, status, follow_up=result)

    async def _refusal(self, lease: Lease, request: Request) -> NotDone | None:
        if lease.task is Task.REFUSE:
            return Failed(lease.reason or "refused")
        if request.meta.get("dont_obey_robotstxt"):
            return None
        if await self._robots.is_stale(lease):
            return Released(robots=RobotsReport(stale_version=lease.robots_version))
        return None if await self._robots.allows(lease, lease.href) else Skipped("robots.txt")

    def _failure_for(self, error: Exception, exchange: Exchange) -> NotDone:
        if isinstance(error, Aborted):
            return error.ending
        if isinstance(error, CloseSpider):
            self._engine.obey(error)
            return Released()
        if isinstance(error, IgnoreRequest) and exchange.slot.seen_ago is None:
            return Skipped(cause_of(error).reason)
        if cause := own_cause_of(error, is_of_download=error is exchange.error):
            return Failed(cause.reason)
        reason = middleware_fault(error)
        logger.error("Failed: %s (%s)", exchange.slot.lease.href, reason, exc_info=error)
        return Failed(reason)

    def _retry(self, request: Request, lease: Lease) -> NotDone:
        if lease.payload is None:
            return Retry()
        try:
            return Retry(payload=self._requests.encode(request))
        except NotSerialisable as error:
            return Failed(f"cannot be retried: {error}")


def _failure_in(response: Response, lease: Lease) -> NotDone | None:
    if UNWANTED in response.flags:
        return Skipped("unwanted type")
    if response.status in (404, 410) and lease.role is Role.SITEMAP:
        return Skipped("no such sitemap")
    return Failed(f"HTTP {response.status}") if response.status >= 400 else None
