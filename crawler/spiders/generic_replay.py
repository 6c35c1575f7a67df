"""The way of a stored page through `generic`: the same steps, with no request and no item."""

import itertools
import time

from msgspec.structs import replace
from scrapy import Request
from scrapy.http import Headers, Response

from crawler.errors import CrawlError
from crawler.fetch.fetcher import Fetched
from crawler.frontier.messages import Enrolment, FetchStatus, Lease, Outcome, Result, Seen
from crawler.pages.quality import Junk
from crawler.recrawl.base import Budget
from crawler.recrawl.page_state import PageState
from crawler.state.schedule import Schedule
from crawler.store.page_log import PageLine
from crawler.store.warc import Capture
from crawler.worker.archive import Archive
from crawler.worker.conclusion import Conclusion
from crawler.worker.context import JobContext
from crawler.worker.plugin import Plugins
from crawler.worker.products import Classification, Links, PageResult, Parsed, Rendering
from crawler.worker.recovery.keys import spellings_of
from crawler.worker.replay import LONG_AGO, Replay, Replayed, StoredPage
from crawler.worker.steps.classifier import Classifier
from crawler.worker.steps.link_filter import LinkFilter
from crawler.worker.steps.page_states import PageStates
from crawler.worker.steps.parser import Parser, document_in
from crawler.worker.steps.revisits import Revisits


class GenericReplay(Replay):
    """Reading a page again gives what no line has: its anchors, its fingerprint and its forms."""

    reads_pages = True

    def __init__(self, context: JobContext, parser: Parser) -> None:
        self._context, self._parser, job = context, parser, context.frontier.job
        self._revisits, self._states = Revisits(context), PageStates(context)
        self._classifier = Classifier(context.frontier, context.strategy.options.topic)
        self._link_filter = LinkFilter(context, None)
        self._conclusion = Conclusion(context.strategy, job.keep_graph, Archive(None))
        self._plugins = Plugins()
        if job.identity.forms:  # The other plugins would make requests.
            from crawler.deepweb.forms.plugin import Forms

            self._plugins = Plugins([Forms(context)])

    def can_restore(self, line: PageLine) -> bool:
        if self._context.frontier.job.recrawl.policy and self._is_of_request(line):
            return False  # Its revisits need the request.
        is_readable = line.result == Result.DONE and line.warc and not line.has_requests
        return self._has_stood(line) and bool(is_readable or not line.links)

    async def run(self, lease: Lease, page: StoredPage) -> Replayed:
        if not page.response:
            return await super().run(lease, page)
        try:
            result = await self._read(_as_fetched(lease, page), page)
        except CrawlError:
            raise
        except Exception:  # A fetch will show what is wrong with it.
            return Replayed(lease, page, Outcome(lease.key, lease.token, Result.RELEASED))
        outcome = self._conclusion.outcome_of(result)
        outcome.fetch_status, outcome.seen_ago = None, LONG_AGO
        return Replayed(lease, page, outcome, result.version.state)

    async def schedule(self, replayed: list[Replayed], budget: Budget) -> None:
        pages = [
            Enrolment(lease.url, await self._seen(page, state, budget), lease.role)
            for lease, page, _, state in replayed
            if state
        ]
        await Schedule(self._context.frontier).enrol(pages, budget.pace)

    def _is_of_request(self, line: PageLine) -> bool:
        canonicalizer = self._context.scope.canonicalizer
        if not (line.key and (url := canonicalizer.parse(line.url))):
            return False
        return bytes.fromhex(line.key) not in spellings_of(url, canonicalizer)

    async def _read(self, fetched: Fetched, page: StoredPage) -> PageResult:
        line, rendering = page.line, Rendering(page.rendering, page.line.unrendered)
        document = document_in(fetched, rendering)
        version = await self._revisits.compare(fetched, document, rendering)
        parsed = await self._parser.parse(fetched, document, version)
        verdict = await self._classify(parsed, line)
        links = self._link_filter.apply(fetched, parsed, verdict)
        links = await self._plugins.review(fetched.lease, parsed, verdict, links)
        if version.state:
            version.state.is_item = parsed.is_wanted and not (line.noindex or line.off_topic)
        return PageResult(
            fetched, None, self._as_logged(links, line), parsed.page, verdict, version
        )

    async def _classify(self, parsed: Parsed, line: PageLine) -> Classification:
        """A copy stays one, in whichever order it and its original are read."""
        if not (line.duplicate_of and line.junk and parsed.marks):
            return await self._classifier.classify(parsed)
        unlisted = replace(parsed, marks=parsed.marks._replace(fingerprint=None))
        return replace(await self._classifier.classify(unlisted), junk=Junk(line.junk))

    def _as_logged(self, links: Links, line: PageLine) -> Links:
        """A login or a callback may have dropped some links, and added others."""
        logged = {*line.links, *line.embedded}
        links = links.keeping(lambda url: url.href in logged)
        embeds = [(url, extra) for url, extra in links.embeds if url.href in logged]
        known = {url.href for url in links.followed} | {url.href for url, _ in embeds}
        parse = self._context.scope.canonicalizer.parse
        added = (parse(href) for href in line.links if href not in known)
        return replace(links, embeds=embeds).plus([(url, None) for url in added if url])

    async def _seen(self, page: StoredPage, state: PageState, budget: Budget) -> Seen:
        """The policy learns from the page's visits as it did when they were made."""
        visits = page.visits or ((state.stored_at, True),)
        seen = await self._states.next_visit(page.url, state, budget)
        for (before, _), (at, changed) in itertools.pairwise(visits):
            interval = max((at - before) / 1000, 0.001)
            seen = await self._states.next_visit(page.url, state, budget, interval, changed)
        seen.age = max(time.time() - visits[-1][0] / 1000, 0)
        return seen


def _as_fetched(lease: Lease, page: StoredPage) -> Fetched:
    line, stored, status = page.line, page.response, page.line.status or 200
    assert stored
    headers = Headers()
    for name, value in stored.headers:
        headers.appendlist(name, value)
    request = Request(lease.href, meta={"verbatim_url": True})
    response = Response(lease.href, status=status, headers=headers, body=stored.body)
    capture = Capture(lease.href, line.fetched_at, "", status, stored.headers, stored.payload)
    return Fetched(lease, request, response, capture, FetchStatus(status, line.seconds))
