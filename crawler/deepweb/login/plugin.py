"""A login's part in a crawl: it signs each request, and checks and cleans each answer."""

import asyncio
from typing import NoReturn
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.http import Response

from crawler.deepweb.login import signs
from crawler.deepweb.login.client import (
    Unreachable,
    cookies_set_by,
    is_its_origin,
    show_session,
)
from crawler.deepweb.login.doubts import Case, Closed, Doubts
from crawler.deepweb.login.lock import Busy, LoginLock
from crawler.deepweb.login.middleware import LoginMiddleware
from crawler.deepweb.login.secrecy import without_secrets
from crawler.deepweb.request_meta import FOR_PAGE, IS_HELD
from crawler.errors import CrawlError
from crawler.fetch.compression import CompressionMiddleware
from crawler.fetch.exchange import Aborted, Exchange
from crawler.fetch.slot import HostSlot
from crawler.frontier.messages import FetchStatus, Lease, Task
from crawler.frontier.not_done import Failed, Released
from crawler.pages.page import Page
from crawler.state.logins import Session
from crawler.web.cookies import Cookie, with_new
from crawler.web.urls import Url, parse_url
from crawler.worker.context import JobContext
from crawler.worker.plugin import Plugin
from crawler.worker.products import Classification, Links, Parsed

# Before a URL is released during another's login, so that it is not claimed again at once.
WAIT_SECONDS = 0.1


class Login(Plugin):
    wants_anchors = True

    def __init__(self, context: JobContext) -> None:
        assert context.plan.account
        self._account = context.plan.account
        self._lock = LoginLock(context, self._account)
        self._doubts = Doubts(context, self._account, self._lock)
        self._entrances: list[str] = []
        self._signed: WeakKeyDictionary[Request, tuple[Session, Case | None]] = WeakKeyDictionary()
        self._decompressor = CompressionMiddleware(context.crawler)
        middleware = context.crawler.get_downloader_middleware(LoginMiddleware)
        if not middleware:
            raise CrawlError("A login needs LoginMiddleware, which this project has turned off.")
        middleware.login = self

    async def prepare(self) -> None:
        if self._account.method == "cookies":
            await self._lock.take_up_file()

    def rule_against(self, url: Url) -> str | None:
        if signs.logs_out(self._account, url):
            return "logout"
        # It would look like the end of the session, and might begin another.
        return "login page" if signs.is_entrance(self._account, self._entrances, url) else None

    async def on_page(
        self, lease: Lease, parsed: Parsed, page: Page, classification: Classification, links: Links
    ) -> Links:
        leaving = [
            url
            for url in links.followed
            if signs.logs_out(self._account, url, page.anchors.get(url.key, ""))
        ]
        return links.without("logout", leaving)

    async def findings(self) -> dict[str, str]:
        logins = (await self._lock.shared.read()).generation
        counted = f", {logins:,} time{'s' * (logins != 1)}" * (self._account.method == "form")
        return {"Login": f"by {self._account.label}{counted}"}

    async def sign(self, request: Request) -> None:
        slot = _fetch_of(request)
        try:
            shared = self._lock.session_for(slot) if slot else self._lock.shared.read()
            session = await shared
            self._entrances = session.entrances
        except (Busy, Unreachable) as error:
            await _release(error)
        if slot:
            await slot.keep_pace()
        self._signed[request] = session, _case_of(request)
        show_session(request, self._account, session)

    async def check(self, request: Request, response: Response) -> Response:
        session, case = self._signed.pop(request, (None, None))
        if not session or not self._concerns(request, session):
            return response
        if response.status < 300:
            response = self._decompressor.decoded(request, response)
        elif b"Content-Encoding" in response.headers:  # It could hide a secret, and is never read.
            response.headers.pop("Content-Encoding")
            response = response.replace(body=b"")
        try:
            if case:
                request.meta[IS_HELD] = True
                response = await self._settle(case, session, response)
            if new := cookies_set_by(response):
                await self._keep(new, session.generation)
            if new or case:
                new += (await self._lock.shared.read()).cookies
        except (Busy, Unreachable) as error:
            await _release(error)
        if not case or case.script:  # A browser's script could write them into the page.
            response.headers.pop("Set-Cookie", None)
        return without_secrets(response, self._account, [*session.cookies, *new])

    async def _settle(self, case: Case, session: Session, response: Response) -> Response:
        answer = signs.Answer(self._account, session.entrances, response)
        try:
            return (await self._doubts.settle(case, session, answer)).response
        except Closed:
            if case.script:  # The rest of its page may well be open.
                return response
            raise Aborted(Failed("not open to this login")) from None

    def _concerns(self, request: Request, session: Session) -> bool:
        if not (url := parse_url(request.url)):
            return False
        if self._account.method == "basic":
            return is_its_origin(self._account, url)
        # A site may take its cookie back when the session ends.
        is_its_host = self._account.url and self._account.url.host == url.host
        return bool(is_its_host) or any(cookie.covers(url.host) for cookie in session.cookies)

    async def _keep(self, cookies: list[Cookie], generation: int) -> None:
        def add(session: Session) -> None:
            if session.generation == generation and self._account.method != "basic":
                session.cookies = with_new(session.cookies, cookies)

        await self._lock.shared.change(add)


async def _release(cause: Busy | Unreachable) -> NoReturn:
    await asyncio.sleep(WAIT_SECONDS)
    # An unreachable host is left alone, as after any 503.
    status = FetchStatus(503, retry_after=cause.wait) if isinstance(cause, Unreachable) else None
    raise Aborted(Released(status)) from None


def _case_of(request: Request) -> Case | None:
    if slot := _fetch_of(request):
        return Case(slot, slot.lease.url)
    slot, url = request.meta.get(FOR_PAGE), parse_url(request.url)
    return Case(slot, url, request.copy()) if slot and url else None


def _fetch_of(request: Request) -> HostSlot | None:
    """Its slot, if it is the request for a leased URL."""
    exchange = Exchange.of(request)
    return exchange.slot if exchange and exchange.slot.lease.task is Task.FETCH else None
