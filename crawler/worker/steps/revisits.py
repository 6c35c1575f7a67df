"""In a job that revisits: whether a page has changed, and what its policy makes of that."""

from msgspec.structs import replace

from crawler.fetch.fetcher import Fetched
from crawler.fetch.redirects import PERMANENT
from crawler.frontier.messages import Lease, Role
from crawler.frontier.not_done import Failed, Retry
from crawler.pages.document import Document
from crawler.recrawl.page_state import PageState
from crawler.recrawl.template_changes import replaced_parts
from crawler.state.duplicates import Duplicates
from crawler.state.schedule import Schedule
from crawler.state.site_parts import note_parts
from crawler.store.page_log import Change
from crawler.store.warc import milliseconds_of, sha1_of
from crawler.web.session_ids import readings_of
from crawler.worker.context import JobContext
from crawler.worker.products import Item, Links, PageVersion, Rendering
from crawler.worker.readers import ReaderPool
from crawler.worker.steps.items import item_of_gone
from crawler.worker.steps.page_states import PageStates


class Revisits:
    def __init__(self, context: JobContext, readers: ReaderPool | None = None) -> None:
        self._frontier, self._canonicalizer = context.frontier, context.scope.canonicalizer
        self._schedule, self._states = Schedule(context.frontier), PageStates(context, readers)
        self._duplicates = Duplicates(context.frontier)

    async def with_earlier_version(self, fetched: Fetched) -> Fetched:
        """Reads the version that the lease has only by name, if the answer is to be compared."""
        lease, response = fetched.lease, fetched.response
        if not response or response.status == 304:
            return fetched
        before = PageState.unpack(lease.page_state)
        if not before.unread or self._if_identical(before, fetched):
            return fetched
        before = await self._states.read(lease.url, before)
        return replace(fetched, lease=replace(lease, page_state=before.pack()))

    async def compare(
        self, fetched: Fetched, document: Document, rendering: Rendering
    ) -> PageVersion:
        """With the version that the last visit saw. Raises Retry and TooDeep."""
        lease, response = fetched.lease, fetched.response
        assert response
        is_second_visit = self._is_second_visit(lease)
        if lease.page_state is None and (is_second_visit or not self._frontier.job.recrawl.policy):
            return PageVersion(is_second_visit=is_second_visit)
        before = PageState.unpack(lease.page_state)
        is_rendered = rendering.html or rendering.failure
        if response.status == 304 and before.has_validators:
            if not self._states.opt_outs_in(response.headers) <= set(before.opt_outs or ()):
                # The next try asks for the whole page, so that it is stored with them.
                raise Retry(page_state=replace(before, etag=b"", modified=0).pack())
            state, change = before, Change.UNCHANGED
        elif not is_rendered and (same := self._if_identical(before, fetched)):
            state, change = same, Change.UNCHANGED
        else:
            status, headers = response.status, response.headers
            state = await self._states.state_of(document, status, headers, fetched.at)
            change = await self._change_from(before, state, document, fetched)
        # A shell's 304 says nothing of its content, and a doubt needs the page to settle it.
        if is_rendered or state.doubted:
            state.note_validators(b"", b"", b"")
        if change is Change.UNCHANGED:
            state.stored_at, state.payload = before.stored_at, before.payload
        elif capture := fetched.capture:
            state.stored_at = milliseconds_of(capture.fetched_at)
            state.payload = sha1_of(capture.body)
        state.is_item = before.is_item
        state.title = before.title
        state.history = before.history
        state.was_diverted = False
        is_reframed = bool(before.core) and state.substance != before.substance
        return PageVersion(
            change,
            state,
            is_second_visit=is_second_visit,
            has_new_template=is_reframed and change is Change.UNCHANGED,
        )

    async def conclude(
        self, fetched: Fetched, version: PageVersion, links: Links, item: Item | None
    ) -> tuple[PageVersion, Item | None]:
        """Adds the next visit. Leaves an item only if its readers have something to learn."""
        if not version.state:
            return version, item
        lease, was_item = fetched.lease, version.state.is_item
        if was_item and links.is_redirect:
            _doubt_redirect(fetched)
            await self._duplicates.retire(lease.href)
        state = replace(version.state, is_item=was_item if version.is_unchanged else bool(item))
        if item:
            state.note_title(item.get("title", ""))
        next_visit = await self._states.next_visit(
            lease.url,
            state,
            self._schedule.budget(),
            interval=None if version.change is Change.NEW else max(lease.age, 0.001),
            changed=version.change is Change.CHANGED,
            weight=lease.weight,
        )
        if was_item and item and version.change is Change.NEW:
            item = None  # It is only stored again.
        elif item:
            item = item | {"change": str(Change.CHANGED if was_item else Change.NEW)}
        elif was_item and not version.is_unchanged:
            item = item_of_gone(fetched, self._frontier.job)
        if item:
            await self._schedule.count_change(item["change"])
        return replace(version, next_visit=next_visit), item

    async def conclude_failure(self, fetched: Fetched) -> tuple[PageVersion, Item | None]:
        """An item only if a former item has gone."""
        before = PageState.unpack(fetched.lease.page_state)
        if not (fetched.response and fetched.response.status in (404, 410) and before.substance):
            return PageVersion(), None
        await self._duplicates.retire(fetched.lease.href)
        item = item_of_gone(fetched, self._frontier.job) if before.is_item else None
        if item:
            await self._schedule.count_change(item["change"])
        return PageVersion(Change.GONE), item

    def _if_identical(self, before: PageState, fetched: Fetched) -> PageState | None:
        response, capture = fetched.response, fetched.capture
        if not (response and capture and response.status == 200):
            return None
        return self._states.if_identical(before, capture.body, response.headers)

    async def _change_from(
        self, before: PageState, state: PageState, document: Document, fetched: Fetched
    ) -> Change:
        """Gives `state` its doubted parts."""
        of_site = await note_parts(self._frontier, fetched.lease.url, state)
        if not before.substance:
            return Change.NEW
        if before.unread:  # Its record is on another machine, and its bytes differ.
            return Change.CHANGED
        has_other_opt_outs = (before.opt_outs or []) != (state.opt_outs or [])
        if has_other_opt_outs and before.opt_outs is not None:
            return Change.CHANGED
        if not of_site.issuperset(before.doubted):
            return Change.CHANGED
        if await self._states.is_same(state, before, document, fetched.at):
            # The first release noted no opt-outs, so its version may have had them or not.
            return Change.NEW if has_other_opt_outs else Change.UNCHANGED
        if (doubted := replaced_parts(before, state, of_site)) is None:
            return Change.CHANGED
        state.doubted = doubted
        return Change.UNCHANGED

    def _is_second_visit(self, lease: Lease) -> bool:
        if not lease.redirect_chain or lease.role is Role.SITEMAP:
            return False
        own = self._canonicalizer.parse(lease.href)
        return not own or lease.url not in readings_of(own, self._canonicalizer)


def _doubt_redirect(fetched: Fetched) -> None:
    """One temporary redirect may be to a notice of maintenance. A second in a row is believed."""
    assert fetched.response
    status, before = fetched.response.status, PageState.unpack(fetched.lease.page_state)
    if status not in PERMANENT and not before.was_diverted:
        doubted = replace(before, was_diverted=True)
        raise Failed(f"temporary redirect (HTTP {status})", doubted.pack())
