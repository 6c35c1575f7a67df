"""A stored page, read again for what the page log does not hold."""

from dataclasses import replace

from crawler.pages.document import Document
from crawler.pages.links import MAX_LINKS
from crawler.pages.nesting import TooDeep
from crawler.pages.page import Page
from crawler.pages.pieces import is_too_large_for_a_tree, pieces_of
from crawler.pages.reader import PageReader
from crawler.web.urls import Url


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
    whole.text = "\n".join(filter(None, texts))
    return whole
