"""Forecasts the PageRank that each waiting URL will have once the whole graph is known.

Partial PageRank treats a waiting page as a dead end. Here it is taken to link as its fetched
siblings do, so rank flows round a part of the graph that keeps it, and URLs gain their likely
future in-links. What the siblings turned out to be then corrects the forecast.
"""

import numpy as np

from crawler.strategies.graph import Floats, Graph
from crawler.strategies.opic import DAMPING

ROUNDS = 15
# docs/comparing.md says how these were fitted.
WEIGHTS = {
    "imputed rank": 0.675,
    "rank from parents": 0.275,
    "in-links": 0.065,
    "siblings' out-links": 0.12,
    "siblings that are dead ends": -0.365,
    "share of siblings fetched": -0.82,
    "parents' rank": 0.16,
    "parents' out-links": 0.23,
    "doubt about siblings": 1.235,
    "siblings' links to fetched pages": 0.02,
    "siblings' rank": 0.04,
    "siblings' rare links": 0.145,
}


def log_forecast(graph: Graph) -> Floats:
    signals = forecast_signals(graph)
    return sum((weight * signals[name] for name, weight in WEIGHTS.items()), np.zeros(graph.size))


def forecast_signals(graph: Graph) -> dict[str, Floats]:
    onward, back = graph.links, graph.links.T
    fetched = graph.fetched.astype(np.float64)
    degree = np.diff(onward.indptr)
    share = 1 / np.maximum(degree, 1)
    tried: Floats = onward @ fetched  # How many of a page's links have been fetched.
    in_links: Floats = back @ fetched
    # A waiting page hands its rank to its parents, and they to their fetched children.
    to_parents, to_siblings = (1 - fetched) / np.maximum(back @ share, 1e-12), share / (tried + 1)

    def walk(through_siblings: bool) -> Floats:
        ranks: Floats = np.ones(graph.size)
        for _ in range(ROUNDS):
            if through_siblings:
                ranks = ranks + back @ (to_siblings * (onward @ (ranks * to_parents)))
            passed = back @ (ranks * fetched * share * DAMPING)
            ranks = passed + (1 - passed.mean())
        return ranks

    partial, imputed = walk(False), np.log(walk(True))
    inflow = np.maximum(back @ (partial * share), 1e-9)

    def of_parents(values: Floats) -> Floats:
        """The mean over a node's parents, weighted by the rank that each gives it."""
        mean: Floats = back @ (values * partial * share) / inflow
        return mean

    def of_siblings(values: Floats) -> Floats:
        usual = values[graph.fetched].mean()
        return of_parents((onward @ (values * fetched) + usual) / (tried + 1))

    return {
        "imputed rank": imputed,
        "rank from parents": np.log(inflow),
        "in-links": np.log1p(in_links),
        "siblings' out-links": of_siblings(np.log1p(degree)),
        "siblings that are dead ends": of_siblings(1.0 * (degree == 0)),
        "share of siblings fetched": of_parents(tried * share),
        "parents' rank": of_parents(np.log(partial)),
        "parents' out-links": of_parents(np.log1p(degree)),
        "doubt about siblings": of_parents(1 / np.sqrt(1 + tried)),
        "siblings' links to fetched pages": of_siblings(tried * share),
        "siblings' rank": of_siblings(imputed),
        "siblings' rare links": of_siblings(np.log1p(onward @ (1 / np.maximum(in_links, 1)))),
    }
