"""Answers each request of one page in the browser."""

import asyncio
import contextlib
import logging
import time

from playwright.async_api import Error, Request, Route
from scrapy.http import Response

from crawler.deepweb.rendering.cache import Cache
from crawler.deepweb.rendering.fetching import RuledOut, ScriptFetcher
from crawler.deepweb.rendering.options import Options
from crawler.deepweb.rendering.policy import CODE, DATA, may_read, may_send
from crawler.errors import CrawlError
from crawler.fetch.exchange import Aborted, retry_after
from crawler.fetch.failures import TOO_LARGE, cause_of
from crawler.fetch.redirects import Hop, follow_redirects, redirect_target
from crawler.frontier.messages import FetchStatus, Lease
from crawler.frontier.not_done import NotDone
from crawler.pages.document import Document
from crawler.web.hosts import site_of
from crawler.web.urls import Url, parse_url

logger = logging.getLogger(__name__)

MAX_REDIRECTS, MAX_DEPARTURES = 5, 20
# Answers from the cache cost no server anything, but are bounded too.
CACHED_PER_FETCHED = 10
_NOT_SENT = ("host", "connection", "content-length", "accept-encoding", "user-agent", "proxy-")
_NOT_PASSED = (b"content-encoding", b"content-length", b"transfer-encoding", b"content-disposition")


class Traffic:
    def __init__(
        self,
        fetcher: ScriptFetcher,
        cache: Cache,
        options: Options,
        lease: Lease,
        response: Response,
    ) -> None:
        self.departures: list[str] = []
        """Where the page has tried to go."""
        self.has_faltered = False
        """Whether its own site has failed a request in a way that may pass."""
        self.throttle: FetchStatus | None = None
        self.interruption: NotDone | CrawlError | None = None
        """What a request has raised that is not its own concern, but the page's or the worker's."""
        self.active_at = time.monotonic()
        self.fetcher, self._cache, self._page = fetcher, cache, lease.url
        self._response: Response | None = response
        self._fetches_left, self._bytes_left = options.max_requests, options.max_bytes
        self._answers_left = options.max_requests * CACHED_PER_FETCHED
        # A revisit must not be shown what the last visit saw.
        self._newer_than = float("-inf") if lease.page_state is None else self.active_at - lease.age
        self._answered: dict[tuple[str, str, bytes], Response] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_closed = False

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks)

    def on_request(self, route: Route, document: Document) -> None:
        self._tasks.add(task := asyncio.create_task(self._answer(route, document)))
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: _give_up(route) if task.cancelled() else None)
        if self._is_closed:
            task.cancel()

    async def close(self) -> None:
        self._is_closed = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _answer(self, route: Route, document: Document) -> None:
        with contextlib.suppress(Error):  # The page has gone, or has withdrawn the request.
            if route.request.is_navigation_request():
                await self._navigate(route, document)
            elif response := await self._load(route.request):
                headers = _headers_of(response)
                await route.fulfill(status=response.status, headers=headers, body=response.body)
            else:
                await route.abort()

    async def _navigate(self, route: Route, document: Document) -> None:
        if response := self._response:
            self._response, headers = None, _headers_of(response)
            kind = document.kind or "text/html"
            headers["content-type"] = f"{kind}; charset={document.encoding}"
            await route.fulfill(headers=headers, body=document.body)
            return
        request, is_frame = route.request, False
        with contextlib.suppress(Error):  # A new window has no frame yet.
            is_frame = bool(request.frame.parent_frame)
        if request.method == "GET" and not is_frame and len(self.departures) < MAX_DEPARTURES:
            self.departures.append(request.url)
        await route.abort("aborted")  # Any other error would replace the page.

    async def _load(self, request: Request) -> Response | None:
        kind = request.resource_type
        if kind not in CODE + DATA or not (url := parse_url(request.url)):
            return None
        self._answers_left -= 1
        if self._answers_left < 0:
            return None
        given = await request.all_headers()
        headers = {k: v for k, v in given.items() if not k.startswith((":", *_NOT_SENT))}
        hop = Hop(url, request.method, headers, request.post_data_buffer or b"")
        # A page that polls gets the same answer, and so comes to rest.
        if (key := (hop.method, url.href, hop.body)) in self._answered:
            return self._answered[key]
        try:
            response = await self._follow(hop, kind)
        except (Aborted, CrawlError) as error:
            self.interruption = error.ending if isinstance(error, Aborted) else error
            return None
        except Exception as error:
            cause = cause_of(error)
            self.has_faltered |= cause.is_silence and self._is_own(url)
            reason = error if isinstance(error, RuledOut) else cause.reason
            logger.debug("Not loaded for %s: %s (%s)", self._page.href, url.origin, reason)
            return None
        finally:
            self.active_at = time.monotonic()
        if response.status < 300:
            self._answered[key] = response
        return response

    async def _follow(self, first: Hop, kind: str) -> Response:
        """The browser would follow a redirect past its routes, and so into the void."""

        async def send(hop: Hop) -> Response:
            if not may_send(hop, kind, self._page):
                raise RuledOut(hop.method)
            response = await self._fetch(hop, kind)
            is_read = not redirect_target(response) and (kind in DATA or "origin" in hop.headers)
            if is_read and not may_read(hop.url, response, self._page):
                raise RuledOut("CORS")
            return response

        return await follow_redirects(first, send, MAX_REDIRECTS)

    async def _fetch(self, hop: Hop, kind: str) -> Response:
        if not self._cached(hop):
            if self._fetches_left <= 0:
                raise RuledOut("RENDER_MAX_REQUESTS")
            self._fetches_left -= 1
        await self.fetcher.check(hop.url)
        if not (response := self._cached(hop)):
            async with self.fetcher.turn(hop.url):
                # Another page may have fetched it in the meantime.
                response = self._cached(hop) or await self._download(hop, kind)
        self._bytes_left -= len(response.body)
        if self._bytes_left < 0:
            raise RuledOut("RENDER_MAX_MB")
        return response

    async def _download(self, hop: Hop, kind: str) -> Response:
        is_own_host = hop.url.host == self._page.host
        if self._bytes_left <= 0:
            raise RuledOut("RENDER_MAX_MB")
        if self.throttle and is_own_host:
            raise RuledOut("the host has asked for a rest")
        try:
            response = await self.fetcher.send(hop, self._bytes_left, kind in DATA)
        except Exception as error:
            if cause_of(error).reason == TOO_LARGE:
                self._bytes_left = 0
            raise
        if response.status in (429, 503) and is_own_host:
            self.throttle = FetchStatus(response.status, 0, retry_after(response.headers))
        self.has_faltered |= response.status >= 500 and self._is_own(hop.url)
        if _is_shared(hop):
            self._cache.offer(hop.url.href, response, kind in CODE)
        return response

    def _cached(self, hop: Hop) -> Response | None:
        return self._cache.get(hop.url.href, self._newer_than) if _is_shared(hop) else None

    def _is_own(self, url: Url) -> bool:
        return site_of(url.host) == site_of(self._page.host)


def _give_up(route: Route) -> None:
    """Playwright keeps a task for each request until it is answered, even past its page's end."""
    asyncio.gather(route.abort(), return_exceptions=True)


def _is_shared(hop: Hop) -> bool:
    return hop.method == "GET" and "authorization" not in hop.headers


def _headers_of(response: Response) -> dict[str, str]:
    headers = {}
    for name, values in response.headers.items():
        if name.lower() not in _NOT_PASSED:
            separator = b"\n" if name.lower() == b"set-cookie" else b", "
            headers[name.decode("latin-1").lower()] = separator.join(values).decode("latin-1")
    return headers
