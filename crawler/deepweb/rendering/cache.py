"""The scripts and style sheets that a site's pages share, kept from one page to the next."""

import re
import time
from collections import OrderedDict

from scrapy.http import Response

MAX_BYTES, ENTRY_BYTES, MAX_SECONDS = 64 * 1024 * 1024, 4096, 600
_MAX_AGE = re.compile(rb"\bmax-age=(\d{1,10})")


class Cache:
    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self._room = max_bytes
        self._entries: OrderedDict[str, tuple[Response, float, float]] = OrderedDict()

    def get(self, href: str, newer_than: float) -> Response | None:
        if href not in self._entries:
            return None
        self._entries.move_to_end(href)
        response, stored_at, until = self._entries[href]
        return response if stored_at > newer_than and time.monotonic() < until else None

    def offer(self, href: str, response: Response, is_code: bool) -> None:
        """Data is kept only if its server says that anyone may be given it again."""
        control = b",".join(response.headers.getlist("Cache-Control")).lower()
        seconds = MAX_SECONDS if is_code else 0
        if not is_code and (found := _MAX_AGE.search(control)):
            varies = (response.headers.get("Vary") or b"").lower().replace(b"accept-encoding", b"")
            is_for_all = not (varies or b"private" in control or b"no-cache" in control)
            seconds = min(int(found[1]), MAX_SECONDS) if is_for_all else 0
        if not seconds or b"no-store" in control or response.status not in (200, 301, 308, 404):
            return
        self._forget(href)
        kept = response.replace(request=None)
        kept.headers.pop("Set-Cookie", None)
        self._entries[href] = kept, time.monotonic(), time.monotonic() + seconds
        self._room -= len(kept.body) + ENTRY_BYTES
        while self._room < 0:
            self._forget(next(iter(self._entries)))

    def _forget(self, href: str) -> None:
        if entry := self._entries.pop(href, None):
            self._room += len(entry[0].body) + ENTRY_BYTES
