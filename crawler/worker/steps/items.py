"""The items that `generic` yields."""

from collections import OrderedDict
from collections.abc import Sequence

from msgspec import structs

from crawler.fetch.fetcher import Fetched
from crawler.frontier.frontier import Frontier
from crawler.frontier.job import Job
from crawler.frontier.messages import Lease
from crawler.pages.extraction import Field, extract
from crawler.pages.opt_outs import opt_outs_in_headers
from crawler.pages.page import Page
from crawler.pages.record import OF_ITEMS, OF_TOPICS, Details, Record
from crawler.store.page_log import Change
from crawler.web.content_signals import ContentSignals
from crawler.web.media import media_type
from crawler.web.robots import product_token
from crawler.worker.products import Classification, Item, Parsed

_REMEMBERED_ORIGINS = 10_000


class Items:
    def __init__(self, frontier: Frontier, robots_agent: str) -> None:
        self._frontier, self._agent = frontier, product_token(robots_agent)
        self._signals: OrderedDict[tuple[str, float], ContentSignals] = OrderedDict()

    async def make(self, fetched: Fetched, parsed: Parsed, verdict: Classification) -> Item | None:
        """With the opt-outs that are declared outside the page's body."""
        if parsed.page and (details := parsed.page.details):
            details.add_opt_outs(await self.opt_outs(fetched))
        return item_of(fetched, parsed, verdict, self._frontier.job.extraction)

    async def opt_outs(self, fetched: Fetched) -> set[str]:
        """In its headers and in robots.txt."""
        assert fetched.response
        headers = fetched.response.headers.items()
        pairs = ((name, value) for name, values in headers for value in values)
        return {*opt_outs_in_headers(pairs, self._agent), *await self._refusals(fetched.lease)}

    async def _refusals(self, lease: Lease) -> set[str]:
        if lease.robots_version is None:
            return set()
        version = (lease.url.origin, lease.robots_version)
        if not (signals := self._signals.pop(version, None)):
            signals = ContentSignals(await self._frontier.robots_text(lease), self._agent)
        self._signals[version] = signals
        if len(self._signals) > _REMEMBERED_ORIGINS:
            self._signals.popitem(last=False)
        return signals.refusals(lease.href)


def item_of(
    fetched: Fetched, parsed: Parsed, classification: Classification, extraction: Sequence[Field]
) -> Item | None:
    page = parsed.page
    if not (parsed.is_wanted and page) or page.noindex or classification.is_below_threshold:
        return None
    return _usual_fields(fetched, page, classification) | extract(extraction, parsed.document)


def item_of_gone(fetched: Fetched, job: Job) -> Item:
    """For a page that once made an item, and no longer does."""
    page = Page(details=Details() if job.identity.markdown else None)
    own_fields = {field.name: None for field in job.extraction}
    return (
        _usual_fields(fetched, page, Classification()) | own_fields | {"change": str(Change.GONE)}
    )


def _usual_fields(fetched: Fetched, page: Page, classification: Classification) -> Item:
    assert fetched.response
    record = Record(
        url=fetched.lease.href,
        status=fetched.response.status,
        title=page.title,
        text=page.text,
        content_type=media_type(fetched.content_type),
        depth=fetched.lease.depth,
        score=fetched.lease.score,
        fetched_at=fetched.at,
        canonical=page.canonical,
        junk=classification.junk and str(classification.junk),
        duplicate_of=classification.duplicate_of,
        relevance=page.relevance,
        category=page.category,
    )
    item = record.fields(OF_ITEMS if classification.is_on_topic is None else OF_ITEMS + OF_TOPICS)
    return item | structs.asdict(page.details) if page.details else item
