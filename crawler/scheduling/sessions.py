"""Shares another project's cookies among its workers, so that one login serves them all."""

from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.fetch.exchange import Exchange
from crawler.fetch.fetcher import Fetched
from crawler.frontier.messages import Task
from crawler.web.cookies import Cookie, cookie_header, cookies_from
from crawler.web.urls import Url, parse_url


class SharedCookies:
    """A downloader middleware, after Scrapy's own, which knows only this worker's cookies."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls()

    def process_request(self, request: Request) -> None:
        if not (exchange := Exchange.of(request)) or request.meta.get("dont_merge_cookies"):
            return
        lease = exchange.slot.lease
        if not (lease.payload and lease.task is Task.FETCH and lease.href.startswith("http")):
            return
        jar = self._jar_for(request)
        given = _given_cookies(request, lease.url, jar)
        names = {cookie.name for cookie in given}
        shared = [*given, *(cookie for cookie in lease.cookies if cookie.name not in names)]
        own = request.headers.get("Cookie") or b""
        if header := cookie_header(shared, lease.url, jar, own):
            request.headers["Cookie"] = header

    def _jar_for(self, request: Request) -> str:
        return _jar_of(request)


class RequestCookies(SharedCookies):
    """For the requests of a subclass of `generic`, which runs without Scrapy's cookies."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls()

    def _jar_for(self, request: Request) -> str:
        return ""  # The one that its links use.


def cookies_to_share(fetched: Fetched) -> list[Cookie]:
    """Those that the request was given, and those that its answer has set."""
    request, capture, url = fetched.request, fetched.capture, parse_url(fetched.lease.href)
    if not (request and capture and url) or request.meta.get("dont_merge_cookies"):
        return []
    set_cookies = [_text(value) for name, value in capture.headers if name == b"Set-Cookie"]
    jar = _jar_of(request)
    return _given_cookies(request, url, jar) + cookies_from(set_cookies, url, jar)


def _jar_of(request: Request) -> str:
    return repr(request.meta.get("cookiejar"))


def _given_cookies(request: Request, url: Url, jar: str) -> list[Cookie]:
    """As Scrapy takes them: as if the URL had set them, and over https as secure."""
    given: Any = request.cookies
    if isinstance(given, dict):
        given = [{"name": name, "value": value} for name, value in given.items()]
    set_cookies = []
    for cookie in given:
        parts = [f"{_text(cookie.get('name', ''))}={_text(cookie.get('value', ''))}"]
        parts += [f"{key}={_text(cookie[key])}" for key in ("domain", "path") if cookie.get(key)]
        if cookie.get("secure", url.href.startswith("https:")):
            parts.append("Secure")
        set_cookies.append("; ".join(parts))
    return cookies_from(set_cookies, url, jar)


def _text(value: object) -> str:
    """Each character stands for a byte of the header."""
    return (value if isinstance(value, bytes) else str(value).encode()).decode("latin-1")
