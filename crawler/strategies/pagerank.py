"""Partial PageRank (Cho, Garcia-Molina and Page, 1998), on the graph known so far."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crawler.strategies.base import GraphStrategy, Merge, Parent
from crawler.web.urls import Url

DAMPING = 0.85
TOLERANCE = 1e-6


class PartialPageRank(GraphStrategy):
    """Ranks have a mean of 1, so that those of different refreshes can be compared."""

    merge = Merge.SUM

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        return [parent.score * DAMPING / len(links)] * len(links)

    def rank(self, graph: csr_array) -> NDArray[np.float64]:
        share = DAMPING / np.maximum(np.diff(graph.indptr), 1)
        incoming = graph.T.tocsr()
        ranks: NDArray[np.float64] = np.ones(graph.shape[0])
        change = 1.0
        while change > TOLERANCE:
            passed = incoming @ (ranks * share)
            before, ranks = ranks, passed + (1 - passed.mean())
            change = np.abs(ranks - before).mean()
        return ranks
