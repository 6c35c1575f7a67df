"""Forecasts the PageRank that each waiting URL will have once the whole graph is known.

Partial PageRank treats a waiting page as a dead end, and so leaves rank with the pages that were
fetched first. Here it is taken to link as its fetched siblings do, and back to its parents. The
rank of those parents and siblings, and the look of its URL, then correct the result.
"""

from collections.abc import Mapping

import numpy as np

from crawler.strategies.graph import Floats, Graph
from crawler.strategies.link_marks import Mark
from crawler.strategies.opic import DAMPING

ROUNDS = 15
# The walk restarts at waiting URLs, which stand for all the pages that are not known yet.
RESTARTS_AT_FETCHED = 0.05
# From `python -m benchmarks.importance fit`.
WEIGHTS = {
    "rank from parents": 0.26,
    "siblings' rank": 0.31,
    "front page of a folder": 0.25,
    "in another folder": 0.14,
}


def log_forecast(graph: Graph, weights: Mapping[str, float] = WEIGHTS) -> Floats:
    ranks = imputed_ranks(graph)
    signals = _corrections(graph, ranks)
    return sum((weight * signals[name] for name, weight in weights.items()), np.log(ranks))


def imputed_ranks(graph: Graph) -> Floats:
    """PageRank, with a mean of 1, in which a waiting page passes its rank on by way of its parents.

    Each parent splits what it is handed into equal parts. One follows the links of each of its
    fetched children, one follows its own links, and one is a link back to itself.
    """
    onward, back = graph.adjacency(), graph.adjacency().T
    waiting, share = 1.0 - graph.fetched, 1 / np.maximum(graph.out_degree, 1)
    to_parents = waiting / np.maximum(back @ share, 1e-12)
    to_part = share / (onward @ (1 - waiting) + 2)
    restarts = waiting + RESTARTS_AT_FETCHED
    ranks: Floats = restarts / restarts.mean()
    restarts = ranks
    for _ in range(ROUNDS):
        part = to_part * (onward @ (ranks * to_parents))
        passed = DAMPING * (back @ (share * (ranks + back @ part + part)) + part)
        ranks = passed + (1 - passed.mean()) * restarts
    return ranks


def _corrections(graph: Graph, ranks: Floats) -> dict[str, Floats]:
    onward, back = graph.adjacency(), graph.adjacency().T
    fetched = graph.fetched.astype(np.float64)
    tried = onward @ fetched  # How many of a page's links have been fetched.
    flow = ranks / np.maximum(graph.out_degree, 1)
    inflow = np.maximum(back @ flow, 1e-9)
    marks = graph.link_marks()

    def of_parents(values: Floats) -> Floats:
        """The mean over a node's parents, weighted by the rank that each gives it."""
        mean: Floats = back @ (values * flow) / inflow
        return mean

    def of_siblings(values: Floats) -> Floats:
        usual = values[graph.fetched].mean()
        return of_parents((onward @ (values * fetched) + usual) / (tried + 1))

    def of_links(mark: Mark) -> Floats:
        return graph.mean_over_links_in((marks & mark.value) > 0)

    return {
        "rank from parents": np.log(inflow),
        "siblings' rank": of_siblings(np.log(ranks)),
        "front page of a folder": of_links(Mark.FRONT_PAGE),
        "in another folder": of_links(Mark.OTHER_FOLDER),
    }
