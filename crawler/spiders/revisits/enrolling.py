"""Turns a job into one that revisits: schedules the pages that this machine has stored of it."""

import asyncio
import heapq
import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache

from scrapy.http import Headers

from crawler.fetch.documents import document_of
from crawler.frontier import views
from crawler.frontier.messages import Enrolment, Role, UrlState
from crawler.pages.content.template import LEAST_PAGES, SAMPLE_PAGES
from crawler.pages.nesting import TooDeep
from crawler.recrawl.base import Budget
from crawler.recrawl.page_state import PageState
from crawler.results.catalog import Catalog, open_catalog
from crawler.results.entries import Entry, State
from crawler.state.schedule import Schedule
from crawler.state.site_parts import note_parts, sample_rank
from crawler.store.storage import whereabouts
from crawler.store.warc import milliseconds_of, sha1_of
from crawler.store.warc_reader import Stored
from crawler.strategies import Merge, Parent
from crawler.strategies.rows import pack_row
from crawler.web.urls import Url
from crawler.worker.context import JobContext
from crawler.worker.recovery.keys import AS_SITEMAP, twin_of
from crawler.worker.steps.page_states import PageStates

BATCH, BYTES_AT_ONCE = 100, 4_000_000
_DONE = (State.PAGE, State.ASSET, State.REDIRECT, State.SITEMAP)


class Enroller:
    def __init__(self, context: JobContext) -> None:
        self._context, self._frontier = context, context.frontier
        self._states, self._schedule = PageStates(context), Schedule(context.frontier)
        self._folder = context.config.crawl_dir / context.frontier.job.name

    async def run(self) -> None:
        if (wanted := int(self._frontier.total("unscheduled"))) <= 0:
            return
        self._context.note(f"Scheduling revisits to {wanted:,} stored URLs.")
        budget = self._schedule.budget(newcomers=wanted)
        sampled = await asyncio.to_thread(self._read_catalog)
        with open_catalog(self._folder) as catalog:
            link_to = lru_cache(100_000)(lambda to: catalog.canonicalizer.parse(catalog.url_of(to)))
            entries = catalog.entries_as_stored(*_DONE, label="Scheduling")
            while batch := list(itertools.islice(entries, BATCH)):
                await self._enrol(catalog, batch, budget, sampled, link_to)
        await self._frontier.refresh_status()
        if (missing := int(self._frontier.total("unscheduled"))) > 0:
            self._context.note(
                f"{missing:,} fetched URLs are not in {whereabouts(self._folder)}. They are "
                "revisited once a worker that has their files has joined."
            )

    def _read_catalog(self) -> set[int]:
        """Brings it up to date too. Both take many seconds in a large job."""
        with open_catalog(self._folder) as catalog:
            return _samples_of(catalog)

    async def _enrol(
        self,
        catalog: Catalog,
        batch: list[Entry],
        budget: Budget,
        sampled: set[int],
        link_to: Callable[[int], Url | None],
    ) -> None:
        urls = {url: entry for entry in batch for url in _urls_of(catalog, entry)}
        known, pages = await views.look_up(self._frontier, [url.key for url in urls]), []
        urls = {
            url: entry
            for url, entry in urls.items()
            if (view := known.get(url.key)) and view.state is UrlState.DONE and not view.href
        }
        # In a thread, since they may come from a bucket.
        records = map(catalog.response, urls.values())
        waiting = iter(urls.items())
        while some := await asyncio.to_thread(_next_few, records):
            for stored, (url, entry) in zip(some, waiting, strict=False):
                state = await self._state(catalog, entry, url, stored, entry.node in sampled)
                await note_parts(self._frontier, url, state)
                seen = await self._states.next_visit(url, state, budget)
                seen.age = max(time.time() - milliseconds_of(entry.line.fetched_at) / 1000, 0)
                role = Role(entry.line.role) if entry.line.role in ("asset", "sitemap") else None
                pages.append(Enrolment(url, seen, role, self._row(catalog, entry, link_to)))
        await self._schedule.enrol(pages, budget.pace)

    async def _state(
        self, catalog: Catalog, entry: Entry, url: Url, stored: Stored | None, is_sampled: bool
    ) -> PageState:
        """With no record to compare with, its next visit stores it as new."""
        line = entry.line
        if not stored:
            return PageState()
        try:
            state = None if is_sampled else self._unread_state(entry, url, stored)
            state = state or await self._whole_state(catalog, entry, url, stored)
        except TooDeep:
            return PageState()
        state.note_title(line.title or "")
        state.is_item = entry.state is State.PAGE and not (line.noindex or line.off_topic)
        state.stored_at, state.payload = milliseconds_of(line.fetched_at), sha1_of(stored.payload)
        return state

    def _unread_state(self, entry: Entry, url: Url, stored: Stored) -> PageState | None:
        """For a page that may well answer 304, and then need never be read."""
        line = entry.line
        if entry.state is not State.PAGE or line.rendering or line.unrendered or not line.warc:
            return None
        where = line.warc, line.offset or 0, line.length or 0
        state = self._states.unread_state(url, stored, where)
        return state if state.has_validators else None

    async def _whole_state(
        self, catalog: Catalog, entry: Entry, url: Url, stored: Stored
    ) -> PageState:
        line, headers = entry.line, Headers(stored.headers)
        read = (line.rendering and catalog.document(entry)) or stored
        document = replace(document_of(url, read.body, headers), content_type=read.content_type)
        state = await self._states.state_of(document, line.status or 0, headers, line.fetched_at)
        if line.rendering or line.unrendered:
            state.note_validators(b"", b"", b"")
        return state

    def _row(
        self, catalog: Catalog, entry: Entry, link_to: Callable[[int], Url | None]
    ) -> bytes | None:
        """Its links, along which it passes its cash when a visit finds no change."""
        job = self._frontier.job
        if not (job.keep_graph and job.merge is Merge.CASH) or entry.state is State.ASSET:
            return None
        followed = (link_to(to) for _, to, rule in catalog.links_of(entry.node) if not rule)
        links = list(filter(None, followed))
        parent, is_redirect = Parent(entry.url, entry.line.depth, 0), entry.state is State.REDIRECT
        return pack_row(self._context.strategy, parent, links, is_redirect, time.time())


def _samples_of(catalog: Catalog) -> set[int]:
    """The pages that show each origin's template as it was, which must be known before it changes.

    More than a sample has, since that takes only one page of each name.
    """
    lowest: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for entry in catalog.entries(State.PAGE):
        if url := catalog.canonicalizer.parse(entry.url):
            heapq.heappush(heap := lowest[url.origin], (-sample_rank(url), entry.node))
            if len(heap) > 1.5 * SAMPLE_PAGES:
                heapq.heappop(heap)
    return {node for heap in lowest.values() if len(heap) >= LEAST_PAGES for _, node in heap}


def _next_few(records: Iterator[Stored | None]) -> list[Stored | None]:
    some, size = [], 0
    for stored in records:
        some.append(stored)
        if (size := size + len(stored.body if stored else b"")) > BYTES_AT_ONCE:
            break
    return some


def _urls_of(catalog: Catalog, entry: Entry) -> list[Url]:
    if not (url := catalog.canonicalizer.parse(entry.url)):
        return []
    # A sitemap has a key of its own, unless it is a seed: see `add` in links.lua.
    twin = url._replace(key=twin_of(url.key, AS_SITEMAP))
    return [url, twin] if entry.state is State.SITEMAP else [url]
