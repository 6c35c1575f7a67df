"""Marks junk, and tells the frontier what it needs to recognise a trap."""

from crawler.frontier.duplicates import Duplicates
from crawler.frontier.frontier import Frontier
from crawler.pages.fingerprint import fingerprint_of, shingles_of
from crawler.pages.gist import gist_of
from crawler.pages.page import Page
from crawler.pages.quality import Junk, flaw_of
from crawler.pages.reader import Document
from crawler.scheduling.visit import Visit
from crawler.web.traps import pattern_of


class Judge:
    def __init__(self, frontier: Frontier) -> None:
        self._duplicates = Duplicates(frontier)
        self._cuts_traps = frontier.job.identity.cut_traps

    async def judge(self, visit: Visit, document: Document, page: Page) -> None:
        outcome, url = visit.outcome, document.url
        if self._cuts_traps and document.is_html:
            outcome.gist, outcome.pattern = gist_of(page, url), pattern_of(url)
        # What is never indexed must not keep its copies out of the index.
        if page.noindex:
            return
        shingles = shingles_of(page.text)
        if flaw := flaw_of(page, shingles):
            outcome.junk = flaw
            return
        fingerprint = fingerprint_of(page, shingles, document.body)
        if original := await self._duplicates.original_of(url.href, fingerprint):
            outcome.junk = Junk.DUPLICATE if original.is_exact else Junk.NEAR_DUPLICATE
            visit.duplicate_of = original.url
