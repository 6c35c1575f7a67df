"""Bounds the memory that all downloads together take, however many are under way."""

import asyncio
import contextlib
import itertools
from collections.abc import Iterator

MOST_BYTES = 100_000_000
# A body of a usual size never waits, nor do the oldest few, so that memory is always being freed.
SMALL_BYTES = 250_000
OLDEST = 4


class BodyMemory:
    def __init__(self) -> None:
        self._sizes: dict[asyncio.Timeout, int] = {}
        self._total = 0
        self._freed = asyncio.Event()

    @contextlib.contextmanager
    def lent_to(self, download: asyncio.Timeout) -> Iterator[None]:
        """A download is known by its deadline."""
        self._sizes[download] = 0
        try:
            yield
        finally:
            self._total -= self._sizes.pop(download)
            self._freed.set()

    async def take(self, download: asyncio.Timeout, size: int) -> None:
        """Returns when it may read on. The wait is no fault of its server's, so its clock stops."""
        self._sizes[download] += size
        self._total += size
        if not self._must_wait(download):
            return
        clock, deadline = asyncio.get_running_loop().time, download.when()
        left = deadline and deadline - clock()
        download.reschedule(None)
        while self._must_wait(download):
            self._freed.clear()
            await self._freed.wait()
        download.reschedule(None if left is None else clock() + left)

    def _must_wait(self, download: asyncio.Timeout) -> bool:
        return (
            self._total > MOST_BYTES
            and self._sizes[download] > SMALL_BYTES
            and download not in itertools.islice(self._sizes, OLDEST)
        )
