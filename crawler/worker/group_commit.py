"""Holds outcomes back until what was written for them is on the disk."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping, Sized
from typing import Protocol

from crawler.fetch.slot import HostSlot
from crawler.frontier.messages import Outcome, Result

# A sync costs CPU too, so it waits up to this long for more pages to share it.
GATHER_SECONDS = 0.025


class Disk(Protocol):
    location: int | None
    """Where the worker's files are: see state/ledger.py."""

    @property
    def has_files(self) -> bool: ...

    async def sync(self) -> dict[str, bytes]:
        """All that was written before the call. Returns the ledger's news. Raises CrawlError."""


class GroupCommit:
    """One sync is under way at a time, and the next serves all outcomes that came meanwhile.

    So the slower the disk, the larger the groups. If a sync fails, its URLs are released.
    """

    def __init__(
        self,
        disk: Disk | None,
        pass_on: Callable[[HostSlot, Outcome], None],
        fail: Callable[[Exception], None],
        held: Sized,
    ) -> None:
        """`held` is all of the worker's pages, from their claim to their commit."""
        self.waiting: dict[HostSlot, Outcome] = {}
        self.files: dict[str, bytes] = {}
        """The ledger's entries that must be committed with what has been passed on."""
        self._disk, self._pass_on, self._fail = disk, pass_on, fail
        self._held, self._may_have_gathered = held, asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    def add(self, slot: HostSlot, outcome: Outcome) -> None:
        disk = self._disk
        outcome.location = disk.location if disk else None
        if not (disk and disk.has_files) or outcome.result in (Result.RELEASED, Result.RETRY):
            self._pass_on(slot, outcome)
            return
        self.waiting[slot] = outcome
        if self._has_gathered():
            self._may_have_gathered.set()
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._sync(disk))

    def forget(self, files: Mapping[str, bytes]) -> None:
        """The ledger has them. A file may have grown meanwhile."""
        self.files = dict(self.files.items() - files.items())
        self._may_have_gathered.set()  # Their pages may not be replaced.

    async def drain(self) -> None:
        if self._task:
            await self._task

    def _has_gathered(self) -> bool:
        """With half of the worker's pages still under way, it stays busy during the sync.

        Those that are about to be replaced count too. Or else a page that has once missed its
        group would be a group of its own for good, and so would each that takes its place.
        """
        return 2 * len(self.waiting) >= len(self._held)

    async def _gather(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(GATHER_SECONDS):
                while not self._has_gathered():
                    self._may_have_gathered.clear()
                    await self._may_have_gathered.wait()

    async def _sync(self, disk: Disk) -> None:
        while self.waiting:
            await self._gather()
            group = dict(self.waiting)
            try:
                synced = await disk.sync()
                self.files = self.files | synced
            except Exception as error:
                self._fail(error)
                group = {slot: released(slot) for slot in group}
            for slot, outcome in group.items():
                del self.waiting[slot]
                self._pass_on(slot, outcome)


def released(slot: HostSlot) -> Outcome:
    return Outcome(slot.lease.key, slot.lease.token, Result.RELEASED)
