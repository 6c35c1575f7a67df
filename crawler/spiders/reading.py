"""Which responses a job wants, and how it reads them."""

import asyncio
import os

from crawler.frontier.messages import Lease, Role
from crawler.pages.embedded import Embedding
from crawler.pages.marks import marks_of
from crawler.pages.pdf import can_read_pdf, pdf_text
from crawler.pages.pool import ReaderPool, Reading
from crawler.pages.reader import Document, PageReader
from crawler.pages.text import tidy
from crawler.processes import spare_cores
from crawler.scheduling.link_spider import JobContext
from crawler.spiders.following import is_seed
from crawler.web.media import PAGES, PDF, MediaRules, media_type
from crawler.web.robots import product_token


class Reader:
    def __init__(self, context: JobContext, wants_anchors: bool) -> None:
        identity = context.frontier.job.identity
        self._scope = context.bounds.scope
        self._rules = rules = MediaRules(identity.types, identity.assets)
        embedding = Embedding.ASSETS if identity.assets else Embedding.NOTHING
        for kind, families in [
            (Embedding.IMAGES, ["image"]),
            (Embedding.MEDIA, ["audio", "video"]),
            (Embedding.OBJECTS, ["application"]),
        ]:
            if rules.asks_for_any(*families):
                embedding |= kind
        agent = product_token(context.config.robots_agent)
        self._pages = PageReader(
            context.bounds.canonicalizer,
            agent,
            wants_anchors or context.strategy.reads_text,
            embedding,
            main_text=bool(context.strategy.options.topic),
            text=identity.text,
        )
        readers = context.config.reader_processes
        if readers is None:
            readers = spare_cores() if context.config.concurrency > 1 else 0
        self._pool = ReaderPool(self._pages, readers)
        self._pdf_readers = asyncio.Semaphore(min(os.cpu_count() or 1, 4))
        self._reads_pdf = identity.text and can_read_pdf()
        if rules.asks_for(PDF) and identity.text and not self._reads_pdf:
            context.note("PDFs are stored without their text. To read it, install the `pdf` extra.")

    def max_bytes(self, lease: Lease, content_type: str) -> int | None:
        kind = media_type(content_type)
        # Sitemaps come under all kinds of type, and a seed is wanted whatever it is.
        if lease.role is Role.SITEMAP or is_seed(lease) or self._rules.takes(kind):
            return self._rules.max_bytes(kind)
        # So do fonts and the like.
        return None if lease.role is Role.ASSET and kind.endswith("/octet-stream") else 0

    def is_page(self, lease: Lease, document: Document) -> bool:
        """Whether it is wanted for its own sake, and so makes an item."""
        if is_seed(lease) or self._rules.asks_for(document.kind):
            return True
        if lease.role:
            return document.is_html and not self._scope.rule_against(lease.url)
        return document.kind in PAGES

    async def read(self, document: Document) -> Reading:
        if not (self._reads_pdf and document.body.startswith(b"%PDF-")):
            return await self._pool.read(document)
        page = self._pages.read(document)
        async with self._pdf_readers:
            page.title, page.text = map(tidy, await pdf_text(document.body) or ("", ""))
        page.main_text = page.text
        return page, marks_of(document, page)

    async def close(self) -> None:
        await self._pool.close()
