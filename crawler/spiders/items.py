"""The items that `generic` yields."""

from typing import Any

from scrapy.http import Response

from crawler.pages.page import Page
from crawler.scheduling.visit import Visit
from crawler.web.media import media_type

Item = dict[str, Any]


def item_of(visit: Visit, response: Response, page: Page) -> Item:
    item = {
        "url": visit.lease.href,
        "status": response.status,
        "title": page.title,
        "text": page.text,
        "content_type": media_type(visit.content_type),
        "depth": visit.lease.depth,
        "score": visit.lease.score,
        "fetched_at": visit.fetched_at,
        "canonical": page.canonical,
        "junk": visit.outcome.junk and str(visit.outcome.junk),
        "duplicate_of": visit.duplicate_of,
    }
    if visit.outcome.is_on_topic is not None:
        item |= {"relevance": page.relevance, "category": page.category}
    return item
