"""The requests of a login. They are made under a lease, at its host's pace, and are not stored."""

from scrapy import Request
from scrapy.http import Response

from crawler.deepweb.login import pages
from crawler.deepweb.login.secrecy import basic_token
from crawler.deepweb.login.signs import Answer
from crawler.deepweb.request_meta import UNSIGNED
from crawler.errors import CrawlError
from crawler.fetch.exchange import retry_after
from crawler.fetch.failures import cause_of
from crawler.fetch.redirects import Hop, TooManyRedirects, follow_redirects
from crawler.fetch.slot import HostSlot
from crawler.state.logins import Session
from crawler.web.accounts import Account
from crawler.web.cookies import Cookie, cookie_header, cookies_from, with_new
from crawler.web.hosts import site_of
from crawler.web.urls import Url, origin_of, parse_url
from crawler.worker.context import JobContext

MAX_REDIRECTS = 10


class Refused(Exception):
    pass


class Unreachable(Exception):
    """A request has failed in a way that may pass."""

    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


def show_session(request: Request, account: Account, session: Session) -> None:
    if not (url := parse_url(request.url)):
        return
    if account.method == "basic":
        if session.generation and is_its_origin(account, url):
            request.headers["Authorization"] = f"Basic {basic_token(account)}"
    elif header := cookie_header(session.cookies, url, own=request.headers.get("Cookie") or b""):
        request.headers["Cookie"] = header


def is_its_origin(account: Account, url: Url) -> bool:
    """Also after a move to https, but never after a move from it."""
    origins = (url.origin, url.origin.replace("https:", "http:", 1))
    return bool(account.url and account.url.origin in origins)


def cookies_set_by(response: Response) -> list[Cookie]:
    url, headers = parse_url(response.url), response.headers.getlist("Set-Cookie")
    return cookies_from((each.decode("latin-1") for each in headers), url) if url else []


class Client:
    def __init__(self, context: JobContext, account: Account, slot: HostSlot) -> None:
        self._context, self._account, self._slot = context, account, slot

    async def ask(self, href: str, session: Session, like: Request | None = None) -> Answer:
        """Keeps the cookies that it is given in `session`. Raises Unreachable."""
        request = self._request(href)
        if like:  # A script's, which may need its method and headers.
            request = like.replace(meta=like.meta | request.meta)
        try:
            return await self._send(request, session)
        except CrawlError:
            raise
        except Exception as error:
            raise Unreachable(cause_of(error).reason) from None

    async def probe(self, href: str, session: Session, like: Request | None = None) -> Answer:
        """Also raises Unreachable if the server is in trouble."""
        return _unless_troubled(await self.ask(href, session, like))

    async def log_in(self) -> tuple[Session, Answer]:
        """Also returns the page that it leads to. Raises Refused; or Unreachable, but only
        before the password is sent."""
        account, session = self._account, Session()
        assert account.url
        first = await self.ask(account.url.href, session)
        page = _unless_troubled(await self._follow(first, session)).response
        if page.status >= 400 or not (submission := pages.submission_for(account, page)):
            problem = f"HTTP {page.status}" if page.status >= 400 else "it has no login form"
            raise CrawlError(problem)
        action, shown = submission.action, pages.document_of(page).url
        is_downgrade = "https:" in (account.url.href[:6], shown.href[:6]) and action.href[4] != "s"
        if is_downgrade or site_of(action.host) != site_of(shown.host):
            raise CrawlError(f"its form would send the password to {action.origin}")
        request = self._request(action.href).replace(method="POST", body=submission.body)
        request.headers.update({"Referer": page.url, "Origin": origin_of(page.url)})
        request.headers["Content-Type"] = "application/x-www-form-urlencoded"
        session.entrances = [action.href]
        try:
            answer = await self._send(request, session)
            # The page after it may be missing or closed, which says nothing about the password.
            last = await self._follow(answer, session)
        except (CrawlError, Unreachable) as error:
            raise CrawlError(str(error)) from None
        except Exception as error:
            raise CrawlError(cause_of(error).reason) from None
        if answer.status > 404 and answer.status != 422:
            raise CrawlError(f"its form was answered with HTTP {answer.status}")
        if (last is answer or last.status < 400) and last.refuses_password:
            raise Refused
        if not session.cookies:
            raise CrawlError("it has set no cookie")
        return session, last

    async def _follow(self, answer: Answer, session: Session) -> Answer:
        async def get(hop: Hop) -> Response:
            return (await self.ask(hop.url.href, session)).response

        if not answer.target:
            return answer
        try:
            response = await follow_redirects(Hop(answer.target), get, MAX_REDIRECTS)
        except TooManyRedirects:
            raise CrawlError("too many redirects") from None
        return Answer(self._account, session.entrances, response)

    def _request(self, href: str) -> Request:
        flags = dict.fromkeys([UNSIGNED, "dont_retry", "dont_obey_robotstxt"], True)
        return self._context.requests.plain(href, **flags)

    async def _send(self, request: Request, session: Session) -> Answer:
        show_session(request, self._account, session)
        await self._slot.keep_pace()
        try:
            response: Response = await self._context.crawler.engine.download_async(request)
        finally:
            self._slot.note_side_request()
        session.cookies = with_new(session.cookies, cookies_set_by(response))
        return Answer(self._account, session.entrances, response, request.method == "GET")


def _unless_troubled(answer: Answer) -> Answer:
    if answer.status >= 500 or answer.status in (408, 429):
        raise Unreachable(f"HTTP {answer.status}", retry_after(answer.response.headers))
    return answer
