"""What is remembered of a page's version, and what the job's policy makes of a visit."""

import asyncio
from array import array
from dataclasses import replace
from functools import cache, cached_property

from msgspec import structs
from scrapy.http import Headers
from xxhash import xxh3_64_digest, xxh32_intdigest

from crawler.errors import CrawlError
from crawler.fetch.documents import document_of
from crawler.frontier.messages import Seen
from crawler.pages.declared import opt_outs_in_page
from crawler.pages.document import Document
from crawler.pages.extraction import extract
from crawler.pages.nesting import TooDeep
from crawler.pages.opt_outs import opt_outs_in_headers
from crawler.pages.substance import Substance, substance_of
from crawler.pages.substance_draft import EDITION, DraftOrder
from crawler.recrawl import load_policy
from crawler.recrawl.base import Budget, Observation, Policy
from crawler.recrawl.groups import group_of
from crawler.recrawl.page_state import PageState
from crawler.state.schedule import Schedule
from crawler.store.bucket import BucketError
from crawler.store.files import JobFiles
from crawler.store.warc import milliseconds_of, sha1_of, timestamp_of
from crawler.store.warc_reader import Stored, read_response
from crawler.web.media import media_type
from crawler.web.robots import product_token
from crawler.web.urls import Url
from crawler.worker.context import JobContext
from crawler.worker.readers import ReaderPool

_DIGEST_BYTES = 8
_OF_BYTES = b"\xff"
"""In the place of a digest's edition."""
_OF_THE_BODY = ("substance", "opt_outs", "core", "parts", "name")
_BEARING = b"Content-Type X-Robots-Tag Link Refresh TDM-Reservation Content-Signal".split()
_policy_named = cache(load_policy)


class PageStates:
    def __init__(self, context: JobContext, readers: ReaderPool | None = None) -> None:
        self._frontier, self._scope = context.frontier, context.scope
        self._schedule = Schedule(context.frontier)
        self._config, self._readers = context.config, readers
        self._agent = product_token(context.config.robots_agent)

    @property
    def _policy(self) -> Policy:
        # Revisits may still be queued when they have been turned off.
        return _policy_named(self._frontier.job.recrawl.policy or "uniform")

    async def state_of(
        self, document: Document, status: int, headers: Headers, fetched_at: str
    ) -> PageState:
        """A version of a page, less its place in the archive. Raises TooDeep."""
        if status >= 300:
            return PageState(xxh3_64_digest(b"to " + (headers.get("Location") or b"")))
        substance = await self._substance(document, fetched_at, EDITION)
        state = PageState(
            substance.digest + bytes([EDITION]),
            # Under any policy: the job may get another, and a 304 shows neither type nor size.
            group=group_of(document.url, document.kind, len(document.body)),
            opt_outs=sorted(self.opt_outs_in(headers) | opt_outs_in_page(document, self._agent)),
            core=substance.core,
            parts=substance.parts,
            name=substance.name,
            head=_head_of(headers),
        )
        state.note_validators(*_validators_in(headers))
        return state

    def unread_state(self, url: Url, stored: Stored, where: tuple[str, int, int]) -> PageState:
        """As much of a stored version as a conditional request needs, at a fraction of the cost."""
        headers = Headers(stored.headers)
        state = PageState(
            xxh3_64_digest(stored.payload) + _OF_BYTES,
            group=group_of(url, media_type(stored.content_type), len(stored.body)),
            opt_outs=sorted(self.opt_outs_in(headers)),
            unread=where,
            head=_head_of(headers),
        )
        state.note_validators(*_validators_in(headers))
        return state

    async def read(self, url: Url, state: PageState) -> PageState:
        """An unread state in full; or as it is, if its record is not to be had here."""
        assert state.unread
        try:
            stored = await asyncio.to_thread(read_response, self._files, *state.unread)
            headers, at = Headers(stored.headers), timestamp_of(state.stored_at)
            document = document_of(url, stored.body, headers)
            whole = await self.state_of(
                replace(document, content_type=stored.content_type), 200, headers, at
            )
        except BucketError:
            raise
        except (CrawlError, TooDeep):
            return state
        read = {name: getattr(whole, name) for name in _OF_THE_BODY}
        return structs.replace(state, unread=None, **read)

    @cached_property
    def _files(self) -> JobFiles:
        return JobFiles(self._config.crawl_dir / self._frontier.job.name)

    def if_identical(self, before: PageState, body: bytes, headers: Headers) -> PageState | None:
        """The state of a response that has the bytes of the version before, and so is not read."""
        if before.doubted or before.head != _head_of(headers) or before.payload != sha1_of(body):
            return None
        state = structs.replace(before)
        state.note_validators(*_validators_in(headers))
        return state

    async def is_same(
        self, state: PageState, before: PageState, document: Document, fetched_at: str
    ) -> bool:
        """Whether the document, whose state is `state`, is the version that was seen before."""
        # A digest of the first edition has no byte that says so.
        if len(before.substance) == _DIGEST_BYTES < len(state.substance):
            first = await self._substance(document, fetched_at, edition=1)
            return first.digest == before.substance
        return state.substance == before.substance

    def opt_outs_in(self, headers: Headers) -> set[str]:
        pairs = ((name, value) for name, values in headers.items() for value in values)
        return opt_outs_in_headers(pairs, self._agent)

    async def _substance(self, document: Document, fetched_at: str, edition: int) -> Substance:
        scope, job = self._scope, self._frontier.job
        at, main, draft = milliseconds_of(fetched_at) / 1000, job.identity.main, None
        if self._readers and document.is_html:
            draft = await self._readers.draft(DraftOrder(document, at, main, edition))
        substance = substance_of(
            document,
            scope.canonicalizer,
            lambda link: not scope.rules.rule_against(link),
            at,
            main,
            edition,
            draft,
        )
        if fields := extract(job.extraction, document, flat=edition == 1):
            values = repr(fields).encode()
            core = substance.core and xxh3_64_digest(substance.core + values)
            return substance._replace(digest=xxh3_64_digest(substance.digest + values), core=core)
        return substance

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
        share = array("f", [verdict.share])[0]
        return Seen(state.pack(), share, verdict.rate, group, verdict.evidence, verdict.keep)


def _validators_in(headers: Headers) -> list[bytes]:
    return [headers.get(name) or b"" for name in ("ETag", "Last-Modified", "Date")]


def _head_of(headers: Headers) -> int:
    return xxh32_intdigest(b"\n".join(b",".join(headers.getlist(name)) for name in _BEARING)) or 1
