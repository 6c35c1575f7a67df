"""Keeps scrapy-redis's spiders reading their list, through outages and while hosts rest."""

import contextlib
import logging
from typing import Any, cast

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from crawler.redis_io.connection import Connection

logger = logging.getLogger(__name__)


def is_redis_spider(spider: object) -> bool:
    """By name, so that other crawls need not import scrapy-redis."""
    return any(kind.__module__ == "scrapy_redis.spiders" for kind in type(spider).__mro__)


class ListReader:
    def __init__(self, crawler: Crawler, connection: Connection) -> None:
        self._spider = cast(Any, crawler.spider)
        self._connection = connection
        crawler.signals.disconnect(self._spider.spider_idle, signals.spider_idle)
        crawler.signals.connect(self._on_idle, signals.spider_idle)

    @classmethod
    def for_spider(cls, crawler: Crawler, connection: Connection) -> "ListReader | None":
        spider: Any = crawler.spider
        is_listening = is_redis_spider(spider) and spider.server is not None
        return cls(crawler, connection) if is_listening else None

    def read(self) -> None:
        """For when the worker has nothing to do, although the job has not ended."""
        with contextlib.suppress(DontCloseSpider):
            self._on_idle()

    def _on_idle(self) -> None:
        # Its client blocks; and an error from it would count as consent to close.
        if self._connection.is_down:
            raise DontCloseSpider
        try:
            self._spider.spider_idle()
        except DontCloseSpider:
            raise
        except Exception as error:
            logger.warning("Reading %s failed: %r", self._spider.redis_key, error)
            raise DontCloseSpider from error
