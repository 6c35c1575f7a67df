"""A stored page's content: what search, summaries and exports all read."""

import asyncio
from array import array
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from typing import NamedTuple

from crawler.errors import CrawlError
from crawler.pages.content import (
    Content,
    PlainContent,
    Template,
    TemplateLearner,
    check_selector,
    reading_content,
    template_of,
)
from crawler.pages.content.layout import Layout, layout_of
from crawler.pages.content.reading import choosing_content
from crawler.pages.content.template import LARGEST_SAMPLED, LEAST_PAGES, SAMPLE_PAGES, template_in
from crawler.pages.document import Document
from crawler.pages.lines import tidy
from crawler.pages.lockstep import Steps, alone
from crawler.pages.nesting import TooDeep
from crawler.pages.pdf import can_read_pdf, pdf_text
from crawler.results.catalog import Catalog
from crawler.results.entries import Entry, State
from crawler.results.intake import ORIGIN_OF_URL
from crawler.store.warc_reader import Stored

# Of a sample's HTML. Its trees take some twenty times as much.
_MOST_BYTES_KEPT_PARSED = 2_000_000
# In the order of their hashes: a fair sample, which hardly changes as the job grows.
_PAGES_OF_ORIGIN = f"""
SELECT node FROM urls INDEXED BY urls_by_origin CROSS JOIN entries USING (node)
WHERE {ORIGIN_OF_URL} = ? AND state = {State.PAGE:d} ORDER BY fingerprint
"""
_ORIGINS = f"""
SELECT {ORIGIN_OF_URL} FROM entries CROSS JOIN urls USING (node) WHERE state = {State.PAGE:d}
GROUP BY 1 HAVING count(*) >= {LEAST_PAGES} ORDER BY min(node)
"""


class StoredPage(NamedTuple):
    entry: Entry
    response: Stored
    document: Document


def stored_page(catalog: Catalog, entry: Entry) -> StoredPage | None:
    """None if its record cannot be read."""
    if (stored := catalog.response(entry)) and (document := catalog.document(entry, stored)):
        return StoredPage(entry, stored, document)
    return None


class Canonical(IntEnum):
    """What a page names as such. Of pages with one content, that with the lowest is kept."""

    ITSELF = 0
    UNFETCHED = 1
    ANOTHER = 2

    @classmethod
    def of(cls, catalog: Catalog, entry: Entry) -> "Canonical":
        if (href := entry.line.canonical) in (None, entry.url):
            return cls.ITSELF
        if not (named := catalog.entry(catalog.node_reached(href or ""))):
            return cls.UNFETCHED
        return cls.ITSELF if named.node == entry.node else cls.ANOTHER


class Contents:
    """Reads a job's pages, each with the template that its host's other pages show."""

    def __init__(self, catalog: Catalog, main: str | None = None) -> None:
        """`main` is a CSS selector, in place of any that the job was crawled with."""
        self._catalog = catalog
        if main is None:
            main = catalog.marker.get("identity", {}).get("main")
        self.main = None if main is None else check_selector(main)
        # On disk, since a job may have millions of hosts, whose pages come in any order.
        catalog.db.execute(
            "CREATE TEMP TABLE IF NOT EXISTS templates (origin TEXT PRIMARY KEY, marks BLOB)"
        )

    def of(self, entry: Entry, document: Document) -> Content:
        """`document` is `Catalog.document(entry)`. A page that is nested too deeply is empty."""
        return alone(self.reading(entry, document))

    def reading(self, entry: Entry, document: Document) -> Steps[Content]:
        template = self.template_for(entry) if document.is_html else Template()
        return titled_content(document, self.main, template, entry.line.title or "")

    def template_for(self, entry: Entry) -> Template:
        db = self._catalog.db
        [(origin,)] = db.execute(f"SELECT {ORIGIN_OF_URL} FROM urls WHERE node = ?", (entry.node,))
        known = db.execute("SELECT marks FROM templates WHERE origin = ?", (origin,)).fetchone()
        if known:
            return Template(array("Q", known[0]))
        template = template_of(page.document for page in self.sample_of(origin))
        self.remember(origin, template)
        return template

    def origins(self) -> Iterator[str]:
        """Those with enough pages to show a template."""
        return (origin for (origin,) in self._catalog.db.execute(_ORIGINS))

    def count_origins(self) -> int:
        return int(self._catalog.db.execute(f"SELECT count(*) FROM ({_ORIGINS})").fetchone()[0])

    def sample_of(self, origin: str) -> Iterator[StoredPage]:
        """The pages that its template is made from."""
        sample = self._sample_of(origin)
        return self._pages(sample if len(sample) >= LEAST_PAGES else [])

    def remember(self, origin: str, template: Template) -> None:
        marks = array("Q", template).tobytes()
        self._catalog.db.execute("REPLACE INTO templates VALUES (?, ?)", (origin, marks))

    def _sample_of(self, origin: str) -> list[Entry]:
        sample = []
        for (node,) in self._catalog.db.execute(_PAGES_OF_ORIGIN, (origin,)):
            entry = self._catalog.entry(node)
            # Copies would make their content look like a template.
            if entry and not entry.line.junk and "html" in (entry.line.content_type or "html"):
                sample.append(entry)
            if len(sample) == SAMPLE_PAGES:
                break
        return sorted(sample, key=lambda entry: entry.node)

    def _pages(self, sample: list[Entry]) -> Iterator[StoredPage]:
        catalog = self._catalog
        for entry in sample:
            # A record that cannot be read counts when it is wanted for itself.
            before: tuple[int, CrawlError | None] = catalog.unreadable, catalog.first_read_error
            page = stored_page(catalog, entry)
            catalog.unreadable, catalog.first_read_error = before
            if page and len(page.document.body) <= LARGEST_SAMPLED:
                yield page


class Sample:
    """Pages that show a template and are then read with it, so that each is parsed just once."""

    def __init__(self, documents: Sequence[Document], main: str | None) -> None:
        self._documents, self._main = documents, main
        self._layouts: dict[int, Layout] = {}
        marks, size = [], 0
        for number, document in enumerate(documents):
            if layout := layout_of(document):
                marks.append(layout.marks)
                if not main and (size := size + len(document.body)) <= _MOST_BYTES_KEPT_PARSED:
                    self._layouts[number] = layout
        self.template = template_in(marks)

    def content(self, number: int, title: str) -> Steps[Content]:
        """As `titled_content` gives it."""
        if not (layout := self._layouts.pop(number, None)):
            document = self._documents[number]
            return (yield from titled_content(document, self._main, self.template, title))
        content = yield from choosing_content(layout, self.template)
        content.title = content.title or title
        return content


def content_of(
    document: Document, main: str | None, template: Template | TemplateLearner, title: str
) -> Content:
    return alone(titled_content(document, main, template, title))


def titled_content(
    document: Document, main: str | None, template: Template | TemplateLearner, title: str
) -> Steps[Content]:
    """With the `title` that was logged, if the document has none."""
    try:
        if document.body.startswith(b"%PDF-"):
            content = _read_pdf(document)
        else:
            content = yield from reading_content(document, main, template)
    except TooDeep:
        content = PlainContent()
    content.title = content.title or title
    return content


def _read_pdf(document: Document) -> Content:
    if not can_read_pdf():
        return PlainContent()
    # In a thread, because the caller's may be running an event loop.
    with ThreadPoolExecutor(1) as thread:
        title, text = thread.submit(asyncio.run, pdf_text(document.body)).result() or ("", "")
    return PlainContent(text, tidy(title))
