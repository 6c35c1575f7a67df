"""Two of Scrapy's components, without work that they would do in vain for every page."""

import logging
from typing import Any

from scrapy.logformatter import LogFormatter, LogFormatterResult
from scrapy.statscollectors import MemoryStatsCollector
from scrapy.utils.log import get_scrapy_root_handler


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
