"""The seam by which forms, logins and rendering take part in a crawl."""

from collections.abc import Sequence

from scrapy.http import Response

from crawler.pages.page import Page
from crawler.pages.reader import Document
from crawler.scheduling.link_spider import JobContext
from crawler.scheduling.visit import Visit
from crawler.web.urls import Url

# Keys of `Request.meta`.
UNSIGNED = "without_login"
FOR_PAGE = "for_page"
"""On a script's request for data: the visit of its page."""
IS_HELD = "is_held_by_login"
"""Its answer has come, and waits while the session is checked or renewed."""


class Facet:
    """Each worker has its own. A CrawlError from any method stops the worker, and loses no URL."""

    wants_anchors = False
    peers: Sequence["Facet"] = ()
    """All of the worker's facets."""

    def __init__(self, context: JobContext) -> None:
        self.context = context

    async def prepare(self) -> None:
        """Before the first claim."""

    def rule_against(self, url: Url) -> str | None:
        """The name of a rule that drops this link, if one does."""
        return None

    async def reshape(self, visit: Visit, response: Response, document: Document) -> Document:
        """The document that is to be read in place of one that came with a 2xx status."""
        return document

    async def on_page(self, visit: Visit, document: Document, page: Page) -> None:
        """After a page's links are in `visit.outcome`. What is added is committed with them."""

    async def on_no_page(self, visit: Visit) -> None:
        """For any other answer: a redirect, an error, an unwanted type, a page with no change."""

    async def on_idle(self) -> bool:
        """When the job seems to be complete. Returns whether it has added URLs."""
        return False

    async def findings(self) -> dict[str, str]:
        """Lines for the crawl's summary."""
        return {}

    async def close(self) -> None:
        """When the worker leaves."""
