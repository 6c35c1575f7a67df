"""`side-job`: fetches a list of URLs for an export, and follows nothing but their redirects."""

from pathlib import Path

from scrapy import Request

from crawler.fetch.exchange import Opening
from crawler.fetch.fetcher import Fetched
from crawler.frontier.messages import Lease
from crawler.pages.document import Document
from crawler.spiders import generic
from crawler.spiders.generic_processor import GenericProcessor
from crawler.web.addresses import Network
from crawler.web.scope import Scope
from crawler.web.urls import Url
from crawler.worker.context import JobContext
from crawler.worker.processor import Processor
from crawler.worker.products import PageVersion, Parsed
from crawler.worker.steps.parser import Parser


class SideSpider(generic.GenericSpider):
    """See `crawler.results.side_job`, which starts it."""

    name = "side-job"

    def crawl_processor(self, context: JobContext) -> Processor:
        # Crawled pages chose these seeds. With a public one among them, they open no inner network.
        context.scope.note_seed_networks([Network.PUBLIC])
        return _SideProcessor(context)


class _SideProcessor(GenericProcessor):
    """It may go anywhere, so whether a host is offsite goes by the scope of the export's job."""

    def __init__(self, context: JobContext) -> None:
        super().__init__(context, _RedirectParser)
        kind, *areas = Path(context.crawler.settings["SIDE_JOB_SCOPE"]).read_text().splitlines()
        self._jobs_scope = Scope(kind)
        self._jobs_scope.widen(areas)

    def is_offsite(self, url: Url) -> bool:
        return not self._jobs_scope.covers_host(url)


class _RedirectParser(Parser):
    def __init__(self, context: JobContext, wants_anchors: bool) -> None:
        super().__init__(context, wants_anchors)
        self._reads_bodies = context.crawler.settings.getbool("SIDE_JOB_READS_BODIES", True)

    def body_limit(
        self, lease: Lease, request: Request, content_type: str, opening: Opening | None = None
    ) -> int | None:
        return None if self._reads_bodies else 0

    async def parse(self, fetched: Fetched, document: Document, version: PageVersion) -> Parsed:
        if fetched.response and fetched.response.status >= 300:
            return await super().parse(fetched, document, version)
        return Parsed(document)
