"""Reads another spider's pages, for a strategy or a topic that goes by them."""

from collections.abc import Sequence

from crawler.fetch.documents import document_of
from crawler.fetch.fetcher import Fetched
from crawler.pages.content import TemplateLearner
from crawler.pages.nesting import TooDeep
from crawler.pages.page import Page
from crawler.pages.reader import PageReader
from crawler.web.robots import product_token
from crawler.worker.context import JobContext
from crawler.worker.output import Yielded
from crawler.worker.products import Classification
from crawler.worker.steps.classifier import is_relevant


class PageReading:
    def __init__(self, context: JobContext) -> None:
        self._canonicalizer = context.scope.canonicalizer
        self._topic = context.strategy.options.topic
        self._reader = PageReader(
            self._canonicalizer,
            product_token(context.config.robots_agent),
            anchors=context.strategy.reads_text,
            main_text=bool(self._topic),
            templates=TemplateLearner(),
            places=context.strategy.learns_groups or context.strategy.learns_waste,
        )

    async def read(
        self, fetched: Fetched, yielded: Sequence[Yielded]
    ) -> tuple[Page | None, Classification]:
        page = self._page_of(fetched)
        is_on_topic = await is_relevant(page, self._topic) if page else None
        if self._reader.anchors or self._reader.places:
            page = self._with_anchors(page or Page(), yielded)
        return page, Classification(is_on_topic=is_on_topic)

    def _page_of(self, fetched: Fetched) -> Page | None:
        response, lease = fetched.response, fetched.lease
        if not response or fetched.failure or not lease.href.startswith("http"):
            return None
        try:
            return self._reader.read(document_of(lease.url, response.body, response.headers))
        except TooDeep:
            return None

    def _with_anchors(self, page: Page, yielded: Sequence[Yielded]) -> Page:
        """A request is known by its fingerprint, and so not by the key of its link in the page."""
        anchors, contexts, places = {}, {}, {}
        for request, url, _ in yielded:
            link = self._canonicalizer.parse(request.url) or url
            anchors[url.key] = page.anchors.get(link.key) or str(request.meta.get("link_text", ""))
            contexts[url.key] = page.contexts.get(link.key, "")
            if place := page.places.get(link.key):
                places[url.key] = place
        page.anchors, page.contexts, page.places = anchors, contexts, places
        return page
