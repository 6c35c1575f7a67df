"""In a job that revisits: whether a page has changed, and what its policy makes of that."""

from collections.abc import Awaitable, Callable

from scrapy.http import Response

from crawler.frontier.messages import Result, Role
from crawler.pages.page import Page
from crawler.pages.reader import Document
from crawler.recrawl.page_state import PageState
from crawler.scheduling.errands import REDIRECTS
from crawler.scheduling.link_spider import JobContext
from crawler.scheduling.visit import Visit
from crawler.spiders.following import PERMANENT
from crawler.spiders.items import Item, item_of
from crawler.spiders.revisits.remembering import Memories
from crawler.spiders.revisits.weighing import keep_weighing, needs_weights, weigh
from crawler.state.schedule import Schedule
from crawler.store.page_log import Change
from crawler.store.warc import milliseconds_of, sha1_of, timestamp

Take = Callable[[Visit, Response, Document], Awaitable[Item | None]]


class Reviser:
    def __init__(self, context: JobContext, take: Take) -> None:
        """`take` reads a response as any crawl does."""
        self._context, self._take = context, take
        self._frontier, self._bounds = context.frontier, context.bounds
        self._schedule, self._memories = Schedule(context.frontier), Memories(context)

    @property
    def is_on(self) -> bool:
        return bool(self._frontier.job.recrawl.policy)

    async def prepare(self) -> None:
        is_once = self._frontier.job.recrawl.once
        if self.is_on:
            from crawler.spiders.revisits.enrolling import Enroller

            await Enroller(self._context, self._memories).run()
            await self._schedule.enrol_failed()
        if is_once and needs_weights(self._context):
            await weigh(self._context)

    async def accompany(self) -> None:
        await keep_weighing(self._context)

    def watches(self, visit: Visit) -> bool:
        lease = visit.lease
        if lease.redirect_chain and lease.role is not Role.SITEMAP:
            own = self._bounds.canonicalizer.parse(lease.href)
            visit.outcome.is_second_visit = not own or own.key != lease.key
        return (self.is_on and not visit.outcome.is_second_visit) or lease.page_state is not None

    async def take_version(
        self, visit: Visit, response: Response, document: Document
    ) -> Item | None:
        """An item only if its readers have something to learn."""
        memory, item = self._compare(visit, document, response), None
        if not visit.outcome.is_unchanged or response.status in REDIRECTS:
            item = await self._take(visit, response, document)
        if memory.is_item and visit.outcome.is_redirect and response.status not in PERMANENT:
            _doubt_redirect(visit, response.status)
        change = await self._conclude(visit, memory, makes_item=bool(item))
        if change is Change.GONE:
            return self._gone(visit, response)
        return item | {"change": str(change)} if item and change else None

    def take_failure(self, visit: Visit, response: Response) -> Item | None:
        """An item only if a former item has gone."""
        before = PageState.unpack(visit.lease.page_state)
        if response.status in (404, 410) and before.substance:
            visit.change = Change.GONE
        is_news = visit.change is Change.GONE and before.is_item
        return self._gone(visit, response) if is_news else None

    def _compare(self, visit: Visit, document: Document, response: Response) -> PageState:
        """Says in `visit.change` how the page stands to its last version. Raises TooDeep."""
        before = PageState.unpack(visit.lease.page_state)
        if response.status == 304 and before.conditions():
            memory = before
        else:
            at = visit.fetched_at or timestamp()
            memory = self._memories.remember(document, response.status, response.headers, at)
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
        memory.was_diverted = False
        return memory

    async def _conclude(self, visit: Visit, memory: PageState, makes_item: bool) -> Change | None:
        """Schedules the page. Returns what the readers of items are to be told, if anything."""
        lease, was_item = visit.lease, memory.is_item
        if visit.result is not Result.DONE:
            return None
        if lease.page_state is not None:
            visit.outcome.trap_signature = None  # It would find itself, and look like a trap.
        is_same = visit.change is Change.UNCHANGED
        memory.is_item = was_item if is_same else makes_item
        interval = None if visit.change is Change.NEW else max(lease.age, 0.001)
        changed = visit.change is Change.CHANGED
        visit.outcome.seen = await self._memories.judge(
            lease.url, memory, self._schedule.budget(), interval, changed, lease.weight
        )
        if is_same or not (makes_item or was_item):
            return None
        return Change.GONE if not makes_item else Change.CHANGED if was_item else Change.NEW

    def _gone(self, visit: Visit, response: Response) -> Item:
        fields = {field.name: None for field in self._frontier.job.extraction}
        return item_of(visit, response, Page()) | fields | {"change": str(Change.GONE)}


def _doubt_redirect(visit: Visit, status: int) -> None:
    """One temporary redirect may be to a notice of maintenance. A second in a row is believed."""
    before, outcome = PageState.unpack(visit.lease.page_state), visit.outcome
    if before.was_diverted:
        return
    before.was_diverted = True
    visit.end_as(Result.FAILED, f"temporary redirect (HTTP {status})")
    visit.change, outcome.page_state = None, before.pack()
    outcome.links, outcome.is_redirect = (), False
