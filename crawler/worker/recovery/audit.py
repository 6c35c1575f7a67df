"""Compares the URLs that Redis has as fetched with the pages that the job's files hold."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field

from crawler.frontier.messages import Result, UrlState
from crawler.state.losses import Ended, Losses
from crawler.store.integrity import Holdings
from crawler.store.page_log import Change, PageLine
from crawler.store.warc import milliseconds_of
from crawler.web.urls import UrlCanonicalizer
from crawler.worker.context import JobContext
from crawler.worker.recovery.keys import keys_of


@dataclass
class Missing:
    pages: set[bytes] = field(default_factory=set)
    failures: set[bytes] = field(default_factory=set)
    """Failed URLs that have lost their line."""
    torn: set[bytes] = field(default_factory=set)
    """Those of `pages` that have a line here, and so cannot be on another machine."""
    copies: dict[bytes, bytes] = field(default_factory=dict)
    """Stored duplicates, each with its original."""


class Audit:
    def __init__(self, context: JobContext, locations: Collection[int] | None) -> None:
        self._frontier, self._canonicalizer = context.frontier, context.scope.canonicalizer
        self._losses, self._locations = Losses(context.frontier), locations
        self._ended: dict[bytes, Ended] = {}

    async def count(self) -> None:
        """Before the files are listed: a page is in them before Redis has it as done."""
        self._ended = {each.key: each async for each in self._losses.census(self._locations)}

    async def missing_from(self, holdings: Holdings | None) -> Missing:
        return await asyncio.to_thread(_compare, self._ended, holdings, self._canonicalizer)

    async def write_off(self, missing: Missing, pages: set[bytes]) -> None:
        """A copy is judged again with its original, which may not come back."""
        copies = {copy for copy, original in missing.copies.items() if original in pages}

        def is_lost(href: str) -> bool:
            url = self._canonicalizer.parse(href)
            return bool(url and url.key in pages)

        if pages:
            from crawler.state.duplicates import Duplicates  # It brings NumPy.

            await Duplicates(self._frontier).disown(is_lost)
        await self._losses.lose(copies)
        await self._losses.lose(pages)


def _compare(
    ended: dict[bytes, Ended], holdings: Holdings | None, canonicalizer: UrlCanonicalizer
) -> Missing:
    missing = Missing(
        pages={key for key, each in ended.items() if each.state is UrlState.DONE},
        failures={key for key, each in ended.items() if each.state is UrlState.FAILED},
    )
    if not holdings:
        return missing
    unplaced = 0
    for log, _, line in holdings.standing_lines(holdings.logs):
        keys = [key for key in keys_of(line, canonicalizer) if key in ended]
        if not holdings.has_records(log, line):
            missing.torn.update(keys)
            continue
        missing.failures.difference_update(keys)
        if line.result == Result.DONE and line.change != Change.UNCHANGED:
            missing.pages.difference_update(key for key in keys if _is_new(line, ended[key]))
            unplaced += not (keys or line.key)
            if original := line.duplicate_of and canonicalizer.parse(line.duplicate_of):
                missing.copies |= dict.fromkeys(keys, original.key)
    missing.torn &= missing.pages
    # A line with no key may be that of a request, whose key does not follow from its URL.
    if unplaced and unplaced >= len(missing.pages - missing.torn):
        missing.pages, missing.failures = set(missing.torn), set()
    return missing


def _is_new(line: PageLine, ended: Ended) -> bool:
    """Whether it is the version that revisits compare with, and not one before it."""
    return not ended.stored_at or milliseconds_of(line.fetched_at) >= ended.stored_at
