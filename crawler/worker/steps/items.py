"""The items that `generic` yields."""

from collections.abc import Sequence

from crawler.fetch.fetcher import Fetched
from crawler.pages.extraction import Field, extract
from crawler.pages.page import Page
from crawler.store.page_log import Change
from crawler.web.media import media_type
from crawler.worker.products import Item, Parsed, Verdict


def item_of(
    fetched: Fetched, parsed: Parsed, verdict: Verdict, extraction: Sequence[Field]
) -> Item | None:
    page = parsed.page
    if not (parsed.is_wanted and page) or page.noindex or verdict.is_below_threshold:
        return None
    return _usual_fields(fetched, page, verdict) | extract(extraction, parsed.document)


def item_of_gone(fetched: Fetched, extraction: Sequence[Field]) -> Item:
    """For a page that once made an item, and no longer does."""
    own_fields = {field.name: None for field in extraction}
    return _usual_fields(fetched, Page(), Verdict()) | own_fields | {"change": str(Change.GONE)}


def _usual_fields(fetched: Fetched, page: Page, verdict: Verdict) -> Item:
    assert fetched.response
    item = {
        "url": fetched.lease.href,
        "status": fetched.response.status,
        "title": page.title,
        "text": page.text,
        "content_type": media_type(fetched.content_type),
        "depth": fetched.lease.depth,
        "score": fetched.lease.score,
        "fetched_at": fetched.at,
        "canonical": page.canonical,
        "junk": verdict.junk and str(verdict.junk),
        "duplicate_of": verdict.duplicate_of,
    }
    if verdict.is_on_topic is not None:
        item |= {"relevance": page.relevance, "category": page.category}
    return item
