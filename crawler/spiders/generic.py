"""`generic`: arguments in, pages out."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.addon import USER_AGENT, Crawlrank
from crawler.config.arguments import SPIDER_ARGUMENTS
from crawler.config.plan import Plan, plan_for_generic
from crawler.fetch.codec import PAGE_ITEM
from crawler.fetch.dns import CachingResolver
from crawler.fetch.download_settings import read_download_settings
from crawler.fetch.proxies import use_proxies_in_environment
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
    "USER_AGENT": USER_AGENT,
    # Scrapy's also ask for English, and so get none of a site's pages in its own language.
    "DEFAULT_REQUEST_HEADERS": {
        "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
    },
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
        """A subclass's attribute is the default of the argument of its name, ours or its own."""
        own = {name: arguments.pop(name) for name in list(arguments) if self._is_its_own(name)}
        if isinstance(domains := own.get("allowed_domains"), str):
            own["allowed_domains"] = domains.split(",")
        super().__init__(**own)
        defaults = {name: getattr(self, name, None) for name in SPIDER_ARGUMENTS}
        defaults = {k: v for k, v in defaults.items() if v is not None and not callable(v)}
        self.arguments = defaults | arguments

    def _is_its_own(self, name: str) -> bool:
        if type(self) is GenericSpider or name in SPIDER_ARGUMENTS:
            return False
        is_declared = hasattr(self, name) and not hasattr(GenericSpider, name)
        return is_declared or name in ("name", "start_urls", "allowed_domains")

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        settings.setdict(SETTINGS, _PRIORITY)
        super().update_settings(settings)
        settings.setdict(without_unused(settings, cls is not GenericSpider), _PRIORITY)
        settings.set("ADDONS", {}, _PRIORITY)  # Or Scrapy 2.20 would put its empty default back.
        settings.setdefault_in_component_priority_dict("ADDONS", Crawlrank, 0)

    async def start(self) -> AsyncIterator[Any]:
        """Unless this is overridden, `start_urls` are seeds, and so need no requests."""
        if self._has_own_start:
            async for request in super().start():
                yield request

    @property
    def _has_own_start(self) -> bool:
        return type(self).start is not GenericSpider.start

    async def parse(self, response: Response) -> AsyncIterator[dict[str, Any]]:
        if item := response.meta.get(PAGE_ITEM):
            yield item

    async def crawl_plan(self) -> Plan:
        from crawler.fetch.connector import check_aiohttp  # See `import_aiohttp_alone`.

        await check_aiohttp()
        use_proxies_in_environment(self.crawler)
        downloads = read_download_settings(self.settings)
        CachingResolver.of(self.crawler).set_limits(downloads.dns_timeout, downloads.dns_cache_size)
        return plan_for_generic(self, self.arguments, self._has_own_start)

    def crawl_processor(self, context: JobContext) -> Processor:
        return GenericProcessor(context)
