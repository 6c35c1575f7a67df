"""Holds outcomes back until the pipelines' batches that have their rows are written."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable

from crawler.errors import CrawlError
from crawler.fetch.slot import HostSlot
from crawler.frontier.frontier import Frontier
from crawler.frontier.messages import Outcome
from crawler.pipelines import Batches
from crawler.worker.group_commit import released

# Their leases are renewed in one script.
MOST_HELD = 10_000
# The frontier finds a wall by the answers that are committed, and must get those that are alike
# while it can still take them back. It allows more of a kind that it has found to be no wall.
ALIKE, ALIKE_IF_CLEARED = 2, 32
# How long links stay held for the sake of a larger batch, when no page has come: if nothing else
# waits, and if other workers have taken what can be fetched.
STARVED_SECONDS, OUTRUN_SECONDS = 0.25, 2


class HeldCommits:
    """A page that is held keeps its lease, but no place at its host or among the worker's requests.

    So a batch may be of any size. Its links wait with it, and the worker has the batches written
    early rather than wait for those.
    """

    def __init__(
        self,
        batches: Batches,
        pass_on: Callable[[HostSlot, Outcome], None],
        fail: Callable[[Exception], None],
    ) -> None:
        self.waiting: dict[HostSlot, Outcome] = {}
        self._grown_at = 0.0
        self._batches, self._pass_on, self._fail = batches, pass_on, fail
        self._answers: Counter[tuple[str, str]] = Counter()
        batches.on_error = self._report
        if batches.error:
            self._report()

    def hold(self, slot: HostSlot, outcome: Outcome) -> bool:
        """For a page that has had items. Returns False if no batch can have any of them."""
        writes = [written for batch in self._batches.members if (written := batch.written)]
        if not (writes or self._batches.error):
            return False
        self.waiting[slot], self._grown_at = outcome, time.monotonic()
        asyncio.gather(*writes).add_done_callback(lambda _: self._let_go(slot))
        if not slot.served or len(self.waiting) >= MOST_HELD or self._may_be_wall(slot, outcome):
            self.hurry()
        return True

    def hurry(self, if_due_within: float = float("inf")) -> None:
        for batch in self._batches.members:
            batch.begin_write(if_due_within)

    def hurry_if_starved(self, frontier: Frontier, is_idle: bool) -> None:
        """Rather than wait for a batch that nothing is going to fill."""
        quiet = time.monotonic() - self._grown_at
        if not frontier.total("waiting"):
            if is_idle or quiet > STARVED_SECONDS:
                self.hurry()
        elif is_idle and (frontier.total("leased") <= len(self.waiting) or quiet > OUTRUN_SECONDS):
            self.hurry(if_due_within=frontier.claimer.wake_in)

    def abandon(self) -> None:
        for slot in list(self.waiting):
            del self.waiting[slot]
            self._pass_on(slot, released(slot))

    def _may_be_wall(self, slot: HostSlot, outcome: Outcome) -> bool:
        if not (outcome.host_answer and (signature := outcome.host_answer.signature)):
            return False
        self._answers[answer := (slot.lease.host, signature)] += 1
        is_cleared = signature in slot.lease.cleared
        return self._answers[answer] >= (ALIKE_IF_CLEARED if is_cleared else ALIKE)

    def _let_go(self, slot: HostSlot) -> None:
        self._answers.clear()
        if outcome := self.waiting.pop(slot, None):
            self._pass_on(slot, released(slot) if self._batches.error else outcome)

    def _report(self) -> None:
        name = type(self._batches.error).__name__
        text = f"A pipeline's batch was not written ({name}: see above). Its pages have gone back."
        self._fail(CrawlError(text))
