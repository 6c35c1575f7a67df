"""Redirects: where one leads, what is asked there, and the loop for requests without a lease."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote_from_bytes

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.web.urls import Url, parse_url

REDIRECTS = frozenset({301, 302, 303, 307, 308})
PERMANENT = frozenset({301, 308})
_PRINTABLE = bytes(range(32, 127))
_FOR_ONE_ORIGIN = ("cookie", "authorization")


class TooManyRedirects(IgnoreRequest):
    def __init__(self) -> None:
        super().__init__("max redirections reached")


@dataclass(frozen=True)
class Hop:
    """One request of a redirect chain. The names of its headers are in lower case."""

    url: Url
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""

    def redirected(self, target: Url, status: int) -> "Hop":
        """As a browser does it."""
        left_out = _FOR_ONE_ORIGIN if target.origin != self.url.origin else ()
        headers = {name: value for name, value in self.headers.items() if name not in left_out}
        if self.method in ("GET", "HEAD") or status in (307, 308):
            return Hop(target, self.method, headers, self.body)
        headers.pop("content-type", None)
        return Hop(target, "GET", headers)


def redirect_target(response: Response) -> Url | None:
    if response.status not in REDIRECTS or not (location := response.headers.get(b"Location")):
        return None
    return parse_url(quote_from_bytes(location, _PRINTABLE), response.url)


async def follow_redirects(
    hop: Hop, send: Callable[[Hop], Awaitable[Response]], most: int
) -> Response:
    """The first response that is no redirect. `send` keeps the rules for each hop."""
    for _ in range(most + 1):
        response = await send(hop)
        if not (target := redirect_target(response)):
            return response
        hop = hop.redirected(target, response.status)
    raise TooManyRedirects
