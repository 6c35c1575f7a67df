"""The index of pages seen, which all workers share."""

import asyncio
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from crawler.frontier.frontier import URLS_PER_SCRIPT, Frontier
from crawler.frontier.partition import Partition, together
from crawler.pages.fingerprint import Fingerprint
from crawler.redis_io.scripts import Script

_Page = tuple[str, Fingerprint]


class OriginalPage(msgspec.Struct, frozen=True):
    """The page that another is a copy of."""

    url: str
    is_exact: bool


_Matches = list[OriginalPage | None]


class MatchScript(Script[_Matches], frozen=True):
    file = "state/lua/match.lua"

    pages: Sequence[_Page]

    def decode(self, reply: Any) -> _Matches:
        return [msgspec.convert(each, OriginalPage) if each else None for each in reply]


class RetireScript(Script[int], frozen=True):
    file = "state/lua/retire.lua"

    hrefs: Sequence[str]


class ListOriginalsScript(Script[list[str]], frozen=True):
    file = "state/lua/list_originals.lua"

    first: int
    count: int


class DisownScript(Script[int], frozen=True):
    file = "state/lua/disown.lua"

    numbers: Sequence[int]


class Duplicates:
    """Copies call themselves the same, so that name picks a page's partition. Goes in batches."""

    def __init__(self, frontier: Frontier) -> None:
        self._partitions = frontier.partitions
        self._batches: dict[Partition, tuple[list[_Page], asyncio.Task[_Matches]]] = {}
        self._retiring: tuple[list[str], asyncio.Task[None]] | None = None

    async def original_of(self, url: str, fingerprint: Fingerprint) -> OriginalPage | None:
        partition = self._partitions[fingerprint.shard % len(self._partitions)]
        if partition not in self._batches or self._batches[partition][1].done():  # Cancelled.
            self._batches[partition] = [], asyncio.create_task(self._send(partition))
        pages, sending = self._batches[partition]
        index = len(pages)
        pages.append((url, fingerprint))
        return (await sending)[index]

    async def disown(self, is_lost: Callable[[str], bool]) -> None:
        """Those pages are no longer stored, and so nobody's original. Reads the whole index."""
        for partition in self._partitions:
            for first in itertools.count(0, URLS_PER_SCRIPT):
                if not (urls := await partition.run(ListOriginalsScript(first, URLS_PER_SCRIPT))):
                    break
                if lost := [n for n, url in enumerate(urls, first) if url and is_lost(url)]:
                    await partition.run(DisownScript(lost))

    async def retire(self, url: str) -> None:
        """The page has changed or gone, so what it has said until now is no original any more."""
        if not self._retiring or self._retiring[1].done():
            self._retiring = [], asyncio.create_task(self._send_retired())
        urls, sending = self._retiring
        urls.append(url)
        await sending

    async def _send_retired(self) -> None:
        assert self._retiring
        script, self._retiring = RetireScript(self._retiring[0]), None
        # Its old text has picked the partition, and is not known any more.
        await together(partition.run(script) for partition in self._partitions)

    async def _send(self, partition: Partition) -> _Matches:
        pages, _ = self._batches.pop(partition)
        return await partition.run(MatchScript(pages))
