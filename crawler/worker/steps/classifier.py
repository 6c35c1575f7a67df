"""Judges a page: its relevance, whether it is junk, and whether it may be part of a trap."""

import asyncio

from crawler.frontier.frontier import Frontier
from crawler.pages.document import Document
from crawler.pages.marks import Marks
from crawler.pages.page import Page
from crawler.pages.quality import Junk
from crawler.state.duplicates import Duplicates
from crawler.topics.topic import Topic
from crawler.worker.products import Classification, Parsed
from crawler.worker.steps.copies import Copies


class Classifier:
    def __init__(self, frontier: Frontier, topic: Topic | None) -> None:
        self._topic = topic
        self._duplicates = Duplicates(frontier)
        self._copies = Copies(self._duplicates)
        self._cuts_traps = frontier.job.identity.cut_traps

    async def classify(self, parsed: Parsed, has_changed: bool = False) -> Classification:
        if has_changed and not parsed.redirect:  # A redirect may yet be doubted.
            await self._duplicates.retire(parsed.document.url.href)
        page, marks = parsed.page, parsed.marks
        if not (page and ((parsed.is_wanted and marks) or parsed.document.is_html)):
            return Classification()
        is_on_topic = await is_relevant(page, self._topic)
        is_below_threshold = bool(self._topic and self._topic.record.threshold and not is_on_topic)
        if not (parsed.is_wanted and marks):  # It is read only for its links.
            return Classification(is_below_threshold=is_below_threshold)
        junk, original = None, None
        # What is never indexed must not keep its copies out of the index.
        if not (page.noindex or is_below_threshold):
            junk, original = await self._junk_of(parsed.document, page, marks)
        page.is_junk = junk is not None
        fingerprint = marks.fingerprint if original or has_changed else None
        return Classification(
            junk=junk,
            duplicate_of=original,
            text_hash=fingerprint.exact.hex() if fingerprint else None,
            trap_signature=marks.gist if self._cuts_traps else None,
            url_pattern=marks.pattern if self._cuts_traps else None,
            # A page that makes no item is no harvest, whatever it says.
            is_on_topic=is_on_topic and not page.noindex,
            is_below_threshold=is_below_threshold,
        )

    async def _junk_of(
        self, document: Document, page: Page, marks: Marks
    ) -> tuple[Junk | None, str | None]:
        """Its kind, and the URL that it copies."""
        if not marks.fingerprint:
            return marks.flaw, None
        if original := await self._copies.original_of(document, page, marks.fingerprint):
            return Junk.DUPLICATE if original.is_exact else Junk.NEAR_DUPLICATE, original.url
        return None, None


async def is_relevant(page: Page, topic: Topic | None) -> bool | None:
    """Also gives the page its relevance, for the strategy."""
    if not topic:
        return None
    if topic.record.model:
        await asyncio.to_thread(topic.judge, page)
    else:
        topic.judge(page)
    return page.relevance >= topic.threshold
