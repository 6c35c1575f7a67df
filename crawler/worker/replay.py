"""Makes the outcome of a fetch again from what was stored of it."""

from typing import NamedTuple

from crawler.frontier.messages import Lease, Outcome, Result
from crawler.recrawl.base import Budget
from crawler.recrawl.page_state import PageState
from crawler.store.page_log import PageLine
from crawler.store.warc_reader import Stored
from crawler.web.urls import Url

# Says that a request was sent, and so has used the budget, without resting its host.
LONG_AGO = 1e6

Visit = tuple[int, bool]
"""When, in milliseconds, and whether it found a change."""


class StoredPage(NamedTuple):
    url: Url
    line: PageLine
    visits: tuple[Visit, ...]
    response: Stored | None = None
    rendering: bytes | None = None


class Replayed(NamedTuple):
    lease: Lease
    page: StoredPage
    outcome: Outcome
    state: PageState | None = None
    """In a job that revisits."""


class Replay:
    """Goes by the line alone, which is enough for a URL that has led nowhere."""

    reads_pages = False

    def can_restore(self, line: PageLine) -> bool:
        """A request that a callback has made is in no log. Only that callback can make it again."""
        return bool(line.key) and self._has_stood(line) and not line.links

    async def run(self, lease: Lease, page: StoredPage) -> Replayed:
        line = page.line
        outcome = Outcome(lease.key, lease.token, Result(line.result), line.reason)
        outcome.seen_ago = LONG_AGO if line.status else None
        outcome.is_redirect = 300 <= (line.status or 0) < 400
        return Replayed(lease, page, outcome)

    async def schedule(self, replayed: list[Replayed], budget: Budget) -> None:
        """Gives pages that have been committed their revisits."""

    def _has_stood(self, line: PageLine) -> bool:
        # A block may have been lifted since. If not, skipping the URL again costs no request.
        return line.reason != "blocked"
