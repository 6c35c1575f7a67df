"""From a lease to a Scrapy Request, and from a spider's Request to a URL for the frontier."""

import secrets
from collections import Counter
from collections.abc import Mapping
from typing import Literal

from scrapy import Request, Spider
from scrapy.utils.request import RequestFingerprinter
from xxhash import xxh3_64_intdigest

from crawler.fetch.carried import DamagedEntry
from crawler.fetch.codec import decode_request, encode_request, plain_meta
from crawler.fetch.download_slots import UNTHROTTLED, slot_named_in
from crawler.fetch.exchange import Sent
from crawler.fetch.redirects import Hop
from crawler.frontier.messages import Extra, Lease
from crawler.recrawl.page_state import PageState
from crawler.web.cookies import cookie_header
from crawler.web.urls import Url, UrlCanonicalizer, make_key, origin_of, parse_url

_PLAIN_META = {"is_start_request", "allow_offsite"}
_PROXY_META = ("proxy", "_auth_proxy", "_scheme_proxy")
BROWSER_PAGE = "playwright_page"
"""In `meta`, where scrapy-playwright leaves an open page for the callback to close."""
# A request of the highest priority must still rank below a URL that has been paid for.
_MAX_PRIORITY = 2**31
_FINGERPRINTED_META = ("verbatim_url", "download_handler")
_CACHED_URLS, _LONGEST_CACHED = 50_000, 500


class Requests:
    """Keeps secrets out of what it encodes: the seeds' passwords, and what middlewares add."""

    def __init__(
        self,
        spider: Spider,
        credentials: Mapping[str, str],
        canonicalizer: UrlCanonicalizer,
        returns_duplicates: bool = False,
    ) -> None:
        self._if_known: Literal["return"] | None = "return" if returns_duplicates else None
        self._canonicalizer = canonicalizer
        self._spider = spider
        self._credentials = credentials
        self._starts: Counter[int] = Counter()
        self._urls: dict[str, Url] = {}

    def for_lease(self, lease: Lease) -> Request:
        request = self._for_link(lease) if lease.payload is None else self._decoded(lease.payload)
        if _must_ask_server(lease):
            request.meta["dont_cache"] = True
        return request

    def _decoded(self, payload: bytes) -> Request:
        request = decode_request(payload, self._spider)
        return self._with_credentials(request)

    def _for_link(self, lease: Lease) -> Request:
        if not lease.href.startswith(("http://", "https://")):
            raise DamagedEntry("it holds no URL")
        request = self.plain(lease.href, retry_times=lease.tries)
        show_cookies(request, lease)
        if lease.page_state:
            request.headers.update(PageState.unpack(lease.page_state).conditions())
        return request

    def plain(self, href: str, **meta: object) -> Request:
        request = Request(href, meta={**UNTHROTTLED, "verbatim_url": True, **meta})
        return self._with_credentials(request)

    def _with_credentials(self, request: Request) -> Request:
        if self._credentials:
            origin = origin_of(request.url)
            # Also after a move to https, but never after a move from it.
            for known in (origin, origin.replace("https:", "http:", 1)):
                if known in self._credentials:
                    request.headers.setdefault("Authorization", self._credentials[known])
        return request

    def to_link(self, request: Request, is_start: bool = False) -> tuple[Url, Extra | None]:
        """As `to_url`, but one that asks for a URL and no more becomes a link like any other."""
        url = self._canonicalizer.parse(request.url)
        # Start requests say `dont_filter` by habit.
        if url and (is_start or not request.dont_filter) and self._is_plain(request):
            return url, None
        return self.to_url(request, is_start)

    def _is_plain(self, request: Request) -> bool:
        carried = (request.headers, request.body, request.cookies, request.cb_kwargs)
        return (
            request.method == "GET"
            and request.callback in (None, self._spider.parse)
            and not (any(carried) or request.errback or request.priority)
            and request.meta.keys() <= _PLAIN_META
        )

    def to_url(self, request: Request, is_start: bool = False) -> tuple[Url, Extra]:
        """Known by its fingerprint, and with all that it carries. Raises NotSerialisable."""
        url = self.url_of(request, is_start)
        return url, self.extra_of(request, url)

    def url_of(self, request: Request, is_start: bool = False) -> Url:
        meta = request.meta
        if request.dont_filter or meta.get("skip_dupefilter_once"):
            identity = self._fingerprint(request)
            return _url_with(request, identity + self._distinction(request, identity, is_start))
        if not self._is_known_by_url(request):
            return _url_with(request, self._fingerprint(request))
        # Pages of a site repeat their links, and a fingerprint costs as much as the request.
        address = request.url.partition("#")[0]
        if not (url := self._urls.get(address)):
            if len(self._urls) >= _CACHED_URLS:
                self._urls.clear()
            url = self._urls[address] = _url_with(request, self._fingerprint(request))
        return url

    def extra_of(self, request: Request, url: Url) -> Extra:
        priority = max(-_MAX_PRIORITY, min(request.priority, _MAX_PRIORITY))
        return Extra(
            priority,
            payload=self.encode(request),
            slot=slot_named_in(request.meta, url.host),
            # Every worker has the same start requests.
            if_known="ignore" if request.dont_filter else self._if_known,
        )

    def _fingerprint(self, request: Request) -> bytes:
        return self._spider.crawler.request_fingerprinter.fingerprint(request)

    def _is_known_by_url(self, request: Request) -> bool:
        """Whether its fingerprint is Scrapy's usual one, of a GET and a URL less its fragment."""
        return (
            type(self._spider.crawler.request_fingerprinter) is RequestFingerprinter
            and request.method == "GET"
            and not request.body
            and request.meta.keys().isdisjoint(_FINGERPRINTED_META)
            and len(request.url) <= _LONGEST_CACHED
        )

    def undo_middlewares(self, follow_up: Request, sent: Sent | None, lease: Lease) -> None:
        """Take from a retry or a redirect what middlewares put on the request that was `sent`.

        It may be secret, and they will put it on again.
        """
        follow_up.meta.pop(BROWSER_PAGE, None)
        if not sent:
            return
        original = self.for_lease(lease)
        for name in list(follow_up.headers):
            if follow_up.headers.getlist(name) == [v for k, v in sent.headers if k == name]:
                del follow_up.headers[name]
                if name in original.headers:
                    follow_up.headers[name] = original.headers.getlist(name)
        if follow_up.meta.get("proxy") == sent.proxy:
            for key in _PROXY_META:
                follow_up.meta.pop(key, None)
            follow_up.meta.update({k: original.meta[k] for k in _PROXY_META if k in original.meta})

    def redirected(self, lease: Lease, target: Url, status: int) -> bytes:
        """The lease's encoded request, as it goes on to a redirect's target."""
        request = self.for_lease(lease)
        headers = {name.lower(): value for name, value in request.headers.to_tuple_list()}
        hop = Hop(lease.url, request.method, headers, request.body).redirected(target, status)
        moved = request.replace(
            url=target.href,
            method=hop.method,
            headers=hop.headers,
            body=hop.body,
            cookies=request.cookies if target.origin == lease.url.origin else None,
        )
        moved.meta["redirect_urls"] = [*request.meta.get("redirect_urls", ()), request.url]
        return self.encode(moved)

    def slot_of(self, lease: Lease, target: Url) -> str | None:
        """The download slot that the lease's encoded request keeps on its way to `target`."""
        return slot_named_in(self.for_lease(lease).meta, target.host)

    def encode(self, request: Request) -> bytes:
        authorization = self._credentials and request.headers.get("Authorization")
        if authorization and authorization.decode("latin-1") in self._credentials.values():
            request = request.copy()
            del request.headers["Authorization"]
        return encode_request(request, self._spider)

    def proxy_meta(self, lease: Lease) -> dict[str, object]:
        """So that a request's robots.txt takes the same way as the request."""
        meta = plain_meta(lease.payload) if lease.payload else {}
        return {key: meta[key] for key in _PROXY_META if key in meta}

    def _distinction(self, request: Request, fingerprint: bytes, is_start: bool) -> bytes:
        if not (is_start and request.meta.get("is_start_request")):
            return secrets.token_bytes(8)
        # Every worker runs start(): the nth copy of a request is the same one for all of them.
        short = xxh3_64_intdigest(fingerprint)
        self._starts[short] += 1
        return b"start %d" % self._starts[short]


def _url_with(request: Request, identity: bytes) -> Url:
    scheme = request.url.partition(":")[0]
    _, host, href = parse_url(request.url) or (b"", f"({scheme})", f"{scheme}:")
    return Url(make_key(host, identity), host, href)


def show_cookies(request: Request, lease: Lease) -> None:
    """Those of the lease's that apply to the request."""
    url = lease.cookies and parse_url(request.url)
    if url and (header := cookie_header(lease.cookies, url)):
        request.headers["Cookie"] = header


def _must_ask_server(lease: Lease) -> bool:
    """And not Scrapy's cache. For a spider's own request, the project's cache policy decides."""
    is_repeated = lease.tries > 0 or lease.page_state is not None
    return lease.is_control or (is_repeated and lease.payload is None)
