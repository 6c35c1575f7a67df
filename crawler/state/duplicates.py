"""The index of pages seen, which all workers share."""

import asyncio
from typing import Any, NamedTuple

from crawler.frontier.frontier import Frontier
from crawler.frontier.partition import Partition
from crawler.pages.fingerprint import Fingerprint

_Page = tuple[str, Fingerprint]


class Original(NamedTuple):
    url: str
    is_exact: bool


class Duplicates:
    """Copies call themselves the same, so that name picks a page's partition. Goes in batches."""

    def __init__(self, frontier: Frontier) -> None:
        self._partitions = frontier.partitions
        self._batches: dict[Partition, tuple[list[_Page], asyncio.Task[list[Any]]]] = {}

    async def original_of(self, url: str, fingerprint: Fingerprint) -> Original | None:
        partition = self._partitions[fingerprint.shard % len(self._partitions)]
        if partition not in self._batches or self._batches[partition][1].done():  # Cancelled.
            self._batches[partition] = [], asyncio.create_task(self._send(partition))
        pages, sending = self._batches[partition]
        place = len(pages)
        pages.append((url, fingerprint))
        match = (await sending)[place]
        return Original(*match) if match else None

    async def _send(self, partition: Partition) -> list[Any]:
        matches: list[Any] = await partition.ask("match", pages=self._batches.pop(partition)[0])
        return matches
