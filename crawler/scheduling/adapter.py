"""Other projects' spiders: a lease becomes a request, and the end of its output an outcome."""

import contextlib
import logging
from functools import partial

from scrapy import Request
from twisted.python.failure import Failure

from crawler.fetch.fetcher import Fetched
from crawler.fetch.requests import BROWSER_PAGE
from crawler.fetch.slot import HostSlot
from crawler.frontier.messages import Extra, Lease, Outcome
from crawler.frontier.not_done import Released, Retry
from crawler.frontier.restarts import restart
from crawler.scheduling.redis_spiders import ListReader
from crawler.scheduling.sessions import cookies_to_share
from crawler.web.urls import Url
from crawler.worker.context import JobContext
from crawler.worker.output import Emitted
from crawler.worker.processor import Processor, Seed
from crawler.worker.products import Classification, Links, PageResult
from crawler.worker.steps.walls import Walls

logger = logging.getLogger(__name__)

_USUAL_DUPEFILTERS = ("scrapy.dupefilters.RFPDupeFilter", "scrapy_redis.dupefilter.RFPDupeFilter")
# In a stored request's `meta`: the run in which its callback has raised CloseSpider.
_CLOSED_RUN = "crawlrank_closed_run"


class SpiderAdapter(Processor):
    """The spider chooses the links, and Scrapy's middlewares do what they always do."""

    def __init__(self, context: JobContext) -> None:
        super().__init__(context)
        self._walls = Walls()
        self._start_pages: list[tuple[Url, Extra]] = []
        """Those that have yet to reach the frontier."""
        self._has_start_pages = False
        self._shares_cookies = context.crawler.settings.getbool("COOKIES_ENABLED")
        self._list_reader = ListReader.for_spider(context.crawler, context.frontier.connection)
        self._reading, strategy = None, context.strategy
        goes_by_links = strategy.reads_text or strategy.learns_groups or strategy.learns_waste
        if goes_by_links or strategy.options.topic:
            from crawler.scheduling.page_reading import PageReading  # It is slow to import.

            self._reading = PageReading(context)

    async def process(self, slot: HostSlot) -> Outcome:
        fetched = await self._fetch(slot)
        if slot.lease.href.startswith(("http://", "https://")):  # Not file:, data: or s3:.
            fetched = self._walls.screen(fetched)
        cookies = cookies_to_share(fetched) if self._shares_cookies else ()
        slot.served = fetched.as_served(cookies)
        emitted = await slot.leave_if_slow(self._emit(fetched))
        failure = fetched.failure or emitted.failure
        if isinstance(emitted.failure, Released):
            failure = self._for_next_run(slot.lease)
        page, classification = None, Classification()
        if self._reading:
            page, classification = await self._reading.read(fetched, emitted.requests)
        urls = [(each.url, each.extra) for each in emitted.requests]
        links = Links(is_redirect=bool(fetched.follow_up))
        if not isinstance(failure, Released | Retry):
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

    async def prepare(self) -> None:
        named = self.context.crawler.settings["DUPEFILTER_CLASS"]
        path = f"{named.__module__}.{named.__name__}" if isinstance(named, type) else named
        if path not in _USUAL_DUPEFILTERS:
            logger.warning(
                "DUPEFILTER_CLASS is not used. To say which requests are the same, set "
                "REQUEST_FINGERPRINTER_CLASS; to fetch one again, give it dont_filter=True."
            )

    async def findings(self) -> dict[str, str]:
        frontier = self.context.frontier
        if (run := frontier.job.run).number == 1:
            return {}
        fetched = int(frontier.total("ended")) - run.ended_before
        text = f"{fetched:,} fetched in run {run.number}"
        if not (fetched or self._has_start_pages or self._list_reader):
            text += "; a start request is fetched again only if it says dont_filter=True"
        return {"Run": text}

    def _for_next_run(self, lease: Lease) -> Retry:
        """For a page whose callback has closed the spider, perhaps because it met a ban.

        It would be the first of every later run, and so it must not close those too.
        """
        request = self.context.requests.for_lease(lease)
        request.meta[_CLOSED_RUN] = self.context.frontier.job.run.number
        return Retry(payload=self.context.requests.encode(request))

    def _link_for(self, seen: set[bytes], request: Request) -> Seed | None:
        """`seen` has the keys of its page's requests so far. A repeat is not encoded or kept."""
        url = self.context.requests.url_of(request)
        if url.key in seen:
            self.context.dropped.note(request)
            return None
        extra = self.context.requests.extra_of(request, url)
        seen.add(url.key)
        return url, extra

    async def _fetch(self, slot: HostSlot) -> Fetched:
        """Scrapy's handlers do not say when a request has left, so a delay counts from its answer.

        But slots and AutoThrottle mean requests to overlap, as they do in Scrapy.
        """
        context, lease = self.context, slot.lease
        polite = context.frontier.job.politeness
        overlaps = bool(lease.slot or polite.autothrottle or lease.host in polite.slots)
        return await context.fetcher.fetch(slot, context.engine.download, leaves_at_start=overlaps)

    async def _emit(self, fetched: Fetched) -> Emitted:
        output, to_url = self.context.output, partial(self._link_for, set())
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
        run = self.context.frontier.job.run.number
        may_close = request.meta.pop(_CLOSED_RUN, run) == run
        if fetched.response:
            return await output.emit(fetched.response, request, to_url, may_close)
        if fetched.error and request.errback:
            failure = Failure(fetched.error)  # type: ignore[no-untyped-call]
            return await output.emit(failure, request, to_url, may_close)
        return Emitted()


async def _close_browser_page(request: Request) -> None:
    """No callback will, and the next try may be another worker's."""
    if page := request.meta.get(BROWSER_PAGE):
        with contextlib.suppress(Exception):  # The browser may have gone.
            await page.close()
