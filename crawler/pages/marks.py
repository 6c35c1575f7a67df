"""All that a page alone shows about whether it is junk, a copy or part of a trap."""

from typing import NamedTuple

from xxhash import xxh3_64_digest

from crawler.pages.copies import content_fingerprint
from crawler.pages.document import Document
from crawler.pages.fingerprint import Fingerprint, fingerprint_of, shingles_of
from crawler.pages.first_edition import first_edition_of
from crawler.pages.gist import gist_of
from crawler.pages.lines import tidy
from crawler.pages.lockstep import Steps, alone
from crawler.pages.page import FINGERPRINT_EDITION, Page
from crawler.pages.quality import Junk, flaw_of
from crawler.web.traps import pattern_of


class Marks(NamedTuple):
    gist: bytes
    pattern: str
    flaw: Junk | None
    fingerprint: Fingerprint | None
    """None if it has a flaw."""


def marks_of(document: Document, page: Page, edition: int = FINGERPRINT_EDITION) -> Marks:
    """`edition` is that of the fingerprints which the job has stored."""
    return alone(marking(document, page, edition))


def marking(document: Document, page: Page, edition: int) -> Steps[Marks]:
    if edition == 1:
        page = first_edition_of(document.parse()) if page.has_new_text else page
        flat = Page(page.title, tidy(page.text), headings=page.headings, media=page.media)
        own_text = flat.text
    else:
        flat = Page(page.title, _flat(page.text), headings=page.headings, media=page.media)
        own_text = flat.text if page.own_text is None else _flat(page.own_text)
    has_words = document.is_html or page.text
    gist = gist_of(flat, document.url) if has_words else xxh3_64_digest(document.body)
    yield
    shingles = shingles_of(own_text)
    yield
    if flaw := flaw_of(flat, shingles):
        fingerprint = None
    elif edition == 1:
        fingerprint = fingerprint_of(flat, shingles, document.body)
    else:
        fingerprint = content_fingerprint(document, page, shingles)
    return Marks(gist, pattern_of(document.url), flaw, fingerprint)


def _flat(text: str) -> str:
    """Indentation stays: to tidy it would take longer than to hash it."""
    return text.replace("\n", " ").replace("\t", " ")
