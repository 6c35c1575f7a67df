"""A 407 from our proxy is no fault of a URL or of its host."""

import logging
import time
from urllib.parse import urlsplit

from scrapy import Request

from crawler.errors import CrawlError

logger = logging.getLogger(__name__)

MAX_PAUSE_SECONDS = 30
# How often the proxy may refuse one URL while it serves others.
PAUSES_FOR_ONE_URL = 2


class ProxyWatch:
    """Pauses the crawl for 1, 2, 4 ... seconds. Only a request can tell that the fault has gone."""

    def __init__(self, outage_seconds: float) -> None:
        self._outage_seconds = outage_seconds
        self._refused_since: float | None = None
        self._paused_until = 0.0
        self._complaint = ""
        self._refused: set[str] = set()
        self._pauses: dict[str, int] = {}

    @property
    def is_paused(self) -> bool:
        return time.monotonic() < self._paused_until

    def refuses(self, request: Request, status: int | None, error: Exception | None) -> bool:
        """Call for each download. With no proxy, or through a tunnel, a 407 is the server's."""
        if not (proxy := request.meta.get("proxy")):
            return False
        is_own = self._pauses.get(request.url, 0) >= PAUSES_FOR_ONE_URL
        is_plain_407 = status == 407 and request.url.startswith("http:") and not is_own
        if is_plain_407 or _is_refused_tunnel(error):
            self._refused.add(request.url)
            self._pause(urlsplit(proxy).netloc.rpartition("@")[2])
            return True
        if status and self._refused_since is not None and not self.is_paused:
            self._pauses = {url: self._pauses.get(url, 0) + 1 for url in self._refused}
            self._refused_since, self._refused = None, set()
            logger.warning("The proxy takes requests again.")
        return False

    def check(self) -> None:
        since = self._refused_since
        if since is not None and self.is_paused and time.monotonic() - since > self._outage_seconds:
            raise CrawlError(
                f"{self._complaint} It has done so for {self._outage_seconds:g} s "
                "(NETWORK_OUTAGE_SECONDS). Run the same command to resume."
            )

    def _pause(self, proxy: str) -> None:
        now = time.monotonic()
        if self._refused_since is None:
            self._refused_since = now
            self._complaint = (
                f"The proxy {proxy} answers HTTP 407: it wants another user name or password."
            )
            logger.warning("%s Pausing.", self._complaint)
        self._paused_until = now + min(now - self._refused_since + 1, MAX_PAUSE_SECONDS)


def _is_refused_tunnel(error: BaseException | None) -> bool:
    """aiohttp's error has the status. Scrapy's own has it only in its text."""
    while error:
        if getattr(error, "status", None) == 407 or "'status': 407" in str(error):
            return True
        error = error.__cause__
    return False
