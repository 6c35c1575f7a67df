"""Re-scores the waiting URLs from the link graph, for strategies such as PageRank."""

import asyncio

import numpy as np
from scipy.sparse import csr_array

from crawler.frontier.frontier import Frontier, in_slices
from crawler.strategies import GraphStrategy

_KEY = np.dtype([("shard", "u1"), ("fingerprint", ">u8")])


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
        ranked = await asyncio.to_thread(self._rank_unfetched, rows)
        for partition, own in self._frontier.by_partition(ranked, lambda pair: pair[0]).items():
            for batch in in_slices(own):
                urls, scores = zip(*batch, strict=True)
                await partition.run("rescore", urls=urls, scores=scores)
        await self._ask(next_at=fetched + self._strategy.pages_until_refresh(fetched))
        return True

    async def _ask(self, **arguments: int) -> bool:
        frontier = self._frontier
        granted, self._due_at = await frontier.connection.run(
            "refresh",
            [frontier.keys.shared("refresh_lock"), frontier.keys.shared("refresh_due")],
            worker=frontier.worker,
            seconds=frontier.lease_seconds,
            first_at=self._strategy.pages_until_refresh(0),
            **arguments,
        )
        return bool(granted)

    def _rank_unfetched(self, rows: dict[bytes, bytes]) -> list[tuple[bytes, float]]:
        if not rows:
            return []
        # A row is one byte, then its links' keys. Nodes are numbered in the order of their
        # fingerprints, so that the result does not depend on the order of the scan.
        keys = np.frombuffer(b"".join([*rows, *(row[1:] for row in rows.values())]), _KEY)
        fingerprints = keys["fingerprint"].astype(np.uint64)
        _, first, nodes = np.unique(fingerprints, return_index=True, return_inverse=True)
        degrees = [len(row) // _KEY.itemsize for row in rows.values()]
        sources, targets = np.repeat(nodes[: len(rows)], degrees), nodes[len(rows) :]
        graph = csr_array((np.ones(len(targets)), (sources, targets)), shape=(len(first),) * 2)
        ranks = self._strategy.rank(graph)
        if ranks.shape != first.shape or not np.isfinite(ranks).all():
            raise ValueError("rank() must return one finite score for each node")
        unfetched = first >= len(rows)
        packed, size = keys[first[unfetched]].tobytes(), _KEY.itemsize
        scores: list[float] = ranks[unfetched].tolist()
        return [(packed[n * size : (n + 1) * size], score) for n, score in enumerate(scores)]
