"""Turns a job into one that revisits: schedules the pages that this machine has stored of it."""

import asyncio
import itertools
import time
from dataclasses import replace

from scrapy.http import Headers

from crawler.fetch.documents import document_of
from crawler.frontier import views
from crawler.frontier.messages import Enrolment, Role, UrlState
from crawler.pages.nesting import TooDeep
from crawler.recrawl.base import Budget
from crawler.recrawl.page_state import PageState
from crawler.results.catalog import Catalog, open_catalog
from crawler.results.entries import Entry, State
from crawler.state.schedule import Schedule
from crawler.state.site_parts import note_parts
from crawler.store.storage import whereabouts
from crawler.store.warc import milliseconds_of, sha1_of
from crawler.store.warc_reader import Stored
from crawler.strategies import Merge, Parent
from crawler.strategies.rows import pack_row
from crawler.web.urls import Url
from crawler.worker.context import JobContext
from crawler.worker.recovery.keys import AS_SITEMAP, twin_of
from crawler.worker.steps.page_states import PageStates

BATCH = 100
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
        await asyncio.to_thread(self._update_catalog)
        with open_catalog(self._folder) as catalog:
            entries = catalog.entries_as_stored(*_DONE, label="Scheduling")
            while batch := list(itertools.islice(entries, BATCH)):
                await self._enrol(catalog, batch, budget)
        await self._frontier.refresh_status()
        if (missing := int(self._frontier.total("unscheduled"))) > 0:
            self._context.note(
                f"{missing:,} fetched URLs are not in {whereabouts(self._folder)}. They are "
                "revisited once a worker that has their files has joined."
            )

    def _update_catalog(self) -> None:
        with open_catalog(self._folder):
            pass

    async def _enrol(self, catalog: Catalog, batch: list[Entry], budget: Budget) -> None:
        urls = {url: entry for entry in batch for url in _urls_of(catalog, entry)}
        known, pages = await views.look_up(self._frontier, [url.key for url in urls]), []
        for url, entry in urls.items():
            if (view := known.get(url.key)) and view.state is UrlState.DONE and not view.href:
                stored = await asyncio.to_thread(catalog.response, entry)  # Perhaps from a bucket.
                state = self._state(catalog, entry, url, stored)
                await note_parts(self._frontier, url, state)
                seen = await self._states.next_visit(url, state, budget)
                seen.age = max(time.time() - milliseconds_of(entry.line.fetched_at) / 1000, 0)
                role = Role(entry.line.role) if entry.line.role in ("asset", "sitemap") else None
                pages.append(Enrolment(url, seen, role, self._row(catalog, entry)))
        await self._schedule.enrol(pages, budget.pace)

    def _state(self, catalog: Catalog, entry: Entry, url: Url, stored: Stored | None) -> PageState:
        """With no record to compare with, its next visit stores it as new."""
        line = entry.line
        if not stored:
            return PageState()
        headers = Headers(stored.headers)
        read = (line.rendering and catalog.document(entry)) or stored
        try:
            document = replace(document_of(url, read.body, headers), content_type=read.content_type)
            state = self._states.state_of(document, line.status or 0, headers, line.fetched_at)
        except TooDeep:
            return PageState()
        if line.rendering or line.unrendered:
            state.note_validators(b"", b"", b"")
        state.note_title(line.title or "")
        state.is_item = entry.state is State.PAGE and not (line.noindex or line.off_topic)
        state.stored_at, state.payload = milliseconds_of(line.fetched_at), sha1_of(stored.payload)
        return state

    def _row(self, catalog: Catalog, entry: Entry) -> bytes | None:
        """Its links, along which it passes its cash when a visit finds no change."""
        if self._frontier.job.merge is not Merge.CASH or entry.state is State.ASSET:
            return None
        hrefs = (catalog.url_of(to) for _, to, rule in catalog.links_of(entry.node) if not rule)
        links = [url for href in hrefs if (url := catalog.canonicalizer.parse(href))]
        parent, is_redirect = Parent(entry.url, entry.line.depth, 0), entry.state is State.REDIRECT
        return pack_row(self._context.strategy, parent, links, is_redirect, time.time())


def _urls_of(catalog: Catalog, entry: Entry) -> list[Url]:
    if not (url := catalog.canonicalizer.parse(entry.url)):
        return []
    # A sitemap has a key of its own, unless it is a seed: see `add` in links.lua.
    twin = url._replace(key=twin_of(url.key, AS_SITEMAP))
    return [url, twin] if entry.state is State.SITEMAP else [url]
