"""For item pipelines that write in batches."""

import asyncio
import inspect
import logging
import math
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from scrapy.crawler import Crawler

__all__ = ["Batch"]

logger = logging.getLogger(__name__)

T = TypeVar("T")

Written = asyncio.Future[None]
"""Done when some rows' write has ended, well or not."""


class Batch(Generic[T]):
    """Gathers a pipeline's rows, and holds their pages' commits until `write` has returned.

    `write` is given a list of rows, and may be async. One call ends before the next begins. It is
    called at `size` rows, `seconds` after the first of them, and whenever the worker would
    otherwise have to wait. If it raises, the worker stops, and the pages go back to the frontier.
    """

    def __init__(
        self,
        crawler: Crawler,
        write: Callable[[list[T]], object],
        size: int = 1000,
        seconds: float = 5,
    ) -> None:
        if not (size >= 1 and 0 < seconds < math.inf):
            raise ValueError("A Batch needs a size of at least 1, and a time above 0 seconds.")
        self._write, self._size, self._seconds = write, size, seconds
        self._rows: list[T] = []
        self._next: tuple[Written, asyncio.TimerHandle] | None = None
        """For the rows that are being gathered."""
        self._writes: dict[Written, asyncio.Task[None]] = {}
        """Those that are under way or wait for their turn, oldest first."""
        self._turn = asyncio.Lock()
        self._all = Batches.of(crawler)
        self._all.members.append(self)

    async def add(self, row: T) -> None:
        """Waits only if the writes cannot keep up."""
        while len(self._writes) > 1:
            await asyncio.wait([next(iter(self._writes))])
        if not self._next:
            loop = asyncio.get_running_loop()
            self._next = loop.create_future(), loop.call_later(self._seconds, self.begin_write)
        self._rows.append(row)
        if len(self._rows) >= self._size:
            self.begin_write()

    async def flush(self) -> None:
        """Returns once all rows so far have been given to `write`. Call it in `close_spider`."""
        self.begin_write()
        if written := self.written:
            await asyncio.wait([written])

    @property
    def written(self) -> Written | None:
        """For all rows so far. None if there is nothing to wait for."""
        return self._next[0] if self._next else next(reversed(self._writes), None)

    def begin_write(self, if_due_within: float = math.inf) -> None:
        if not self._next:
            return
        written, timer = self._next
        if timer.when() - asyncio.get_running_loop().time() <= if_due_within:
            timer.cancel()
            self._writes[written] = asyncio.create_task(self._run(self._rows, written))
            self._rows, self._next = [], None

    async def _run(self, rows: list[T], written: Written) -> None:
        try:
            async with self._turn:
                if inspect.isawaitable(result := self._write(rows)):
                    await result
        except (Exception, asyncio.CancelledError) as error:
            logger.exception("A batch of %d rows was not written.", len(rows))
            self._all.fail(error)
        finally:
            del self._writes[written]
            written.set_result(None)


class Batches:
    """All those of one crawler, as its worker sees them."""

    def __init__(self) -> None:
        self.members: list[Batch[Any]] = []
        self.error: BaseException | None = None
        self.on_error: Callable[[], None] = lambda: None

    @staticmethod
    def of(crawler: Crawler) -> "Batches":
        batches: Batches = vars(crawler).setdefault("crawlrank_batches", Batches())
        return batches

    def fail(self, error: BaseException) -> None:
        self.error = self.error or error
        self.on_error()
