"""`generic`: arguments in, pages and links out."""

from collections.abc import Iterator
from typing import Any

from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.frontier.messages import Result
from crawler.pages.page import media_type, read_page
from crawler.scheduling.errands import REDIRECTS, redirect_target
from crawler.scheduling.plan import LinkSpider
from crawler.scheduling.visit import current_visit

_HTTP = "crawler.scheduling.http.HttpHandler"
SETTINGS: dict[str, Any] = {
    "CRAWL_STORE": True,
    "DOWNLOAD_TIMEOUT": 60,
    "DOWNLOAD_MAXSIZE": 32 * 1024 * 1024,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_HANDLERS_BASE": {"http": _HTTP, "https": _HTTP},
    "RETRY_TIMES": 3,
    "RETRY_GIVE_UP_LOG_LEVEL": "INFO",
    # Redirects and links go through the frontier, not through Requests.
    "REDIRECT_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "COOKIES_ENABLED": False,
    "SPIDER_MIDDLEWARES_BASE": {},
    # Scrapy starts this many tasks for every response.
    "CONCURRENT_ITEMS": 1,
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
}


class GenericSpider(LinkSpider):
    name = "generic"

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        # Over the add-on's defaults, but under a project's own settings.
        settings.setdict(SETTINGS, priority=16)
        super().update_settings(settings)

    def parse(self, response: Response) -> Iterator[dict[str, Any]]:
        visit = current_visit()
        if not visit or visit.result is not Result.DONE:
            return
        if response.status >= 300:
            visit.redirect = redirect_target(response)
            visit.is_redirect = bool(visit.redirect)
            if not visit.redirect:
                broken = response.status in REDIRECTS
                reason = "redirect to no http(s) URL" if broken else f"HTTP {response.status}"
                visit.end_as(Result.FAILED, reason)
            return
        lease = visit.lease
        page = read_page(lease.url, visit.content_type, response.body, anchors=visit.wants_anchors)
        visit.page = page
        yield {
            "url": lease.href,
            "status": response.status,
            "title": page.title,
            "text": page.text,
            "content_type": media_type(visit.content_type),
            "depth": lease.depth,
            "score": lease.score,
            "fetched_at": visit.fetched_at,
        }
