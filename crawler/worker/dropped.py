"""Tells Scrapy of the requests that were dropped as duplicates, as its own scheduler would.

Most are found only when their page is committed, or by the worker that delivers them to another
partition. So the news comes later than in Scrapy, and counts rightly for all workers together.
"""

import contextlib
import logging
from collections.abc import Sequence

from scrapy import Request, signals
from scrapy.crawler import Crawler

from crawler.engine import has_receivers
from crawler.fetch.carried import DamagedEntry
from crawler.fetch.codec import decode_request
from crawler.frontier.partition import Partition

logger = logging.getLogger("scrapy.dupefilters")


class DroppedRequests:
    def __init__(self, crawler: Crawler, partitions: Sequence[Partition]) -> None:
        self._crawler, self._partitions = crawler, partitions
        self._logs = crawler.settings.getbool("DUPEFILTER_DEBUG")
        self.wants_requests = self._logs or has_receivers(crawler, signals.request_dropped)
        """If not, they are only counted, which spares Redis sending them back."""

    def note(self, request: Request) -> None:
        """One that the worker itself knows to be a duplicate."""
        self._count(1)
        self._announce(request)

    def collect(self) -> None:
        """Those that the scripts have found since the last call."""
        for partition in self._partitions:
            if not partition.duplicates:
                continue
            self._count(partition.duplicates)
            payloads = partition.dropped
            partition.duplicates, partition.dropped = 0, []
            for payload in payloads:
                with contextlib.suppress(DamagedEntry):  # Another version of the project made it.
                    assert self._crawler.spider
                    self._announce(decode_request(payload, self._crawler.spider))

    def _count(self, number: int) -> None:
        self._crawler.stats.inc_value("dupefilter/filtered", number)
        self._crawler.stats.inc_value("scheduler/enqueued", -number)

    def _announce(self, request: Request) -> None:
        if not self.wants_requests:
            return
        spider = self._crawler.spider
        if self._logs:
            logger.debug("Filtered duplicate request: %s", request, extra={"spider": spider})
        self._crawler.signals.send_catch_log(
            signals.request_dropped, request=request, spider=spider
        )
