"""Rebuilds the frontier: commits the outcome of each stored page again, with no request."""

import asyncio
import contextlib
import math
from collections.abc import Sequence

import msgspec

from crawler.errors import CrawlError
from crawler.frontier import outbox, views
from crawler.frontier.frontier import in_slices
from crawler.frontier.messages import Outcome, Result, Role, UrlState
from crawler.state.restoring import Logged, lease_logged
from crawler.state.schedule import Schedule
from crawler.store.integrity import Holdings, beside
from crawler.store.page_log import PageLine
from crawler.store.warc_reader import read_rendering, read_response
from crawler.strategies import Merge
from crawler.web.urls import Url, parse_url
from crawler.worker.processor import Processor
from crawler.worker.recovery.history import Fate, History
from crawler.worker.replay import Replayed, StoredPage

BATCH = 32


class Rebuild:
    """Safe to interrupt and to repeat: a URL that has ended is passed over."""

    def __init__(self, processor: Processor, holdings: Holdings, location: int | None) -> None:
        self._context, self._frontier = processor.context, processor.context.frontier
        self._replay, self._holdings, self._location = processor.replay(), holdings, location
        self._left_out = 0

    async def run(self, logs: Sequence[str]) -> int:
        """Returns how many pages it has left out, for their callbacks to run again."""
        context = self._context
        history = await asyncio.to_thread(self._history_in, logs)
        fates = history.fates()
        if self._replay.reads_pages and (seeds := history.seeds()):
            await context.seeder.load(seeds)
        budget = Schedule(self._frontier).budget(newcomers=len(fates))
        for batch in in_slices(fates, BATCH):
            pages = await asyncio.to_thread(self._read, await self._unended(batch))
            while pages:
                count = await self._independent(pages)
                replayed = await self._commit(pages[:count])
                await self._replay.schedule(replayed, budget)
                pages = pages[count:]
        return self._left_out

    def _history_in(self, logs: Sequence[str]) -> History:
        canonicalizer, seeds = self._context.scope.canonicalizer, self._context.plan.seeds
        history = History(canonicalizer, {canonicalizer.rekey(seed).key for seed in seeds or ()})
        history.read(self._holdings, logs)
        return history

    async def _unended(self, fates: list[Fate]) -> list[Fate]:
        known = await views.look_up(self._frontier, [fate.key for fate in fates])
        ended = {key for key, view in known.items() if view.state > UrlState.LEASED}
        return [fate for fate in fates if fate.key not in ended]

    def _read(self, fates: list[Fate]) -> list[StoredPage]:
        """Leaves out those that are to be fetched again."""
        pages = []
        for fate in fates:
            with self._holdings.files.open(fate.log) as file:
                file.seek(fate.offset)
                line = msgspec.json.decode(file.readline(), type=PageLine)
            if not self._replay.can_restore(line):
                self._left_out += line.result == Result.DONE
            elif url := parse_url(line.url):
                page = StoredPage(Url(fate.key, url.host, line.url), line, fate.visits)
                with contextlib.suppress(CrawlError):  # Its record is damaged.
                    pages.append(self._with_body(page, fate.log))
        return pages

    def _with_body(self, page: StoredPage, log: str) -> StoredPage:
        files, line = self._holdings.files, page.line
        if not (self._replay.reads_pages and line.result == Result.DONE and line.warc):
            return page
        response = read_response(files, beside(log, line.warc), line.offset or 0, line.length or 0)
        rendering = None
        if line.rendering:
            warc, offset, length = line.rendering
            rendering = read_rendering(files, beside(log, warc), offset, length)
        return page._replace(response=response, rendering=rendering)

    async def _independent(self, pages: list[StoredPage]) -> int:
        """How many of the first do not wait for a link or a score from one among them."""
        known = await views.look_up(self._frontier, [page.url.key for page in pages])
        adds_up = self._frontier.job.merge is not Merge.MAX
        linked = {*pages[0].line.links, *pages[0].line.embedded}
        for count, (url, line, *_) in enumerate(pages[1:], 1):
            if not (view := known.get(url.key)):
                return count
            is_paid = view.score >= line.score or math.isclose(view.score, line.score)
            if adds_up and not is_paid and line.url in linked:
                return count
            linked.update(line.links)
        return len(pages)

    async def _commit(self, pages: list[StoredPage]) -> list[Replayed]:
        frontier = self._frontier
        leases = await lease_logged(frontier, [_as_logged(page) for page in pages])
        leased = [(leases[page.url.key], page) for page in pages if page.url.key in leases]
        replayed = await asyncio.gather(*(self._replay.run(*each) for each in leased))
        outcomes: list[Outcome] = [each.outcome for each in replayed]
        for outcome in outcomes:
            outcome.location = self._location
        await self._context.scope.share()
        await frontier.commit(outcomes)
        while senders := [each for each in frontier.partitions if each.status.outbox]:
            await outbox.deliver(senders, frontier.partitions)
        return replayed


def _as_logged(page: StoredPage) -> Logged:
    line = page.line
    return Logged(
        page.url, line.depth, line.score, Role(line.role) if line.role else False, line.refused
    )
