"""Re-scores the waiting URLs from the link graph, for strategies such as PageRank."""

import asyncio
from collections.abc import Iterator
from typing import Any

from crawler.frontier.frontier import URLS_PER_SCRIPT, Frontier
from crawler.frontier.partition import Partition
from crawler.strategies import GraphStrategy
from crawler.strategies.steps import next_refresh, rescore


class Refresher:
    def __init__(self, frontier: Frontier, strategy: GraphStrategy) -> None:
        self._frontier = frontier
        self._strategy = strategy
        self._due_at = 0

    @property
    def seems_due(self) -> bool:
        return self._frontier.counts.done >= self._due_at

    async def refresh(self) -> bool:
        """Do a refresh if one is due and no other worker is at it. Returns whether it did."""
        fetched = self._frontier.counts.done
        if not await self._ask(fetched=fetched):
            return False
        rows: dict[bytes, bytes] = {}
        for partition in self._frontier.partitions:
            async for fields in partition.scan("graph"):
                rows |= fields
        keys, scores = await asyncio.to_thread(rescore, self._strategy, rows)
        for partition, pairs in self._slices(keys, scores):
            await partition.run("rescore", urls=[*pairs], scores=[*pairs.values()])
        await self._ask(next_at=next_refresh(self._strategy, fetched), model=self._strategy.model)
        return True

    async def catch_up(self) -> None:
        """Take the model of the job's last refresh."""
        await self._ask(fetched=-1)

    def _slices(
        self, keys: list[bytes], scores: list[float]
    ) -> Iterator[tuple[Partition, dict[bytes, float]]]:
        pending: dict[Partition, dict[bytes, float]] = {}
        for key, score in zip(keys, scores, strict=True):
            partition = self._frontier.partition_of(key)
            pending.setdefault(partition, {})[key] = score
            if len(pending[partition]) == URLS_PER_SCRIPT // 2:
                yield partition, pending.pop(partition)
        yield from pending.items()

    async def _ask(self, **arguments: Any) -> bool:
        frontier = self._frontier
        granted, self._due_at, model = await frontier.connection.run(
            "refresh",
            [frontier.keys.shared(name) for name in ("refresh_lock", "refresh_due", "model")],
            worker=frontier.worker,
            seconds=frontier.lease_seconds,
            first_at=next_refresh(self._strategy, 0),
            known_due_at=self._due_at,
            **arguments,
        )
        if model:
            self._strategy.model = model.encode(errors="surrogateescape")
        return bool(granted)
