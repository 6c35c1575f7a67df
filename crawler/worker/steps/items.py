"""The items that `generic` yields."""

from collections.abc import Sequence

from crawler.fetch.fetcher import Fetched
from crawler.pages.extraction import Field, extract
from crawler.pages.page import Page
from crawler.store.page_log import Change
from crawler.web.media import media_type
from crawler.worker.products import Classification, Item, Parsed


def item_of(
    fetched: Fetched, parsed: Parsed, classification: Classification, extraction: Sequence[Field]
) -> Item | None:
    page = parsed.page
    if not (parsed.is_wanted and page) or page.noindex or classification.is_below_threshold:
        return None
    return _usual_fields(fetched, page, classification) | extract(extraction, parsed.document)


def item_of_gone(fetched: Fetched, extraction: Sequence[Field]) -> Item:
    """For a page that once made an item, and no longer does."""
    own_fields = {field.name: None for field in extraction}
    return (
        _usual_fields(fetched, Page(), Classification()) | own_fields | {"change": str(Change.GONE)}
    )


def _usual_fields(fetched: Fetched, page: Page, classification: Classification) -> Item:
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
        "junk": classification.junk and str(classification.junk),
        "duplicate_of": classification.duplicate_of,
    }
    if classification.is_on_topic is not None:
        item |= {"relevance": page.relevance, "category": page.category}
    return item
