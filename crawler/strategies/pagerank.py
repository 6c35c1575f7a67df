"""Partial PageRank (Cho, Garcia-Molina and Page, 1998), on the graph known so far."""

from collections.abc import Sequence

import numpy as np

from crawler.strategies.base import GraphStrategy, Merge, Parent
from crawler.strategies.graph import Floats, Graph
from crawler.strategies.opic import DAMPING
from crawler.strategies.sparse import Matrix
from crawler.web.urls import Url

TOLERANCE = 1e-6


class PartialPageRank(GraphStrategy):
    """Ranks have a mean of 1, so that those of different refreshes can be compared."""

    merge = Merge.SUM

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        return [parent.score * DAMPING / len(links)] * len(links)

    def rank(self, graph: Graph) -> Floats:
        return pagerank(graph.adjacency())


def pagerank(links: Matrix) -> Floats:
    share = DAMPING / np.maximum(np.bincount(links.rows, minlength=links.shape[0]), 1)
    ranks: Floats = np.ones(links.shape[0])
    change = 1.0
    while change > TOLERANCE:
        passed = links.T @ (ranks * share)
        before, ranks = ranks, passed + (1 - passed.mean())
        change = np.abs(ranks - before).mean()
    return ranks
