"""Re-scores the waiting URLs from the link graph, for strategies such as PageRank."""

import asyncio
from collections.abc import Iterator, Sequence

from msgspec import Struct

from crawler.frontier.frontier import URLS_PER_SCRIPT, Frontier
from crawler.frontier.partition import Partition, ScriptWithStatus
from crawler.redis_io.scripts import Script, as_bytes
from crawler.strategies import GraphStrategy
from crawler.strategies.steps import next_refresh, rescore


class RefreshState(Struct, frozen=True):
    may_begin: bool
    due_at: int
    """At how many fetched pages."""
    model: str | None = None
    """Only if it is news to the worker."""


class RefreshScript(Script[RefreshState], frozen=True):
    """Its keys: the refresh lock, when a refresh is due, the model."""

    file = "state/lua/refresh.lua"

    worker: str
    seconds: float
    first_at: int
    known_due_at: int
    fetched: int
    """A refresh begins if this is enough."""
    next_at: int | None
    """Ends the worker's refresh, which has learnt `model`."""
    model: bytes


class RescoreScript(ScriptWithStatus[None], frozen=True):
    file = "state/lua/rescore.lua"

    keys: Sequence[bytes]
    scores: Sequence[float]


class Refresher:
    """One worker at a time refreshes. If it dies, another does; the rest take up its model."""

    def __init__(self, frontier: Frontier, strategy: GraphStrategy) -> None:
        self._frontier = frontier
        self._strategy = strategy
        self._due_at = 0

    @property
    def _fetched(self) -> int:
        counts = self._frontier.counts
        return counts.done + (counts.failed if self._strategy.learns_waste else 0)

    @property
    def seems_due(self) -> bool:
        return self._fetched >= self._due_at

    async def refresh(self) -> bool:
        """Do a refresh if one is due and no other worker is at it. Returns whether it did."""
        fetched = self._fetched
        if not await self._run(fetched=fetched):
            return False
        rows: dict[bytes, bytes] = {}
        for partition in self._frontier.partitions:
            async for fields in partition.scan("graph"):
                rows |= fields
        keys, scores = await asyncio.to_thread(rescore, self._strategy, rows)
        for partition, pairs in self._slices(keys, scores):
            await partition.run(RescoreScript([*pairs], [*pairs.values()]))
        await self._run(next_at=next_refresh(self._strategy, fetched), model=self._strategy.model)
        return True

    async def catch_up(self) -> None:
        """Take the model of the job's last refresh."""
        await self._run()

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

    async def _run(self, fetched: int = -1, next_at: int | None = None, model: bytes = b"") -> bool:
        frontier = self._frontier
        script = RefreshScript(
            worker=frontier.worker,
            seconds=frontier.lease_seconds,
            first_at=next_refresh(self._strategy, 0),
            known_due_at=self._due_at,
            fetched=fetched,
            next_at=next_at,
            model=model,
        )
        keys = [frontier.keys.shared(name) for name in ("refresh_lock", "refresh_due", "model")]
        state = await frontier.connection.run(script, keys)
        self._due_at = state.due_at
        if state.model:
            self._strategy.model = as_bytes(state.model)
        return state.may_begin
