"""A response in, a Page out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from frostwork.encoding import codec_name, decode
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import http_content_type_encoding

from crawler.pages.directives import directives_in
from crawler.pages.elements import elements_of
from crawler.pages.embedded import Embedding, embedded_hrefs, hrefs_in_css
from crawler.pages.links import distinct_urls, read_links
from crawler.pages.nesting import check_nesting
from crawler.pages.page import Page
from crawler.pages.text import main_text_of, read_text, read_title, tidy
from crawler.web.encoding import encoding_of
from crawler.web.media import HTML, media_type
from crawler.web.urls import USUAL_CANONICALIZER, LinkResolver, Url, UrlCanonicalizer

# To an HTML parser, such an element would swallow the rest of the page.
_CLOSED_ON_ITSELF = re.compile(r"<(script|style|title|textarea|iframe|noscript|nav)(\s[^<>]*|)/>")
_CANONICAL_HEADER = re.compile(r"<([^<>]*)>[^,<]*rel=\"?canonical", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Document:
    url: Url
    content_type: str
    body: bytes
    robots_tags: Sequence[str] = ()
    """Its X-Robots-Tag headers."""
    link_header: str = ""

    @property
    def kind(self) -> str:
        return media_type(self.content_type)

    @property
    def encoding(self) -> str:
        return encoding_of(self.body, http_content_type_encoding(self.content_type), self.url.href)

    @property
    def is_html(self) -> bool:
        return self.kind in HTML or (not self.kind and b"<" in self.body[:1024].lstrip()[:4])


@dataclass(frozen=True, slots=True)
class PageReader:
    canonicalizer: UrlCanonicalizer = USUAL_CANONICALIZER
    agent: str = "crawlrank"
    anchors: bool = False
    embedding: Embedding = Embedding.NOTHING
    main_text: bool = False
    text: bool = True

    def read(self, document: Document) -> Page:
        """Raises TooDeep."""
        page, directives = Page(), directives_in(document.robots_tags, self.agent)
        if canonical := _CANONICAL_HEADER.search(document.link_header):
            page.canonical = self._href(canonical[1], document.url.href)
        if document.is_html or document.kind.startswith("text/"):
            encoding = document.encoding
            source = decode(document.body, encoding).removeprefix("\ufeff")
            if document.kind == "application/xhtml+xml":
                source = _CLOSED_ON_ITSELF.sub(r"<\1\2></\1>", source)
            if document.is_html:
                directives |= self._read_html(document.url, source, codec_name(encoding), page)
            elif document.kind == "text/css" and Embedding.ASSETS in self.embedding:
                resolver = LinkResolver(document.url.href, self.canonicalizer)
                page.embedded = distinct_urls(hrefs_in_css(source), resolver, document.url, page)
            elif self.text:
                page.text = page.main_text = tidy(source)
        page.noindex = bool(directives & {"noindex", "none"})
        if directives & {"nofollow", "none"} and page.links:
            page.barred += page.links
            page.links, page.refresh = [], None
        return page

    def _read_html(self, url: Url, source: str, codec: str | None, page: Page) -> set[str]:
        check_nesting(source)
        tree = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)
        elements = elements_of(tree, for_text=self.text)
        heads = [(node.tag, node.attrs) for node in elements.heads]
        bases = [each.sget("href") for tag, each in heads if tag == "base" and "href" in each]
        base_href = (bases and self._href(bases[0], url.href)) or url.href
        resolver = LinkResolver(base_href, self.canonicalizer, codec or "utf-8")
        read_links(elements.links, resolver, url, page, self.anchors)
        page.markup = source if self.anchors else ""
        if self.embedding:
            page.embedded = distinct_urls(embedded_hrefs(tree, self.embedding), resolver, url, page)
        ours = [
            each.sget("content")
            for tag, each in heads
            if tag == "meta" and each.sget("name").lower() in ("robots", self.agent)
        ]
        if self.text:
            read_text(tree, page, elements)
        else:
            read_title(tree, page)
        if self.main_text:
            page.main_text = main_text_of(source)
        return directives_in(ours, self.agent)

    def _href(self, text: str, base: str) -> str | None:
        url = self.canonicalizer.parse(text, base)
        return url.href if url else None
