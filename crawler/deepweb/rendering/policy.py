"""Which of a script's requests are sent, and which answers it may read."""

import json
import re

from scrapy.http import Response

from crawler.fetch.redirects import Hop
from crawler.web.hosts import site_of
from crawler.web.media import media_type
from crawler.web.urls import Url

CODE, DATA = ("script", "stylesheet"), ("fetch", "xhr")
MAX_POST_BYTES = 1024 * 1024
_QUERY = re.compile(r"(?:\s|#.*\n)*+(?:\{|query\b|fragment\b)")
_MUTATION = re.compile(r"(?:^[ \t]*|\}\s*)(?:mutation|subscription)\b", re.MULTILINE)


def may_send(hop: Hop, kind: str, page: Url) -> bool:
    """Reads only, as far as that can be told. Pages also ask for their content by POST."""
    if hop.method in ("GET", "HEAD"):
        return kind in CODE or kind in DATA
    if hop.method != "POST" or kind not in DATA or len(hop.body) > MAX_POST_BYTES:
        return False
    if not media_type(hop.headers.get("content-type", "")).endswith("json"):
        return False
    try:
        sent = json.loads(hop.body)
    except (ValueError, RecursionError):
        return False
    calls = sent if isinstance(sent, list) and sent else [sent]
    queries = [str(call.get("query", "")) if isinstance(call, dict) else "" for call in calls]
    if any(map(_MUTATION.search, queries)):
        return False
    return site_of(hop.url.host) == site_of(page.host) or all(map(_QUERY.match, queries))


def may_read(url: Url, response: Response, page: Url) -> bool:
    """CORS, which Playwright waives for a routed request: no page may read another's login."""
    allowed = response.headers.get("Access-Control-Allow-Origin")
    return url.origin == page.origin or allowed in (b"*", page.origin.encode())
