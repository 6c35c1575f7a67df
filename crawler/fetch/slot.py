"""A lease's right to ask its host."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, NamedTuple, TypeVar

from crawler.frontier.messages import FetchStatus, Lease, RequestSent
from crawler.web.cookies import Cookie

T = TypeVar("T")

# How long after it has left a request is taken to have arrived, if no answer shows it sooner.
TRAVEL_SECONDS = 0.1
# An output is slow if it outlasts so many timers. Each takes a turn of the event loop, so neither a
# busy worker nor one that stood still for a moment takes a quick output for slow.
_TICKS, _TICK_SECONDS = 8, 0.003
# Time for the worker to tell Redis that a lease has left.
_TICKS_TO_TELL = 3


class OutputHistory:
    """Whether a worker's outputs have been slow of late.

    One that blocks the event loop lets no timer ring, so its host must be left before it begins.
    """

    SLOW_SECONDS, SLOW_IN_A_ROW = 0.1, 2

    def __init__(self) -> None:
        self._slow = 0

    @property
    def is_slow(self) -> bool:
        return self._slow >= self.SLOW_IN_A_ROW

    def note(self, seconds: float) -> None:
        """A single quick one, such as a redirect's, does not end a run of slow ones."""
        step = 1 if seconds > self.SLOW_SECONDS else -1
        self._slow = max(min(self._slow + step, self.SLOW_IN_A_ROW + 1), 0)


class Served(NamedTuple):
    """What the host's next request must know of an answer that was no refusal."""

    status: FetchStatus
    cookies: Sequence[Cookie]


class HostSlot:
    """Knows when the host last saw a request under this lease, since its delay counts from then.

    The worker makes it, and reads it however the lease ends.
    """

    __slots__ = (
        "_is_used",
        "_outputs",
        "_report",
        "_seen_at",
        "_timer",
        "has_left",
        "is_buffered",
        "is_free",
        "lease",
        "served",
        "start_by",
    )

    def __init__(
        self,
        lease: Lease,
        start_by: float,
        report: Callable[["HostSlot"], None],
        outputs: OutputHistory,
    ) -> None:
        self._outputs = outputs
        self.lease = lease
        self.start_by = start_by
        """Later than this, the worker may have stood still while its turn went to another."""
        self.is_free = False
        self.served: Served | None = None
        self.has_left = False
        """Whether the host goes on as if the lease had ended."""
        self.is_buffered = False
        """Whether its outcome waits only for a pipeline's batch."""
        self._timer: asyncio.TimerHandle | None = None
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

    def news(self) -> RequestSent:
        """For the frontier, before the lease has ended."""
        lease, seen_ago = self.lease, self.seen_ago
        if self.has_left and self.served:
            return RequestSent(
                lease.key, lease.token, seen_ago, True, *self.served, self.is_buffered
            )
        return RequestSent(lease.key, lease.token, seen_ago or 0, self.is_free)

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

    async def leave_if_slow(self, output: Coroutine[Any, Any, T]) -> T:
        """Awaits the callback and the pipelines. If they are slow, the host does not wait for them.

        For quick ones it does, so that its next URL is chosen with this page's links in view.
        """
        if not self.served:
            return await output
        try:
            if self._outputs.is_slow:
                self._tick(0)
                for _ in range(_TICKS_TO_TELL):
                    await asyncio.sleep(_TICK_SECONDS)
            else:
                self._tick(_TICKS)
            began = time.monotonic()
            result = await output
            self._outputs.note(time.monotonic() - began)
            return result
        finally:
            output.close()  # A cancellation may have come before it began.
            if self._timer:
                self._timer.cancel()
                self._timer = None

    def leave_for_batch(self) -> bool:
        """Returns whether it has news: not if the host must wait for the outcome."""
        self.has_left = self.is_buffered = bool(self.served)
        return self.is_buffered

    def _tick(self, left: int) -> None:
        if left:
            self._timer = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick, left - 1)
        else:
            self.has_left = True
            self.free()
