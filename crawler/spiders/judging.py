"""Judges a page: its relevance, whether it is junk, and whether it may be part of a trap."""

import asyncio

from xxhash import xxh3_64_digest

from crawler.frontier.duplicates import Duplicates
from crawler.frontier.frontier import Frontier
from crawler.pages.fingerprint import fingerprint_of, shingles_of
from crawler.pages.gist import gist_of
from crawler.pages.page import Page
from crawler.pages.quality import Junk, flaw_of
from crawler.pages.reader import Document
from crawler.scheduling.visit import Visit
from crawler.topics.topic import Topic
from crawler.web.traps import pattern_of


class Judge:
    def __init__(self, frontier: Frontier, topic: Topic | None) -> None:
        self._topic = topic
        self._duplicates = Duplicates(frontier)
        self._cuts_traps = frontier.job.identity.cut_traps

    async def judge(self, visit: Visit, document: Document, page: Page) -> None:
        outcome, url = visit.outcome, document.url
        if self._cuts_traps:
            has_words = document.is_html or page.text
            outcome.gist = gist_of(page, url) if has_words else xxh3_64_digest(document.body)
            outcome.pattern = pattern_of(url)
        if topic := self._topic:
            if topic.record.model:
                await asyncio.to_thread(topic.judge, page)
            else:
                topic.judge(page)
            outcome.is_on_topic = page.relevance >= topic.threshold
            visit.is_off_topic = bool(topic.record.threshold) and not outcome.is_on_topic
        # What is never indexed must not keep its copies out of the index.
        if page.noindex or visit.is_off_topic:
            return
        shingles = shingles_of(page.text)
        if flaw := flaw_of(page, shingles):
            outcome.junk = flaw
            return
        fingerprint = fingerprint_of(page, shingles, document.body)
        if original := await self._duplicates.original_of(url.href, fingerprint):
            outcome.junk = Junk.DUPLICATE if original.is_exact else Junk.NEAR_DUPLICATE
            visit.duplicate_of = original.url
