"""How much of the distance from `bfs` to the oracle an order closes after a tenth of a graph.

.venv/bin/python -m benchmarks.importance measure GRAPH...
.venv/bin/python -m benchmarks.importance fit GRAPH...

`fit` prints the weights for `forecast.py`, and each graph's figure under a fit to the others.
"""

import argparse
import dataclasses
import gc
import itertools
from functools import partial
from pathlib import Path

import numpy as np

from crawler.replay.comparison import Comparison
from crawler.replay.graph_files import read_graph
from crawler.replay.simulation import Replay
from crawler.strategies import Options, load_strategy
from crawler.strategies.forecast import WEIGHTS, log_forecast

STRATEGIES = ("dfs", "backlink", "hits", "best-first", "opic", "pagerank", "hybrid")
# Trials are spread evenly around 0, so that they know nothing of a graph that is left out.
TRIALS, BEST_TRIALS, LARGEST_WEIGHT = 48, 8, 0.7
CASES, LARGEST_CASE = 3, 8_000


class Case:
    """A graph with one seed."""

    def __init__(self, corpus):
        self._comparison = Comparison(corpus, len(corpus.urls) // 10)
        self._comparison.run({"bfs": load_strategy("bfs", Options())}, lambda name: None)
        self.bfs, self.oracle = (c.values["pagerank"][-1] for c in self._comparison.curves)

    def closed_by(self, strategy):
        order = Replay(self._comparison.corpus, strategy).order()
        held = self._comparison.ranks[list(itertools.islice(order, self._comparison.max_pages))]
        return (held.sum() - self.bfs) / (self.oracle - self.bfs)


def hybrid_with(values):
    strategy = load_strategy("hybrid", Options())
    forecast = partial(log_forecast, weights=dict(zip(WEIGHTS, values, strict=True)))
    strategy.signals = strategy.signals | {"importance": forecast}
    return strategy


def piece_around(corpus, seed):
    """The pages nearest to the seed, as a graph of their own."""
    order = Replay(dataclasses.replace(corpus, seeds=[seed]), load_strategy("bfs", Options()))
    numbers = {old: new for new, old in enumerate(itertools.islice(order.order(), LARGEST_CASE))}
    return dataclasses.replace(
        corpus,
        urls=[corpus.urls[node] for node in numbers],
        kinds=[corpus.kinds[node] for node in numbers],
        links=[[numbers[t] for t in corpus.links[node] if t in numbers] for node in numbers],
        read_page=lambda new, old=[*numbers]: corpus.read_page(old[new]),
    )


def cases_to_fit(corpus):
    """One crawl's figure is noisy, so a graph is crawled from several seeds."""
    seeds = np.random.default_rng(0).permutation(len(corpus.urls)).tolist()
    pieces = (piece_around(corpus, seed) for seed in [0, *seeds])
    least = 0.7 * min(len(corpus.urls), LARGEST_CASE)
    return list(map(Case, itertools.islice((p for p in pieces if len(p.urls) >= least), CASES)))


def fit(paths):
    half = np.random.default_rng(0).uniform(-1, 1, (TRIALS // 2, len(WEIGHTS))) * LARGEST_WEIGHT
    trials, scores = np.concatenate([half, -half]), []
    for path in paths:
        cases = cases_to_fit(read_graph(path, None))
        closed = [[case.closed_by(hybrid_with(trial)) for case in cases] for trial in trials]
        scores.append(np.clip(closed, -0.5, 1).mean(axis=1))

    def weights_from(scores):
        return trials[np.argsort(-np.mean(scores, axis=0))[:BEST_TRIALS]].mean(axis=0).round(2)

    print(dict(zip(WEIGHTS, weights_from(scores).tolist(), strict=True)))
    others = (weights_from(np.delete(scores, n, axis=0)) for n in range(len(paths)))
    print_table(["hybrid, fitted to the others"], paths, ([hybrid_with(w)] for w in others))


def measure(paths):
    strategies = ([load_strategy(name, Options()) for name in STRATEGIES] for _ in paths)
    print_table(STRATEGIES, paths, strategies)


def print_table(names, paths, strategies_by_path):
    print("| Graph |", " | ".join(names), "|")
    rows = []
    for path, strategies in zip(paths, strategies_by_path, strict=True):
        corpus = read_graph(path, None)
        rows.append(list(map(Case(corpus).closed_by, strategies)))
        print(f"| {corpus.name} |", " | ".join(f"{x:.0%}" for x in rows[-1]), "|", flush=True)
    print("| Mean |", " | ".join(f"{x:.1%}" for x in np.mean(rows, axis=0)), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", choices=["measure", "fit"])
    parser.add_argument("graphs", type=Path, nargs="+")
    options = parser.parse_args()
    gc.set_threshold(100_000)
    {"measure": measure, "fit": fit}[options.task](options.graphs)
