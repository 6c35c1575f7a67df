"""Spares Scrapy work that it would do in vain, for every page or at every start."""

import logging
import os
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from scrapy.logformatter import LogFormatter, LogFormatterResult
from scrapy.settings import BaseSettings
from scrapy.statscollectors import MemoryStatsCollector
from scrapy.utils.log import get_scrapy_root_handler

from crawler.fetch.proxies import proxies_in_environment
from crawler.worker.page_processor import IS_BARE

_ADD_ON = "crawler.addon.Crawlrank"
_COMPRESSION = "crawler.fetch.compression.CompressionMiddleware"
_COOKIES = "crawler.scheduling.sessions.RequestCookies"
_SCRAPYS_STATS = "scrapy.downloadermiddlewares.stats.DownloaderStats"
_STATS = "crawler.fetch.stats.QuickDownloaderStats"
_SWITCHED = {"COOKIES_ENABLED": "CookiesMiddleware", "REMOTE_CONTROL_ENABLED": "RemoteControl"}


def without_unused(settings: BaseSettings, is_subclass: bool) -> dict[str, Any]:
    """Scrapy's lists of components, less what `generic` never needs. Some are slow to import."""
    is_bare = not (is_subclass or _has_other_components(settings))
    unused = (
        "HttpCompressionMiddleware",
        "TunnelError",
        *(() if is_subclass else ("OffsiteMiddleware", "CookiesMiddleware")),
        *(name for switch, name in _SWITCHED.items() if not settings[switch]),
        *(_idle_middlewares(settings) if is_bare else ()),
    )
    bases = {
        base: {path: n for path, n in settings[base].items() if not str(path).endswith(unused)}
        for base in ("DOWNLOADER_MIDDLEWARES_BASE", "EXTENSIONS_BASE")
    }
    bases["DOWNLOADER_MIDDLEWARES_BASE"][_COMPRESSION] = 590
    if is_bare:
        bases["DOWNLOADER_MIDDLEWARES_BASE"] |= {_SCRAPYS_STATS: None, _STATS: 850}
    if is_subclass:
        bases["DOWNLOADER_MIDDLEWARES_BASE"][_COOKIES] = 701
    errors = [e for e in settings.getlist("RETRY_EXCEPTIONS") if not str(e).endswith(unused)]
    return {**bases, "RETRY_EXCEPTIONS": errors, IS_BARE: is_bare}


def import_aiohttp_alone(settings: BaseSettings) -> None:
    """For a process that only runs `generic`, whose handler brings its own TLS context.

    As it is imported, aiohttp parses all the system's certificates twice, for its default contexts.
    It needs those for a plain URL behind a proxy that speaks TLS.
    """
    if _has_other_components(settings) or proxies_in_environment():
        return
    environment = dict(os.environ)
    os.environ["SSL_CERT_FILE"] = os.devnull
    try:
        import_module("aiohttp")
    finally:
        del os.environ["SSL_CERT_FILE"]
        os.environ.update(environment)


def _has_other_components(settings: BaseSettings) -> bool:
    """Any of them may make requests, or put something into their `meta`."""
    kinds = (
        "ADDONS",
        "DOWNLOADER_MIDDLEWARES",
        "SPIDER_MIDDLEWARES",
        "ITEM_PIPELINES",
        "EXTENSIONS",
    )
    return any(path != _ADD_ON for kind in kinds for path in settings.getdict(kind))


def _idle_middlewares(settings: BaseSettings) -> Iterator[str]:
    yield "UriUserInfoMiddleware"  # The frontier's URLs have none.
    if not (settings["HTTPAUTH_USER"] or settings["HTTPAUTH_PASS"]):
        yield "HttpAuthMiddleware"
    if not proxies_in_environment():
        yield "HttpProxyMiddleware"


class QuietFormatter(LogFormatter):
    """Scrapy makes two log records a page, and only its handler then looks at their level."""

    def crawled(self, *arguments: Any) -> LogFormatterResult | None:  # type: ignore[override]
        return super().crawled(*arguments) if _is_debugging() else None

    def scraped(self, *arguments: Any) -> LogFormatterResult | None:  # type: ignore[override]
        return super().scraped(*arguments) if _is_debugging() else None


class PlainStats(MemoryStatsCollector):
    """Scrapy's checks each use of an attribute for a deprecated argument."""

    __getattribute__ = object.__getattribute__


def _is_debugging() -> bool:
    handler = get_scrapy_root_handler()
    return not handler or handler.level <= logging.DEBUG
