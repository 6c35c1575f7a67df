"""Which responses a job wants, and what is in them."""

import asyncio
import os
from dataclasses import replace

from scrapy import Request

from crawler.fetch.documents import document_of
from crawler.fetch.exchange import NEEDS_OPENING, Opening
from crawler.fetch.fetcher import Fetched
from crawler.fetch.redirects import REDIRECTS, redirect_target
from crawler.frontier.messages import Lease, Role
from crawler.frontier.not_done import Failed
from crawler.pages.content import PlainContent, TemplateLearner
from crawler.pages.document import Document
from crawler.pages.embedded import Embedding
from crawler.pages.lines import as_typed, tidy
from crawler.pages.marks import marks_of
from crawler.pages.pdf import can_read_pdf, pdf_text
from crawler.pages.reader import PageReader
from crawler.processes import most_readers
from crawler.store.warc import RENDERING_TYPE, Capture
from crawler.web.media import PAGES, PDF, MediaRules, media_type
from crawler.web.robots import product_token
from crawler.web.sitemaps import Sitemap, may_be_sitemap, read_sitemap, starts_as_sitemap
from crawler.web.sniffing import is_vague, sniffed_type
from crawler.worker.context import JobContext
from crawler.worker.products import PageVersion, Parsed, Rendering
from crawler.worker.readers import ReaderPool
from crawler.worker.reading import Reading
from crawler.worker.steps.seed_moves import is_seed

_EMBEDDING_ASSETS = ("text/css", "image/svg+xml")
_EMBEDDED_FAMILIES = {
    Embedding.IMAGES: ["image"],
    Embedding.MEDIA: ["audio", "video"],
    Embedding.OBJECTS: ["application"],
}


def document_in(fetched: Fetched, rendering: Rendering) -> Document:
    """What is read of a response: its rendering, if it has one."""
    assert fetched.response
    document = document_of(fetched.lease.url, fetched.response.body, fetched.response.headers)
    if rendering.html:
        return replace(document, content_type=RENDERING_TYPE, body=rendering.html)
    return document


class Parser:
    def __init__(self, context: JobContext, wants_anchors: bool) -> None:
        identity, config = context.frontier.job.identity, context.config
        self._scope = context.scope.rules
        self._reads_linked_sitemaps = identity.sitemaps != "off"
        self._rules = rules = MediaRules(identity.types, identity.assets)
        embedding = Embedding.ASSETS if identity.assets else Embedding.NOTHING
        for kind, families in _EMBEDDED_FAMILIES.items():
            if rules.asks_for_any(*families):
                embedding |= kind
        self._pages = PageReader(
            context.scope.canonicalizer,
            product_token(config.robots_agent),
            wants_anchors or context.strategy.reads_text,
            embedding,
            main_text=bool(context.strategy.options.topic),
            text=identity.text,
            main=identity.main,
            details=identity.markdown,
            places=context.strategy.learns_groups or context.strategy.learns_waste,
            placed=set(),
            templates=TemplateLearner(),
            edition=context.frontier.job.fingerprint_edition,
            obeys_nofollow=identity.nofollow == "obey",
        )
        readers = config.reader_processes
        if readers is None:
            readers = most_readers() if config.concurrency > 1 else 0
        self.readers = ReaderPool(self._pages, readers)
        self._is_archived = config.store
        self._pdf_readers = asyncio.Semaphore(min(os.cpu_count() or 1, 4))
        self._reads_pdf = identity.text and can_read_pdf()
        if rules.asks_for(PDF) and identity.text and not self._reads_pdf:
            context.note("PDFs are stored without their text. To read it, install the `pdf` extra.")

    def body_limit(
        self, lease: Lease, request: Request, content_type: str, opening: Opening | None = None
    ) -> int | None:
        """Asked once the headers are in: see `BodyLimit`."""
        kind = media_type(content_type)
        if is_vague(kind) and not opening:
            return NEEDS_OPENING
        if is_vague(kind) and opening:
            sniffed = sniffed_type(lease.href, opening.disposition, opening.start)
            if self._rules.asks_for(sniffed):
                return self._rules.max_bytes(sniffed)
        # Sitemaps come under all kinds of type.
        if lease.role is Role.SITEMAP or _was_asked_for(lease, request) or self._rules.takes(kind):
            return self._rules.max_bytes(kind)
        if lease.role is Role.ASSET:
            return None if is_vague(kind) or kind == "text/vtt" else 0  # So do fonts and the like.
        if not (self._reads_linked_sitemaps and (is_vague(kind) or may_be_sitemap(kind))):
            return 0
        if not opening:
            return NEEDS_OPENING
        return None if starts_as_sitemap(opening.start) else 0

    async def parse(self, fetched: Fetched, document: Document, version: PageVersion) -> Parsed:
        """Raises Failed, TooDeep and SitemapTooLarge."""
        lease, request, response = fetched.lease, fetched.request, fetched.response
        assert request and response
        if response.status in REDIRECTS:
            if not (target := redirect_target(response)):
                raise Failed("redirect to no http(s) URL")
            return Parsed(document, redirect=target)
        if version.has_new_template:
            return Parsed(document, page=(await self.readers.read(document)).page)
        if version.is_unchanged:
            return Parsed(document)
        if response.status >= 300:
            raise Failed(f"HTTP {response.status}")
        is_named = lease.role is Role.SITEMAP or (is_seed(lease) and not request.callback)
        if is_named and (sitemap := read_sitemap(response.body)):
            return Parsed(document, sitemap=sitemap)
        is_wanted = _was_asked_for(lease, request) or self._is_page(lease, document)
        if is_vague(document.kind):
            document = replace(document, content_type=fetched.content_type)
            is_wanted = is_wanted or self._rules.asks_for(document.kind)
        sitemap = self._linked_sitemap(lease, request, response.body)
        if (sitemap and document.is_html) or not (is_wanted or document.kind in _EMBEDDING_ASSETS):
            return Parsed(document, sitemap=sitemap)
        reading = await self._read(document, fetched.capture if self._is_archived else None)
        return Parsed(
            document,
            sitemap=sitemap,
            page=reading.page,
            marks=reading.marks,
            signature=reading.signature,
            records=reading.records,
            is_wanted=is_wanted,
        )

    async def close(self) -> None:
        await self.readers.close()

    def _linked_sitemap(self, lease: Lease, request: Request, body: bytes) -> Sitemap | None:
        is_plain_link = self._reads_linked_sitemaps and not (lease.role or request.callback)
        return read_sitemap(body) if is_plain_link and starts_as_sitemap(body) else None

    def _is_page(self, lease: Lease, document: Document) -> bool:
        if self._rules.asks_for(document.kind):
            return True
        if lease.role:
            return document.is_html and not self._scope.rule_against(lease.url)
        return document.kind in PAGES

    async def _read(self, document: Document, capture: Capture | None) -> Reading:
        if not (self._reads_pdf and document.body.startswith(b"%PDF-")):
            return await self.readers.read(document, capture)
        page = self._pages.read(document)
        async with self._pdf_readers:
            title, text = await pdf_text(document.body) or ("", "")
        page.title = tidy(title)
        page.text = page.main_text = as_typed(text)
        self._pages.add_details(page, document, PlainContent(text, page.title))
        return Reading(page, marks_of(document, page, self._pages.edition))


def _was_asked_for(lease: Lease, request: Request) -> bool:
    """A seed, or a request with its own callback, is wanted whatever its type."""
    return is_seed(lease) or request.callback is not None
