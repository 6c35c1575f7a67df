"""A weighted sum of signals, each in standard deviations among the waiting URLs."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from urllib.parse import urlsplit

import numpy as np
from xxhash import xxh32_intdigest

from crawler.errors import CrawlError, unknown
from crawler.strategies.base import GraphStrategy, Merge, Options, Parent
from crawler.strategies.forecast import log_forecast
from crawler.strategies.graph import Floats, Graph
from crawler.strategies.link_marks import mark_links
from crawler.strategies.opic import DAMPING
from crawler.web.urls import Url

_LIKENESS, _SLASHES, _SITE = range(3)
_FULL = 65535


@lru_cache(maxsize=10_000)
def _site_slot(host: str) -> int:
    return xxh32_intdigest(host.encode()) & _FULL


def _sites(graph: Graph) -> np.ndarray:
    sites = np.zeros(graph.size, np.int64)
    for seed in np.flatnonzero(graph.fetched & (graph.depth == 0)).tolist():
        sites[seed] = _site_slot(urlsplit(graph.url_of(seed)).hostname or "")
    sites[graph.targets] = graph.link_facts[:, _SITE]
    return sites


def _similarity(graph: Graph) -> Floats:
    anchors = graph.link_facts[:, _LIKENESS] / _FULL
    return graph.mean_over_links_in(graph.relevance[graph.sources] + anchors / 4)


def _location(graph: Graph) -> Floats:
    return -graph.mean_over_links_in(graph.link_facts[:, _SLASHES] + graph.depth[graph.sources])


def _site_size(graph: Graph) -> Floats:
    sites = _sites(graph)
    sizes: Floats = np.log(np.bincount(sites)[sites])
    return sizes


def _speed(graph: Graph) -> Floats:
    """A host that has not been tried counts as an average one."""
    sites, usual = _sites(graph), graph.seconds[graph.fetched].mean()
    total, tries = np.bincount(sites, graph.seconds), np.bincount(sites, graph.fetched)
    seconds: Floats = np.where(tries, total / np.maximum(tries, 1), usual)[sites]
    return -np.log(seconds + 0.01)


SIGNALS: dict[str, Callable[[Graph], Floats]] = {
    "importance": log_forecast,
    "similarity": _similarity,
    "backlinks": lambda graph: np.log1p(np.bincount(graph.targets, minlength=graph.size)),
    "out_links": lambda g: g.mean_over_links_in(np.log(g.out_degree[g.sources])),
    "location": _location,
    "site_size": _site_size,
    "speed": _speed,
}


class Hybrid(GraphStrategy):
    """A score is e to the power of that sum, with a mean of 1, so that it can be passed on."""

    merge = Merge.SUM
    signals = SIGNALS

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        usual = {"importance": 1.0, "similarity": 4.0 if options.topic else 0.0}
        weights = {name: weight for name, weight in (options.weights or usual).items() if weight}
        for name in options.weights.keys() - SIGNALS.keys():
            raise unknown("signal", name, SIGNALS)
        if not weights or ("similarity" in weights and not options.topic):
            raise CrawlError("weights: give one that is not 0, and for similarity, a topic.")
        self._weights = {name: w / sum(map(abs, weights.values())) for name, w in weights.items()}
        self.reads_text = "similarity" in weights
        self.fact_columns = 3 if weights.keys() - {"importance", "backlinks", "out_links"} else 0

    def pages_until_refresh(self, fetched: int) -> int:
        return max(1, min(5, fetched // 10), fetched // 20)

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        share = max(self._weights.get("importance", 0), 0) * DAMPING
        return [parent.score * share / len(links)] * len(links)

    def link_facts(self, parent: Parent, links: Sequence[Url]) -> list[tuple[int, int, int]]:
        def facts(link: Url) -> tuple[int, int, int]:
            likeness = self.topic.similarity(parent.label_of(link)) if self.reads_text else 0
            slashes = link.href.rstrip("/").count("/") + ("?" in link.href)
            return int(likeness * _FULL), slashes, _site_slot(link.host)

        return list(map(facts, links))

    def page_facts(self, parent: Parent, links: Sequence[Url]) -> bytes:
        return mark_links(parent.url, links)

    def rank(self, graph: Graph) -> Floats:
        waiting, total, spread = ~graph.fetched, np.zeros(graph.size), 1.0
        if not waiting.any():
            return total
        for name, weight in self._weights.items():
            signal = self.signals[name](graph)
            if (deviation := signal[waiting].std()) > 1e-9:
                total += weight * (signal - signal[waiting].mean()) / deviation
                spread = deviation if name == "importance" else spread
        scores: Floats = np.exp(np.clip(total * spread, -300, 300))
        return scores / float(scores.mean())
