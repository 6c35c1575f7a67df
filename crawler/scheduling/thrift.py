"""Spares Scrapy work that it would do in vain, for every page or at every start."""

import logging
from typing import Any

from scrapy.logformatter import LogFormatter, LogFormatterResult
from scrapy.settings import BaseSettings
from scrapy.statscollectors import MemoryStatsCollector
from scrapy.utils.log import get_scrapy_root_handler


def leave_out_unused(settings: BaseSettings) -> None:
    """For `generic`, which has its own scope."""
    _drop(settings["DOWNLOADER_MIDDLEWARES_BASE"], "OffsiteMiddleware")
    # Scrapy would import these, and only then learn that they are turned off.
    if not settings.getbool("COOKIES_ENABLED"):
        _drop(settings["DOWNLOADER_MIDDLEWARES_BASE"], "CookiesMiddleware")
    if not settings.getbool("REMOTE_CONTROL_ENABLED"):
        _drop(settings["EXTENSIONS_BASE"], "RemoteControl")
    # It would bring in all of Twisted's HTTP client.
    errors = settings.getlist("RETRY_EXCEPTIONS")
    settings.set("RETRY_EXCEPTIONS", [e for e in errors if not str(e).endswith(".TunnelError")], 0)


def _drop(components: BaseSettings, name: str) -> None:
    for path in [path for path in components if str(path).endswith(f".{name}")]:
        del components[path]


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
