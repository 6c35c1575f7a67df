"""Other projects' spiders: a lease becomes a request, and the end of its output an outcome."""

import contextlib
from collections.abc import Sequence

from scrapy import Request
from twisted.python.failure import Failure

from crawler.fetch.documents import document_of
from crawler.fetch.fetcher import Fetched
from crawler.fetch.requests import BROWSER_PAGE
from crawler.fetch.slot import HostSlot
from crawler.frontier.messages import Extra, Outcome
from crawler.frontier.not_done import Released, Retry
from crawler.frontier.restarts import restart
from crawler.pages.content import TemplateLearner
from crawler.pages.nesting import TooDeep
from crawler.pages.page import Page
from crawler.pages.reader import PageReader
from crawler.scheduling.redis_spiders import ListReader
from crawler.scheduling.sessions import cookies_to_share
from crawler.web.robots import product_token
from crawler.web.urls import Url
from crawler.worker.context import JobContext
from crawler.worker.output import Emitted, Yielded
from crawler.worker.processor import Processor, Seed
from crawler.worker.products import Classification, Links, PageResult
from crawler.worker.steps.classifier import is_relevant
from crawler.worker.steps.walls import Walls


class SpiderAdapter(Processor):
    """The spider chooses the links, and Scrapy's middlewares do what they always do."""

    def __init__(self, context: JobContext) -> None:
        super().__init__(context)
        self._walls = Walls()
        self._start_pages: list[tuple[Url, Extra]] = []
        """Those that have yet to reach the frontier."""
        self._has_start_pages = False
        self._topic = context.strategy.options.topic
        self._shares_cookies = context.crawler.settings.getbool("COOKIES_ENABLED")
        self._list_reader = ListReader.for_spider(context.crawler, context.frontier.connection)
        self._reader = PageReader(
            context.scope.canonicalizer,
            product_token(context.config.robots_agent),
            anchors=context.strategy.reads_text,
            main_text=bool(self._topic),
            templates=TemplateLearner(),
            places=context.strategy.learns_groups or context.strategy.learns_waste,
        )

    async def process(self, slot: HostSlot) -> Outcome:
        fetched = await self.context.fetcher.fetch(slot, self.context.engine.download)
        fetched = self._walls.screen(fetched)
        cookies = cookies_to_share(fetched) if self._shares_cookies else ()
        slot.served = fetched.as_served(cookies)
        emitted = await slot.leave_if_slow(self._emit(fetched))
        failure = fetched.failure or emitted.failure
        if isinstance(emitted.failure, Released):
            failure = emitted.failure
        page, classification = await self._read(fetched)
        if self._reader.anchors or self._reader.places:
            page = self._with_anchors(page or Page(), emitted.requests)
        urls = [(each.url, each.extra) for each in emitted.requests]
        links = Links(is_redirect=bool(fetched.follow_up))
        if not isinstance(failure, Released):
            links = links.plus(urls)
        result = PageResult(fetched, failure, links, page, classification)
        outcome = self.context.conclusion.outcome_of(result)
        outcome.cookies = cookies
        return outcome

    def seed_for(self, request: Request) -> Seed:
        seed = self.context.requests.to_url(request, is_start=True)
        is_start_page = request.dont_filter and request.meta.get("is_start_request")
        if is_start_page and self.context.frontier.job.run.number > 1:
            self._start_pages.append(seed)
            self._has_start_pages = True
        return seed

    async def add_seeds(self, seeds: list[Seed]) -> None:
        starts = [*self._start_pages]
        await restart(self.context.frontier, starts, self.context.strategy.seed_score)
        del self._start_pages[: len(starts)]
        await super().add_seeds(seeds)

    async def look_for_seeds(self, is_idle: bool) -> None:
        if self._list_reader and is_idle:
            self._list_reader.read()

    async def findings(self) -> dict[str, str]:
        frontier = self.context.frontier
        if (run := frontier.job.run).number == 1:
            return {}
        fetched = int(frontier.total("ended")) - run.ended_before
        text = f"{fetched:,} fetched in run {run.number}"
        if not (fetched or self._has_start_pages or self._list_reader):
            text += "; a start request is fetched again only if it says dont_filter=True"
        return {"Run": text}

    async def _emit(self, fetched: Fetched) -> Emitted:
        output, to_url = self.context.output, self.context.requests.to_url
        request = fetched.request
        if not request:
            return Emitted()
        goes_back = isinstance(fetched.failure, Released | Retry)
        if goes_back or fetched.follow_up:
            await _close_browser_page(request)
        if goes_back:
            return Emitted()
        if fetched.follow_up:
            return output.schedule(fetched.follow_up, to_url)
        if fetched.response:
            return await output.emit(fetched.response, request, to_url)
        if fetched.error and request.errback:
            failure = Failure(fetched.error)  # type: ignore[no-untyped-call]
            return await output.emit(failure, request, to_url)
        return Emitted()

    async def _read(self, fetched: Fetched) -> tuple[Page | None, Classification]:
        """Only if the strategy or the topic goes by the page."""
        response, lease = fetched.response, fetched.lease
        is_needed = self._topic or self._reader.anchors or self._reader.places
        if not (is_needed and response and not fetched.failure and lease.href.startswith("http")):
            return None, Classification()
        try:
            page = self._reader.read(document_of(lease.url, response.body, response.headers))
        except TooDeep:
            return None, Classification()
        return page, Classification(is_on_topic=await is_relevant(page, self._topic))

    def _with_anchors(self, page: Page, yielded: Sequence[Yielded]) -> Page:
        """A request is known by its fingerprint, and so not by the key of its link in the page."""
        anchors, contexts, places = {}, {}, {}
        for request, url, _ in yielded:
            link = self.context.scope.canonicalizer.parse(request.url) or url
            anchors[url.key] = page.anchors.get(link.key) or str(request.meta.get("link_text", ""))
            contexts[url.key] = page.contexts.get(link.key, "")
            if place := page.places.get(link.key):
                places[url.key] = place
        page.anchors, page.contexts, page.places = anchors, contexts, places
        return page


async def _close_browser_page(request: Request) -> None:
    """No callback will, and the next try may be another worker's."""
    if page := request.meta.get(BROWSER_PAGE):
        with contextlib.suppress(Exception):  # The browser may have gone.
            await page.close()
