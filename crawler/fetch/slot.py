"""A lease's right to ask its host."""

import asyncio
import time
from collections.abc import Callable

from crawler.frontier.messages import Lease

# How long after it has left a request is taken to have arrived, if no answer shows it sooner.
TRAVEL_SECONDS = 0.1


class HostSlot:
    """Knows when the host last saw a request under this lease, since its delay counts from then.

    The worker makes it, and reads it however the lease ends.
    """

    __slots__ = ("_is_used", "_report", "_seen_at", "is_free", "lease", "start_by")

    def __init__(self, lease: Lease, start_by: float, report: Callable[["HostSlot"], None]) -> None:
        self.lease = lease
        self.start_by = start_by
        """Later than this, the worker may have stood still while its turn went to another."""
        self.is_free = False
        self._report = report
        self._is_used = False
        self._seen_at: float | None = None

    @property
    def seen_ago(self) -> float | None:
        """Seconds since the server saw a request; None if none was sent."""
        if self._seen_at is not None:
            return time.monotonic() - self._seen_at
        return -TRAVEL_SECONDS if self._is_used else None

    @property
    def next_request_at(self) -> float:
        return 0 if self._seen_at is None else self._seen_at + self.lease.delay

    async def keep_pace(self) -> None:
        """Before one more request under the same lease."""
        while (wait := self.next_request_at - time.monotonic()) > 0:
            await asyncio.sleep(wait)

    def note_start(self) -> None:
        """A request may leave at any moment from now on."""
        self._is_used = True

    def note_unsent(self) -> None:
        self._is_used = False

    def note_sent(self) -> None:
        self._seen_at = time.monotonic() + TRAVEL_SECONDS

    def note_answer(self) -> None:
        """Or an error. The server saw the request no later than this."""
        self._seen_at = min(self._seen_at or float("inf"), time.monotonic())

    def note_side_request(self) -> None:
        """One for a login or a page's script has just ended."""
        self._seen_at = time.monotonic()

    def open_gate(self) -> None:
        """Other requests to the host wait for this one, until it has had time to arrive."""
        asyncio.get_running_loop().call_later(TRAVEL_SECONDS, self._report, self)

    def free(self) -> None:
        """The lease will ask nothing more, so another request may take its place."""
        self.is_free = True
        self._report(self)
