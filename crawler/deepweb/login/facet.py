"""A login's part in a crawl: it signs each request, and checks and cleans each answer."""

import asyncio
from typing import NoReturn

from scrapy import Request
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.deepweb.facet import FOR_PAGE, IS_HELD, Facet
from crawler.deepweb.login import signs
from crawler.deepweb.login.client import (
    Unreachable,
    cookies_set_by,
    is_its_origin,
    keep_pace,
    show_session,
)
from crawler.deepweb.login.doubts import Case, Closed, Doubts
from crawler.deepweb.login.keeper import Busy, Keeper
from crawler.deepweb.login.middleware import LoginMiddleware
from crawler.deepweb.login.secrecy import without_secrets
from crawler.errors import CrawlError
from crawler.frontier.messages import FetchStatus, Result, Task
from crawler.pages.page import Page
from crawler.pages.reader import Document
from crawler.scheduling.link_spider import JobContext
from crawler.scheduling.visit import Visit, visit_of
from crawler.state.logins import Session
from crawler.web.cookies import Cookie, with_new
from crawler.web.urls import Url, parse_url

# Before a URL is handed back during another's login, so that it is not claimed again at once.
WAIT_SECONDS = 0.1
_SIGNED = "signed_by_login"


class Login(Facet):
    wants_anchors = True

    def __init__(self, context: JobContext) -> None:
        super().__init__(context)
        assert context.account
        self._account, self._keeper = context.account, Keeper(context, context.account)
        self._doubts = Doubts(context, self._account, self._keeper)
        self._entrances: list[str] = []
        self._decompressor = HttpCompressionMiddleware.from_crawler(context.crawler)
        middleware = context.crawler.get_downloader_middleware(LoginMiddleware)
        if not middleware:
            raise CrawlError("A login needs LoginMiddleware, which this project has turned off.")
        middleware.login = self

    async def prepare(self) -> None:
        if self._account.method == "cookies":
            await self._keeper.take_up_file()

    def rule_against(self, url: Url) -> str | None:
        if signs.logs_out(self._account, url):
            return "logout"
        # It would look like the end of the session, and might begin another.
        return "login page" if signs.is_entrance(self._account, self._entrances, url) else None

    async def on_page(self, visit: Visit, document: Document, page: Page) -> None:
        links = visit.outcome.links
        leaving = {
            u for u in links if signs.logs_out(self._account, u, page.anchors.get(u.key, ""))
        }
        visit.drop("logout", [url for url in links if url in leaving])
        visit.outcome.links = [url for url in links if url not in leaving]

    async def findings(self) -> dict[str, str]:
        logins = (await self._keeper.shared.read()).generation
        counted = f", {logins:,} time{'s' * (logins != 1)}" * (self._account.method == "form")
        return {"Login": f"by {self._account.label}{counted}"}

    async def sign(self, request: Request) -> None:
        visit = _fetch_of(request)
        try:
            shared = self._keeper.session_for(visit) if visit else self._keeper.shared.read()
            session = await shared
            self._entrances = session.entrances
        except (Busy, CrawlError, Unreachable) as error:
            await self._hand_back(visit, error)
        if visit:
            await keep_pace(visit)
        request.meta[_SIGNED] = session, _case_of(request)
        show_session(request, self._account, session)

    async def check(self, request: Request, response: Response) -> Response:
        session, case = request.meta.pop(_SIGNED, (None, None))
        if not session or not self._concerns(request, session):
            return response
        if response.status < 300:
            decoded = self._decompressor.process_response(request, response)
            response = decoded if isinstance(decoded, Response) else response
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
                new += (await self._keeper.shared.read()).cookies
        except (Busy, CrawlError, Unreachable) as error:
            await self._hand_back(case.visit if case else None, error)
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
            case.visit.end_as(Result.FAILED, "not open to this login")
            raise IgnoreRequest from None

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

        await self._keeper.shared.change(add)

    async def _hand_back(self, visit: Visit | None, error: Exception) -> NoReturn:
        if visit:
            visit.end_as(Result.RELEASED)
            visit.is_started = bool(visit.seen_at)
            if isinstance(error, Unreachable):  # The host is left alone, as after any 503.
                visit.outcome.fetch_status = FetchStatus(503, retry_after=error.wait)
        if isinstance(error, CrawlError):
            self.context.fail(error)
        else:
            await asyncio.sleep(WAIT_SECONDS)
        raise IgnoreRequest from None


def _case_of(request: Request) -> Case | None:
    if visit := _fetch_of(request):
        return Case(visit, visit.lease.url)
    visit, url = request.meta.get(FOR_PAGE), parse_url(request.url)
    return Case(visit, url, request.copy()) if visit and url else None


def _fetch_of(request: Request) -> Visit | None:
    visit = visit_of(request)
    return visit if visit and visit.lease.task is Task.FETCH else None
