"""What a page is judged a copy by: its own text, how that opens, and its pictures."""

import re
from collections.abc import Iterable
from urllib.parse import urljoin

from xxhash import xxh3_64_intdigest

from crawler.pages.content import Content
from crawler.pages.document import Document
from crawler.pages.fingerprint import LEAST_SHINGLES, Fingerprint, Shingles, fingerprint_of
from crawler.pages.names import is_advert, is_ornament
from crawler.pages.page import Page

# With less text than this, a page may be there for its picture or its film.
_SHORT_TEXT = 2000
_LEAD_WORDS, _LONGEST_LEAD, _LINES_TRIED = 5, 400, 5
_ORIGIN_OR_DOTS = re.compile(r"(?:https?:)?//[^/]*|(?:\.\.?/)*")
_FILE_AND_QUERY = re.compile(r"(\.(?:png|jpe?g|gif|webp|avif|svg|mp4|webm))\?\S*", re.IGNORECASE)
_SESSION = re.compile(r"\b\w*(?:sid|sess\w*|token)=[^&\s]*", re.IGNORECASE)
_WITH_DIGIT = re.compile(r"\b[a-zA-Z]*+\d\w*", re.ASCII)


def content_fingerprint(document: Document, page: Page, shingles: Shingles) -> Fingerprint:
    """`shingles` are those of the page's own text."""
    own_text = page.text if page.own_text is None else page.own_text
    is_short = len(own_text) < _SHORT_TEXT
    sources = (source for tag, source in page.own_media if is_short or tag == "img")
    pictures = _pictures(document, sources, is_short)
    return fingerprint_of(page, shingles, document.body, pictures, _lead(page, own_text))


def copy_key_of(document: Document, content: Content, words: int) -> int | None:
    """63 bits that pages with the same title, content and pictures share, whatever is around it."""
    if words < LEAST_SHINGLES or content.is_selected:
        return None
    pictures = _pictures(document, content.media, len(content.text) < _SHORT_TEXT)
    whole = f"{content.title}\0{content.text}\0{pictures}"
    return xxh3_64_intdigest(whole.encode(errors="replace")) >> 1


def _pictures(document: Document, written: Iterable[str], is_short: bool) -> str:
    sources = set()
    for source in written:
        source = _SESSION.sub("", _FILE_AND_QUERY.sub(r"\1", source[:2000]))
        words = re.sub(r"[/.]", " ", source[:200])
        if not (is_advert(words) or is_ornament(words)):
            sources.add(_resolved(source, document) if is_short else source)
    # Less where they are, since a mirror has its own.
    return "\n".join(sorted(_ORIGIN_OR_DOTS.sub("", source, count=1) for source in sources))


def _resolved(source: str, document: Document) -> str:
    try:
        return urljoin(document.url.href, source)
    except ValueError:
        return source


def _lead(page: Page, text: str) -> str:
    """The first sentence under its heading, if that stands alone.

    Notices differ in just this, when a long text that has no name follows each.
    """
    start = text.find(f"{page.headings[0]}\n") if page.headings else 0
    lines = text[max(start, 0) :][: _LINES_TRIED * _LONGEST_LEAD].split("\n")[:-1]
    for line in lines[:_LINES_TRIED]:
        if len(line) > _LONGEST_LEAD:
            break
        # Its numbers may be a clock's or a counter's.
        words = _WITH_DIGIT.sub("", line)
        is_sentence = len(words.split()) >= _LEAD_WORDS or (len(words) > 10 and not line.isascii())
        if is_sentence and line not in page.headings:
            return words
    return ""
