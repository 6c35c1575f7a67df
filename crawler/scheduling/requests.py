"""From a lease to a Scrapy Request, and from a spider's Request to a URL for the frontier."""

import contextlib
import secrets
from collections import Counter
from collections.abc import Mapping

from scrapy import Request, Spider
from xxhash import xxh3_64_intdigest

from crawler.frontier.messages import Extra, Lease
from crawler.recrawl.page_state import PageState
from crawler.scheduling.codec import DamagedEntry, decode_request, encode_request
from crawler.scheduling.visit import Visit
from crawler.web.cookies import cookie_header, cookie_pairs
from crawler.web.urls import Url, make_key, origin_of, parse_url

# The frontier keeps the delay, so its requests use a downloader slot that has none.
SLOT = "crawlrank"
UNTHROTTLED = {"download_slot": SLOT, "autothrottle_dont_adjust_delay": True}
_PROXY_META = ("proxy", "_auth_proxy", "_scheme_proxy")
# A request of the highest priority must still rank below a URL that has been paid for.
_MAX_PRIORITY = 2**31


class Requests:
    def __init__(self, spider: Spider, credentials: Mapping[str, str]) -> None:
        self._spider = spider
        self._credentials = credentials
        self._starts: Counter[int] = Counter()

    def for_lease(self, lease: Lease) -> Request:
        if lease.payload is not None:
            request = decode_request(lease.payload, self._spider)
            request.meta.update(UNTHROTTLED)
            return request
        if not lease.href.startswith(("http://", "https://")):
            raise DamagedEntry("it holds no URL")
        request = self.plain(lease.href, retry_times=lease.tries)
        if lease.cookies and (pairs := cookie_pairs(lease.cookies, lease.url)):
            request.headers["Cookie"] = cookie_header(pairs)
        if lease.page_state:
            request.headers.update(PageState.unpack(lease.page_state).conditions())
        return request

    def plain(self, href: str, **meta: object) -> Request:
        request = Request(href, meta={**UNTHROTTLED, "verbatim_url": True, **meta})
        if self._credentials:
            origin = origin_of(href)
            # Also after a move to https, but never after a move from it.
            for known in (origin, origin.replace("https:", "http:", 1)):
                if known in self._credentials:
                    request.headers.setdefault("Authorization", self._credentials[known])
        return request

    def to_url(self, request: Request, has_parent: bool) -> tuple[Url, Extra]:
        """Raises NotSerialisable."""
        payload = self.encode(request)
        identity = self._spider.crawler.request_fingerprinter.fingerprint(request)
        if request.dont_filter:
            identity += self._distinction(request, identity, has_parent)
        scheme = request.url.partition(":")[0]
        _, host, href = parse_url(request.url) or (b"", f"({scheme})", f"{scheme}:")
        priority = max(-_MAX_PRIORITY, min(request.priority, _MAX_PRIORITY))
        return Url(make_key(host, identity), host, href), Extra(priority, payload=payload)

    def undo_middlewares(self, follow_up: Request, visit: Visit) -> None:
        """Take from a retry or a redirect what middlewares put on the request that was sent.

        It may be secret, and they will put it on again.
        """
        if (sent := visit.sent_headers) is None:
            return
        original = self.for_lease(visit.lease)
        for name in list(follow_up.headers):
            if follow_up.headers.getlist(name) == sent.getlist(name):
                del follow_up.headers[name]
                if name in original.headers:
                    follow_up.headers.setlist(name, original.headers.getlist(name))
        if follow_up.meta.get("proxy") == visit.sent_proxy:
            for key in _PROXY_META:
                follow_up.meta.pop(key, None)
            follow_up.meta.update({k: original.meta[k] for k in _PROXY_META if k in original.meta})

    def encode(self, request: Request) -> bytes:
        return encode_request(request, self._spider)

    def proxy_meta(self, lease: Lease) -> dict[str, object]:
        """So that a request's robots.txt takes the same way as the request."""
        with contextlib.suppress(DamagedEntry):
            meta = self.for_lease(lease).meta
            return {key: meta[key] for key in _PROXY_META if key in meta}
        return {}

    def _distinction(self, request: Request, fingerprint: bytes, has_parent: bool) -> bytes:
        if has_parent or not request.meta.get("is_start_request"):
            return secrets.token_bytes(8)
        # Every worker runs start(): the nth copy of a request is the same one for all of them.
        short = xxh3_64_intdigest(fingerprint)
        self._starts[short] += 1
        return b"start %d" % self._starts[short]
