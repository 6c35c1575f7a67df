"""Shares another project's cookies among its workers, so that one login serves them all."""

from scrapy import Request
from scrapy.http import Response

from crawler.scheduling.visit import Visit
from crawler.web.cookies import cookie_header, cookie_pairs, cookies_from
from crawler.web.urls import parse_url


def send_shared_cookies(visit: Visit, request: Request) -> None:
    """Call after Scrapy's cookie middleware, which knows only this worker's cookies."""
    if not visit.lease.cookies or request.meta.get("dont_merge_cookies"):
        return
    own = (request.headers.get("Cookie") or b"").decode("latin-1").split("; ")
    pairs = dict(pair.partition("=")[::2] for pair in own if pair)
    shared = cookie_pairs(visit.lease.cookies, visit.lease.url, _jar_of(request))
    given = _given_cookies(request)
    if pairs := pairs | {name: value for name, value in shared.items() if name not in given}:
        request.headers["Cookie"] = cookie_header(pairs).encode("latin-1")


def note_cookies(visit: Visit, request: Request, response: Response) -> None:
    if not request.meta.get("dont_merge_cookies"):
        visit.set_cookies = [f"{k}={v}; Path=/" for k, v in _given_cookies(request).items()]
        visit.set_cookies += [v.decode("latin-1") for v in response.headers.getlist("Set-Cookie")]


def share_cookies(visit: Visit) -> None:
    """Call once the callback has run, when the hosts that come next are known."""
    if visit.set_cookies and visit.request and parse_url(visit.lease.href):
        hosts = (url.host for url, _ in visit.requests.values())
        jar = _jar_of(visit.request)
        visit.outcome.cookies = cookies_from(visit.set_cookies, visit.lease.url, hosts, jar)


def _jar_of(request: Request) -> str:
    return repr(request.meta.get("cookiejar"))


def _given_cookies(request: Request) -> dict[str, str]:
    given = request.cookies
    pairs = given.items() if isinstance(given, dict) else ((c["name"], c["value"]) for c in given)
    return {_text(name): _text(value) for name, value in pairs}


def _text(value: object) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)
