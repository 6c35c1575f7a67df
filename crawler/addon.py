"""Puts a Scrapy project on the frontier: `ADDONS = {"crawler.addon.Crawlrank": 0}`."""

from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import Settings

import crawler.namesakes  # noqa: F401  # It refuses to be part of another package `crawler`.
from crawler import __version__, collector

with collector.resting():
    from crawler.config.settings import given_redis, has_own_user_agent, redis_for, tidy_settings
    from crawler.config.throttling import SLOT
    from crawler.console.display import WORKER_NUMBER
    from crawler.console.scrapy_lines import keep_scrapys_lines
    from crawler.errors import CrawlError
    from crawler.scheduling.feed_history import numbered
    from crawler.scheduling.redis_spiders import is_redis_spider
    from crawler.web.urls import SESSION_PARAMETERS, TRACKING_PARAMETERS
    from crawler.worker.uploads import UPLOAD_DEFAULTS

_SCRAPY_FEEDS = "scrapy.extensions.feedexport.FeedExporter"
_DURABLE_FEEDS = "crawler.scheduling.feeds.DurableFeeds"
USER_AGENT = f"Crawlrank/{__version__}"
DEFAULTS = {
    "CRAWL_DIR": "crawls",
    "ROBOTSTXT_OBEY": True,
    "CRAWL_STORE": False,
    "REFETCH_MISSING": False,
    "CRAWL_CONTACT": "",
    "WARC_MAX_BYTES": 1_000_000_000,
    "READER_PROCESSES": None,
    "LEASE_SECONDS": 30,
    "RUN_GAP_SECONDS": 0,
    "DEPLOY_WAIT_SECONDS": 60,
    "REDIS_OUTAGE_SECONDS": 300,
    "NETWORK_OUTAGE_SECONDS": 3600,
    "FRONTIER_PARTITIONS": None,
    "HOST_AFFINITY": None,
    "HOST_PINS": "",
    "WORKER_LABEL": "",
    "HOST_RESOLVER": "crawler.scheduling.resolver.Resolver",
    "TRACKING_PARAMETERS": TRACKING_PARAMETERS,
    "SESSION_PARAMETERS": SESSION_PARAMETERS,
    "LOGSTATS_INTERVAL": 10,
    **UPLOAD_DEFAULTS,
}


class Crawlrank:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def update_settings(self, settings: Settings) -> None:
        if self._is_for_debugging():
            # `generic` cannot download without it.
            resolver = settings.get("HOST_RESOLVER", DEFAULTS["HOST_RESOLVER"])
            _overrule(settings, "EXTENSIONS", {resolver: 0, **settings.getdict("EXTENSIONS")})
            return
        collector.note_starting()
        self._crawler.signals.connect(collector.note_started, signals.engine_started)
        self._crawler.signals.connect(collector.note_stopped, signals.engine_stopped)
        settings.setdict(DEFAULTS, "addon")
        # Over any other, such as scrapy-redis's, that the project still names.
        _overrule(settings, "SCHEDULER", "crawler.scheduling.scheduler.Scheduler")
        tidy_settings(settings)
        keep_scrapys_lines(settings)
        self._set_user_agent(settings)
        self._set_components(settings)
        self._set_redis(settings)
        if number := settings.getint(WORKER_NUMBER):
            feeds = {numbered(uri, number): how for uri, how in settings.getdict("FEEDS").items()}
            _overrule(settings, "FEEDS", feeds)

    def _is_for_debugging(self) -> bool:
        """`shell` has no spider yet; `fetch`, `view`, `parse` and `check` lend it their `start`."""
        spider = self._crawler.spider
        return not spider or spider.start.__module__.startswith("scrapy.commands.")

    @staticmethod
    def _set_user_agent(settings: Settings) -> None:
        contact = " ".join(str(settings["CRAWL_CONTACT"]).split())
        if contact and not has_own_user_agent(settings):
            _overrule(settings, "USER_AGENT", f"{USER_AGENT} (+{contact})")

    @staticmethod
    def _set_components(settings: Settings) -> None:
        components: dict[str, dict[object, object]] = {
            "DOWNLOADER_MIDDLEWARES": {
                "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
                "crawler.fetch.exchange.RobotsForOtherDownloads": 100,
                "crawler.scheduling.sessions.SharedCookies": 949,
                "crawler.fetch.exchange.ExchangeMiddleware": 950,
                "crawler.deepweb.login.middleware.LoginMiddleware": 960,
            },
            "SPIDER_MIDDLEWARES": {"crawler.scheduling.scheduler.StartMiddleware": -1000},
            "EXTENSIONS": {
                settings["HOST_RESOLVER"]: 0,
            },
            "DOWNLOAD_SLOTS": {SLOT: {"delay": 0, "concurrency": 1 << 30}},
        }
        if _SCRAPY_FEEDS not in settings.getdict("EXTENSIONS"):
            components["EXTENSIONS"] |= {_SCRAPY_FEEDS: None, _DURABLE_FEEDS: 0}
        for name, ours in components.items():
            _overrule(settings, name, {**ours, **settings.getdict(name)})

    def _set_redis(self, settings: Settings) -> None:
        """scrapy-redis's components would fall back to localhost:6379."""
        try:
            if given_redis(settings):
                return
        except CrawlError:  # The scheduler reports it.
            return
        _overrule(settings, "REDIS_URL", redis_for(settings)[0].url)
        spider: Any = self._crawler.spider
        if is_redis_spider(spider):  # It was made before add-ons were loaded.
            spider.server = None
            spider.setup_redis(self._crawler)


def _overrule(settings: Settings, name: str, value: object) -> None:
    settings.set(name, value, settings.getpriority(name) or "addon")
