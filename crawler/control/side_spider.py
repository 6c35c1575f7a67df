"""`side-job`: fetches a list of URLs for an export, and follows nothing but their redirects."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy.http import Response

from crawler.scheduling.link_spider import JobContext
from crawler.scheduling.visit import Visit, current_visit
from crawler.spiders.generic import GenericSpider
from crawler.web.addresses import Network


class SideSpider(GenericSpider):
    """See `crawler.results.side_job`, which starts it."""

    name = "side-job"

    def begin(self, context: JobContext) -> None:
        super().begin(context)
        # Crawled pages chose these seeds. With a public one among them, they open no inner network.
        context.bounds.note_seed_networks([Network.PUBLIC])
        self._max_bytes = None if self.settings.getbool("SIDE_JOB_READS_BODIES", True) else 0

    def max_bytes(self, visit: Visit, content_type: str) -> int | None:
        return self._max_bytes

    async def parse(self, response: Response) -> AsyncIterator[dict[str, Any]]:
        if current_visit() and response.status >= 300:
            async for item in super().parse(response):
                yield item
