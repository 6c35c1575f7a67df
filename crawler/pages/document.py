"""A response's body, and the one way to decode and parse it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import turbohtml
from frostwork.encoding import codec_name, decode
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import resolve_encoding

from crawler.pages.nesting import check_nesting
from crawler.web.encoding import BOM, encoding_of
from crawler.web.media import HTML, media_type
from crawler.web.urls import Url

# To an HTML parser, such an element would swallow the rest of the page.
_CLOSED_ON_ITSELF = re.compile(r"<(script|style|title|textarea|iframe|noscript|nav)(\s[^<>]*|)/>")
# Also where the header lacks its semicolon.
_CHARSET = re.compile(r"\bcharset ?= ?[\"']?([\w-]+)", re.IGNORECASE)
CSS_CHARSET = re.compile(r'\A@charset "([^"]{1,40})";')


@dataclass(frozen=True)
class Document:
    """It is decoded at most once. Only its fields cross to a reader process."""

    url: Url
    content_type: str
    body: bytes
    """With its content coding undone."""
    robots_tags: Sequence[str] = ()
    """Its X-Robots-Tag headers."""
    link_header: str = ""
    refresh_header: str = ""

    @property
    def kind(self) -> str:
        return media_type(self.content_type)

    @property
    def is_html(self) -> bool:
        return self.kind in HTML or (not self.kind and b"<" in self.body[:1024].lstrip()[:4])

    @cached_property
    def encoding(self) -> str:
        """As the Encoding Standard names it."""
        charset = _CHARSET.search(self.content_type)
        label = resolve_encoding(charset[1]) if charset else None
        if not label and (declared := CSS_CHARSET.match(self.body[:64].decode("latin-1"))):
            label = declared[1]
        return encoding_of(self.body, label, self.url.href)

    @property
    def codec(self) -> str:
        """Python's name for its encoding, in which the queries of its links are written."""
        return codec_name(self.encoding) or "utf-8"

    @cached_property
    def verbatim(self) -> str:
        """Its text just as it was sent, with any byte order mark."""
        return decode(self.body, self.encoding)

    @cached_property
    def source(self) -> str:
        """Its text. XHTML is put so that an HTML parser reads it as it was meant."""
        source = self.verbatim.removeprefix(BOM)
        if self.kind == "application/xhtml+xml":
            return _CLOSED_ON_ITSELF.sub(r"<\1\2></\1>", source)
        return source

    def parse(self) -> LexborHTMLParser:
        """A fresh tree, which the caller may spoil. Raises TooDeep."""
        return parse_html(self.source)


def parse_html(source: str) -> LexborHTMLParser:
    """Raises TooDeep."""
    check_nesting(source)
    return LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)


def parse_tree(source: str) -> turbohtml.Document:
    """For what is read of every page: it takes half the time of `parse_html`. Raises TooDeep."""
    check_nesting(source)
    # Not attached, since a closed root could then not be reached.
    return turbohtml.parse(source, positions=False, allow_declarative_shadow_roots=False)
