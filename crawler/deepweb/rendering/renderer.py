"""Renders a worker's pages, and gives one that a crash has cut short another try."""

from collections.abc import Callable

from scrapy.http import Response

from crawler.deepweb.rendering.browser import Browser
from crawler.deepweb.rendering.cache import Cache
from crawler.deepweb.rendering.fetching import Fetcher, Hosts
from crawler.deepweb.rendering.options import Options
from crawler.deepweb.rendering.showing import NotRendered, Showing
from crawler.deepweb.rendering.traffic import Traffic
from crawler.frontier.messages import Result
from crawler.pages.reader import Document
from crawler.scheduling.link_spider import JobContext
from crawler.scheduling.visit import Visit
from crawler.web.urls import Url

# For a page whose site has failed one of its requests.
MAX_RETRIES = 2


class Renderer:
    def __init__(
        self, context: JobContext, options: Options, rule: Callable[[Url], str | None]
    ) -> None:
        self._context, self._options, self._rule = context, options, rule
        self._browser = Browser(options, context.crawler.settings["USER_AGENT"], context.note)
        self._hosts, self._cache = Hosts(), Cache()

    async def render(self, visit: Visit, response: Response, document: Document) -> None:
        """Sets `visit.rendering` or `visit.unrendered`; or has the visit tried again."""
        if self._context.frontier.job.identity.login:
            response = response.replace()
            response.headers.pop("Set-Cookie", None)  # A script could write it into the page.
        for alone in (False, True):
            fetcher = Fetcher(self._context, self._hosts, visit, self._rule)
            traffic = Traffic(fetcher, self._cache, self._options, visit.lease, response)
            try:
                async with self._browser.place(alone) as chromium:
                    body = await Showing(chromium, traffic, self._options, document).run()
            except NotRendered as error:
                if visit.result is Result.RELEASED:
                    return
                if error.may_be_innocent and not alone:
                    continue
                visit.unrendered = str(error)
                return
            if visit.result is Result.RELEASED:  # The login has handed it back.
                return
            if (traffic.has_faltered or traffic.throttle) and visit.lease.tries < MAX_RETRIES:
                visit.outcome.fetch_status = traffic.throttle or visit.outcome.fetch_status
                visit.end_as(Result.RETRY)
            else:
                visit.rendering = body
            return

    async def close(self) -> None:
        await self._browser.close()
