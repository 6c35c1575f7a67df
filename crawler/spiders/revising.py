"""In a job that revisits: whether a page has changed, and what its policy makes of that."""

from functools import cache

import numpy as np
from scrapy.http import Headers, Response
from xxhash import xxh3_64_digest

from crawler.frontier.messages import Result, Role, Seen
from crawler.frontier.schedule import Schedule
from crawler.pages.extraction import extract
from crawler.pages.reader import Document
from crawler.pages.substance import substance_of
from crawler.recrawl import load_policy
from crawler.recrawl.base import Budget, Observation
from crawler.recrawl.memory import Memory
from crawler.scheduling.link_spider import JobContext
from crawler.scheduling.visit import Visit
from crawler.store.page_log import Change
from crawler.store.warc import milliseconds_of, sha1_of, timestamp
from crawler.web.urls import Url

_policy_named = cache(load_policy)


class Reviser:
    def __init__(self, context: JobContext) -> None:
        self._frontier, self._bounds = context.frontier, context.bounds
        self.schedule = Schedule(context.frontier)

    @property
    def policy_name(self) -> str:
        # Revisits may still be queued when they have been turned off.
        return self._frontier.job.recrawl.policy or "uniform"

    def watches(self, visit: Visit) -> bool:
        lease = visit.lease
        if lease.trail and lease.role is not Role.SITEMAP:
            own = self._bounds.spellings.parse(lease.href)
            visit.outcome.is_second_visit = not own or own.key != lease.key
        is_wanted = self._frontier.job.recrawl.policy and not visit.outcome.is_second_visit
        return bool(is_wanted) or lease.memory is not None

    def remember(
        self, document: Document, status: int, headers: Headers, fetched_at: str
    ) -> Memory:
        """A version of a page, less its place in the archive. Raises TooDeep."""
        bounds, url = self._bounds, document.url
        if status >= 300:
            return Memory(xxh3_64_digest(b"to " + (headers.get("Location") or b"")))
        substance = substance_of(
            document,
            bounds.spellings,
            lambda link: not bounds.scope.rule_against(link),
            milliseconds_of(fetched_at) / 1000,
        )
        if fields := extract(self._frontier.job.extraction, document):
            substance = xxh3_64_digest(substance + repr(fields).encode())
        group = _policy_named(self.policy_name).group_of(url, document.kind, len(document.body))
        memory = Memory(substance, group=group)
        validators = (headers.get(name) or b"" for name in ("ETag", "Last-Modified", "Date"))
        memory.note_validators(*validators)
        return memory

    def compare(self, visit: Visit, document: Document, response: Response) -> Memory:
        """Says in `visit.change` how the page stands to its last version. Raises TooDeep."""
        before = Memory.unpack(visit.lease.memory)
        if response.status == 304 and before.conditions():
            memory = before
        else:
            at = visit.fetched_at or timestamp()
            memory = self.remember(document, response.status, response.headers, at)
        if visit.rendering or visit.unrendered:
            memory.note_validators(b"", b"", b"")  # A shell's 304 says nothing of its content.
        if memory.substance == before.substance:
            visit.change, visit.outcome.is_unchanged = Change.UNCHANGED, True
            memory.stored_at, memory.payload = before.stored_at, before.payload
        else:
            visit.change = Change.CHANGED if before.substance else Change.NEW
            if capture := visit.capture:
                memory.stored_at = milliseconds_of(capture.fetched_at)
                memory.payload = sha1_of(capture.body)
        memory.is_item, memory.history = before.is_item, before.history
        return memory

    async def conclude(self, visit: Visit, memory: Memory, makes_item: bool) -> Change | None:
        """Schedules the page. Returns what the readers of items are to be told, if anything."""
        lease, was_item = visit.lease, memory.is_item
        if visit.result is not Result.DONE:
            return None
        if lease.memory is not None:
            visit.outcome.gist = None  # It would find itself, and look like a trap.
        is_same = visit.change is Change.UNCHANGED
        memory.is_item = was_item if is_same else makes_item
        interval = None if visit.change is Change.NEW else max(lease.age, 0.001)
        changed = visit.change is Change.CHANGED
        visit.outcome.seen = await self.judge(
            lease.url, memory, self.schedule.budget(), interval, changed, lease.weight
        )
        if is_same or not (makes_item or was_item):
            return None
        return Change.GONE if not makes_item else Change.CHANGED if was_item else Change.NEW

    async def judge(
        self,
        url: Url,
        memory: Memory,
        budget: Budget,
        interval: float | None = None,
        changed: bool = False,
        weight: float = 1.0,
    ) -> Seen:
        totals = await self.schedule.evidence_on(url, memory.group) if memory.group else ()
        seen = Observation(url, interval, changed, memory.history, weight, totals)
        verdict = _policy_named(self.policy_name).verdict_on(seen, budget)
        memory.history = verdict.history
        # Four bytes are enough for a share, and Redis then stores no more.
        share = float(np.float32(verdict.share))
        return Seen(
            memory.pack(), share, verdict.rate, memory.group, verdict.evidence, verdict.keep
        )

    @staticmethod
    def has_gone(visit: Visit, status: int) -> bool:
        """Whether the readers of items are to be told so."""
        before = Memory.unpack(visit.lease.memory)
        if status in (404, 410) and before.substance:
            visit.change = Change.GONE
        return visit.change is Change.GONE and before.is_item
