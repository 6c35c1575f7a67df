"""What is remembered of a page's version, and what the job's policy makes of a visit."""

from functools import cache

import numpy as np
from scrapy.http import Headers
from xxhash import xxh3_64_digest

from crawler.frontier.messages import Seen
from crawler.pages.document import Document
from crawler.pages.extraction import extract
from crawler.pages.substance import substance_of
from crawler.recrawl import load_policy
from crawler.recrawl.base import Budget, Observation, Policy
from crawler.recrawl.groups import group_of
from crawler.recrawl.page_state import PageState
from crawler.state.schedule import Schedule
from crawler.store.warc import milliseconds_of
from crawler.web.urls import Url
from crawler.worker.context import JobContext

_policy_named = cache(load_policy)


class PageStates:
    def __init__(self, context: JobContext) -> None:
        self._frontier, self._scope = context.frontier, context.scope
        self._schedule = Schedule(context.frontier)

    @property
    def _policy(self) -> Policy:
        # Revisits may still be queued when they have been turned off.
        return _policy_named(self._frontier.job.recrawl.policy or "uniform")

    def state_of(
        self, document: Document, status: int, headers: Headers, fetched_at: str
    ) -> PageState:
        """A version of a page, less its place in the archive. Raises TooDeep."""
        scope, url = self._scope, document.url
        if status >= 300:
            return PageState(xxh3_64_digest(b"to " + (headers.get("Location") or b"")))
        substance = substance_of(
            document,
            scope.canonicalizer,
            lambda link: not scope.rules.rule_against(link),
            milliseconds_of(fetched_at) / 1000,
        )
        if fields := extract(self._frontier.job.extraction, document):
            substance = xxh3_64_digest(substance + repr(fields).encode())
        # Under any policy: the job may get another, and a 304 shows neither type nor size.
        state = PageState(substance, group=group_of(url, document.kind, len(document.body)))
        validators = (headers.get(name) or b"" for name in ("ETag", "Last-Modified", "Date"))
        state.note_validators(*validators)
        return state

    async def next_visit(
        self,
        url: Url,
        state: PageState,
        budget: Budget,
        interval: float | None = None,
        changed: bool = False,
        weight: float = 1.0,
    ) -> Seen:
        group = state.group if self._policy.goes_by_groups else b""
        totals = await self._schedule.evidence_on(url, group) if group else ()
        seen = Observation(url, interval, changed, state.history, weight, totals)
        verdict = self._policy.verdict_on(seen, budget)
        state.history = verdict.history
        # Four bytes are enough for a share, and Redis then stores no more.
        share = float(np.float32(verdict.share))
        return Seen(state.pack(), share, verdict.rate, group, verdict.evidence, verdict.keep)
