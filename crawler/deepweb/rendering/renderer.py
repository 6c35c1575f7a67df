"""Renders a worker's pages, and gives one that a crash has cut short another try."""

from collections.abc import Callable

from scrapy.http import Response

from crawler.deepweb.rendering.browser import Browser
from crawler.deepweb.rendering.cache import Cache
from crawler.deepweb.rendering.fetching import Hosts, ScriptFetcher
from crawler.deepweb.rendering.options import Options
from crawler.deepweb.rendering.showing import NotRendered, Showing
from crawler.deepweb.rendering.traffic import Traffic
from crawler.fetch.slot import HostSlot
from crawler.frontier.not_done import Retry
from crawler.pages.document import Document
from crawler.web.urls import Url
from crawler.worker.context import JobContext
from crawler.worker.products import Rendering

# For a page whose site has failed one of its requests.
MAX_RETRIES = 2


class Renderer:
    def __init__(
        self, context: JobContext, options: Options, rule: Callable[[Url], str | None]
    ) -> None:
        self._context, self._options, self._rule = context, options, rule
        self._hosts, self._cache = Hosts(context.config.robots_agent), Cache()
        self._browser = Browser(options, context.crawler.settings["USER_AGENT"], context.note)

    async def render(self, slot: HostSlot, response: Response, document: Document) -> Rendering:
        """Raises Retry if its site has failed one of its requests, and what a login raises."""
        if self._context.frontier.job.identity.login:
            response = response.replace()
            response.headers.pop("Set-Cookie", None)  # A script could write it into the page.
        try:
            return Rendering(await self._show(slot, response, document, alone=False))
        except NotRendered as error:
            if not error.may_be_innocent:
                return Rendering(failure=str(error))
        try:
            return Rendering(await self._show(slot, response, document, alone=True))
        except NotRendered as error:
            return Rendering(failure=str(error))

    async def _show(
        self, slot: HostSlot, response: Response, document: Document, alone: bool
    ) -> bytes:
        fetcher = ScriptFetcher(self._context, self._hosts, slot, self._rule)
        traffic = Traffic(fetcher, self._cache, self._options, slot.lease, response)
        try:
            async with self._browser.place(alone) as chromium:
                html = await Showing(chromium, traffic, self._options, document).run()
        except NotRendered:
            if not traffic.interruption:
                raise
        if traffic.interruption:
            raise traffic.interruption
        if (traffic.has_faltered or traffic.throttle) and slot.lease.tries < MAX_RETRIES:
            raise Retry(traffic.throttle)
        return html

    async def close(self) -> None:
        await self._browser.close()
