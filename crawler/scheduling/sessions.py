"""Shares another project's cookies among its workers, so that one login serves them all."""

from collections.abc import Sequence
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.fetch.exchange import Exchange
from crawler.fetch.fetcher import Fetched
from crawler.frontier.messages import Task
from crawler.web.cookies import Cookie, cookie_header, cookie_pairs, cookies_from
from crawler.web.urls import parse_url
from crawler.worker.processor import Seed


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
        if not (lease.cookies and lease.task is Task.FETCH and lease.href.startswith("http")):
            return
        own = (request.headers.get("Cookie") or b"").decode("latin-1").split("; ")
        pairs = dict(pair.partition("=")[::2] for pair in own if pair)
        shared = cookie_pairs(lease.cookies, lease.url, _jar_of(request))
        given = _given_cookies(request)
        if pairs := pairs | {name: value for name, value in shared.items() if name not in given}:
            request.headers["Cookie"] = cookie_header(pairs).encode("latin-1")


def cookies_to_share(fetched: Fetched, next_urls: Sequence[Seed]) -> list[Cookie]:
    """Those that the request was given or its answer has set, for the hosts that come next."""
    request, capture, url = fetched.request, fetched.capture, parse_url(fetched.lease.href)
    if not (request and capture and url) or request.meta.get("dont_merge_cookies"):
        return []
    set_cookies = [f"{name}={value}; Path=/" for name, value in _given_cookies(request).items()]
    set_cookies += [_text(value) for name, value in capture.headers if name == b"Set-Cookie"]
    return cookies_from(set_cookies, url, (url.host for url, _ in next_urls), _jar_of(request))


def _jar_of(request: Request) -> str:
    return repr(request.meta.get("cookiejar"))


def _given_cookies(request: Request) -> dict[str, str]:
    given = request.cookies
    pairs = given.items() if isinstance(given, dict) else ((c["name"], c["value"]) for c in given)
    return {_text(name): _text(value) for name, value in pairs}


def _text(value: object) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)
