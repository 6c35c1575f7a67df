"""The index of pages seen, which all workers share."""

import asyncio
from typing import NamedTuple

from crawler.frontier.frontier import Frontier
from crawler.frontier.partition import Partition
from crawler.pages.fingerprint import Fingerprint


class Original(NamedTuple):
    url: str
    is_exact: bool


class Duplicates:
    """Lives in the first partition, since a copy may be on any host. Lookups go in batches."""

    def __init__(self, frontier: Frontier) -> None:
        # Its own view, so that its replies never pass for the worker's latest status.
        self._partition = Partition(frontier.connection, frontier.keys, 0)
        self._batch: list[tuple[str, Fingerprint]] = []
        self._sending: asyncio.Task[list[Original | None]] | None = None

    async def original_of(self, url: str, fingerprint: Fingerprint) -> Original | None:
        if not self._sending:
            self._sending = asyncio.create_task(self._send())
        place = len(self._batch)
        self._batch.append((url, fingerprint))
        return (await self._sending)[place]

    async def _send(self) -> list[Original | None]:
        batch, self._batch, self._sending = self._batch, [], None
        matches = await self._partition.run("match", pages=batch)
        return [Original(*match) if match else None for match in matches]
