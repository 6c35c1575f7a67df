"""`generic`: arguments in, pages out."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.addon import Crawlrank
from crawler.config.plan import Plan, plan_for_generic
from crawler.fetch.codec import PAGE_ITEM
from crawler.fetch.connector import check_aiohttp
from crawler.scheduling.assembly import OwnSpider
from crawler.spiders.generic_processor import GenericProcessor
from crawler.spiders.tuning import without_unused
from crawler.worker.context import JobContext
from crawler.worker.processor import Processor

# Over the add-on's defaults, but under a project's own settings.
_PRIORITY = 16
_HTTP = "crawler.fetch.handler.HttpHandler"
SETTINGS: dict[str, Any] = {
    "CRAWL_STORE": True,
    "DOWNLOAD_TIMEOUT": 60,
    "DOWNLOAD_MAXSIZE": 50 * 1024 * 1024,
    "DOWNLOAD_WARNSIZE": 0,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_HANDLERS_BASE": {"http": _HTTP, "https": _HTTP},
    # The download handler bounds the memory of bodies.
    "RESPONSE_MAX_ACTIVE_SIZE": 0,
    "RETRY_TIMES": 3,
    "RETRY_GIVE_UP_LOG_LEVEL": "INFO",
    # Redirects and links go through the frontier, not through Requests.
    "REDIRECT_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "COOKIES_ENABLED": False,
    "SPIDER_MIDDLEWARES_BASE": {},
    # A page has one item, which needs no task of its own.
    "CONCURRENT_ITEMS": 1,
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
    "LOG_FORMATTER": "crawler.spiders.tuning.QuietFormatter",
    "STATS_CLASS": "crawler.spiders.tuning.PlainStats",
}


class GenericSpider(OwnSpider):
    """Fetches the pages that its seeds lead to, and yields an item for each.

    A subclass may give `start_urls` or `start()`, and may override `parse`. A page's links are
    followed whatever its callback does, and the requests that it yields are added to them.
    """

    name = "generic"

    def __init__(self, /, **arguments: Any) -> None:
        """An argument that a subclass has declared as an attribute is that subclass's own."""
        own = {
            name: arguments.pop(name)
            for name in list(arguments)
            if name in ("name", "start_urls", "allowed_domains")
            or (hasattr(self, name) and not hasattr(GenericSpider, name))
        }
        super().__init__(**own)
        self.arguments = arguments

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        settings.setdict(SETTINGS, _PRIORITY)
        super().update_settings(settings)
        checks_domains = bool(getattr(cls, "allowed_domains", None))
        settings.setdict(without_unused(settings, checks_domains), _PRIORITY)
        settings.set("ADDONS", {}, _PRIORITY)  # Or Scrapy 2.20 would put its empty default back.
        settings.setdefault_in_component_priority_dict("ADDONS", Crawlrank, 0)

    async def start(self) -> AsyncIterator[Any]:
        """`start_urls` are seeds, and so need no requests."""
        return
        yield

    async def parse(self, response: Response) -> AsyncIterator[dict[str, Any]]:
        if item := response.meta.get(PAGE_ITEM):
            yield item

    async def crawl_plan(self) -> Plan:
        await check_aiohttp()
        has_start_requests = type(self).start is not GenericSpider.start
        return plan_for_generic(self, self.arguments, has_start_requests)

    def crawl_processor(self, context: JobContext) -> Processor:
        return GenericProcessor(context)
