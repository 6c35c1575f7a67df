"""All that a page alone shows about whether it is junk, a copy or part of a trap."""

from typing import NamedTuple

from xxhash import xxh3_64_digest

from crawler.pages.document import Document
from crawler.pages.fingerprint import Fingerprint, fingerprint_of, shingles_of
from crawler.pages.gist import gist_of
from crawler.pages.page import Page
from crawler.pages.quality import Junk, flaw_of
from crawler.web.traps import pattern_of


class Marks(NamedTuple):
    gist: bytes
    pattern: str
    flaw: Junk | None
    fingerprint: Fingerprint | None
    """None if it has a flaw."""


def marks_of(document: Document, page: Page) -> Marks:
    has_words = document.is_html or page.text
    gist = gist_of(page, document.url) if has_words else xxh3_64_digest(document.body)
    shingles = shingles_of(page.text)
    flaw = flaw_of(page, shingles)
    fingerprint = None if flaw else fingerprint_of(page, shingles, document.body)
    return Marks(gist, pattern_of(document.url), flaw, fingerprint)
