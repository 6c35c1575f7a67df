"""Judges a page: its relevance, whether it is junk, and whether it may be part of a trap."""

import asyncio

from crawler.frontier.frontier import Frontier
from crawler.pages.marks import Marks
from crawler.pages.page import Page
from crawler.pages.quality import Junk
from crawler.scheduling.visit import Visit
from crawler.state.duplicates import Duplicates
from crawler.topics.topic import Topic


class Judge:
    def __init__(self, frontier: Frontier, topic: Topic | None) -> None:
        self._topic = topic
        self._duplicates = Duplicates(frontier)
        self._cuts_traps = frontier.job.identity.cut_traps

    async def judge(self, visit: Visit, page: Page, marks: Marks) -> None:
        outcome = visit.outcome
        if self._cuts_traps:
            outcome.trap_signature, outcome.pattern = marks.gist, marks.pattern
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
        if not marks.fingerprint:
            outcome.junk = marks.flaw
        elif original := await self._duplicates.original_of(visit.lease.href, marks.fingerprint):
            outcome.junk = Junk.DUPLICATE if original.is_exact else Junk.NEAR_DUPLICATE
            visit.duplicate_of = original.url
