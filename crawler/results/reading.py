"""A stored page, read again for what the page log does not hold."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from crawler.pages.document import Document
from crawler.pages.links import MAX_LINKS
from crawler.pages.nesting import TooDeep
from crawler.pages.page import Page
from crawler.pages.pdf import can_read_pdf, pdf_text
from crawler.pages.pieces import is_too_large_for_a_tree, pieces_of
from crawler.pages.reader import PageReader
from crawler.pages.text import tidy
from crawler.results.catalog import Catalog
from crawler.results.entries import Entry
from crawler.web.urls import Url

# To compare the main part with the rest takes a hundred times the memory of the text.
_LARGEST_WITH_MAIN_PART = 5_000_000


def parse(document: Document, reader: PageReader) -> Page:
    """One that is nested too deeply is empty."""
    try:
        if document.is_html and is_too_large_for_a_tree(document.source):
            return _parse_in_pieces(document, reader)
        return reader.read(document)
    except TooDeep:
        return Page()


def _parse_in_pieces(document: Document, reader: PageReader) -> Page:
    """No main part is looked for."""
    reader, whole, texts = replace(reader, main_text=False), Page(), []
    links: dict[bytes, Url] = {}
    embedded: dict[bytes, Url] = {}
    for piece in pieces_of(document.source):
        body = piece.encode(errors="replace")
        page = reader.read(Document(document.url, "text/html; charset=utf-8", body))
        texts.append(page.text)
        whole.title, whole.headings = whole.title or page.title, whole.headings or page.headings
        if len(links) < MAX_LINKS:
            links |= {link.key: link for link in page.links}
            whole.anchors = page.anchors | whole.anchors
        if len(embedded) < MAX_LINKS:
            embedded |= {link.key: link for link in page.embedded}
    whole.links, whole.embedded = list(links.values()), list(embedded.values())
    whole.text = " ".join(filter(None, texts))
    return whole


def read_page(catalog: Catalog, entry: Entry, anchors: bool = False) -> Page | None:
    """None if there is no record to read: see `Catalog.document`."""
    document = catalog.document(entry)
    return page_in(document, catalog, entry, anchors) if document else None


def page_in(document: Document, catalog: Catalog, entry: Entry, anchors: bool = False) -> Page:
    """Its `main_text` is all of its text where no main part stands out."""
    is_usual = len(document.body) <= _LARGEST_WITH_MAIN_PART
    page = parse(document, PageReader(catalog.canonicalizer, anchors=anchors, main_text=is_usual))
    if document.body.startswith(b"%PDF-") and can_read_pdf():
        # In a thread, because the caller's may be running an event loop.
        with ThreadPoolExecutor(1) as thread:
            found = thread.submit(asyncio.run, pdf_text(document.body)).result()
        page.title, page.text = map(tidy, found or ("", ""))
    page.title = page.title or entry.line.title or ""
    page.main_text = page.main_text or page.text
    return page
