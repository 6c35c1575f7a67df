"""A stored page, read again for what the page log does not hold."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from crawler.pages.document import Document
from crawler.pages.nesting import TooDeep
from crawler.pages.page import Page
from crawler.pages.pdf import can_read_pdf, pdf_text
from crawler.pages.reader import PageReader
from crawler.pages.text import tidy
from crawler.results.catalog import Catalog
from crawler.results.entries import Entry


def parse(document: Document, reader: PageReader) -> Page:
    """One that is nested too deeply is empty."""
    try:
        return reader.read(document)
    except TooDeep:
        return Page()


def read_page(catalog: Catalog, entry: Entry, anchors: bool = False) -> Page | None:
    """None if there is no record to read: see `Catalog.document`."""
    document = catalog.document(entry)
    return page_in(document, catalog, entry, anchors) if document else None


def page_in(document: Document, catalog: Catalog, entry: Entry, anchors: bool = False) -> Page:
    """Its `main_text` is all of its text where no main part stands out."""
    page = parse(document, PageReader(catalog.canonicalizer, anchors=anchors, main_text=True))
    if document.body.startswith(b"%PDF-") and can_read_pdf():
        # In a thread, because the caller's may be running an event loop.
        with ThreadPoolExecutor(1) as thread:
            found = thread.submit(asyncio.run, pdf_text(document.body)).result()
        page.title, page.text = map(tidy, found or ("", ""))
    page.title = page.title or entry.line.title or ""
    page.main_text = page.main_text or page.text
    return page
