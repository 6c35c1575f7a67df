"""Curves of what each order holds, page by page."""

import itertools
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from crawler.replay.corpus import Corpus, Kind
from crawler.replay.simulation import Replay
from crawler.strategies import Options, Parent, Strategy
from crawler.strategies.graph import Floats
from crawler.strategies.pagerank import pagerank
from crawler.web.urls import Url

ORACLE = "oracle"


@dataclass(frozen=True)
class Curve:
    name: str
    pagerank: Floats
    """At n, the share of all PageRank that the first n pages hold."""
    harvest: Floats | None
    """At n, how many of them are on topic."""
    seconds: float


class _Oracle(Strategy):
    """Always takes the waiting URL whose true PageRank is highest."""

    def __init__(self, ranks: dict[bytes, float]) -> None:
        super().__init__(Options())
        self._ranks = ranks

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        return [self._ranks[link.key] for link in links]


class Comparison:
    def __init__(self, corpus: Corpus, max_pages: int | None = None) -> None:
        self.corpus = corpus
        self.pages = len(corpus.kinds) - corpus.kinds.count(Kind.NOTHING)
        self.max_pages = min(max_pages or self.pages, self.pages)
        self.ranks = _true_ranks(corpus)
        self.curves: list[Curve] = []
        self._on_topic = (
            np.array(corpus.relevance) >= corpus.topic.threshold if corpus.topic else None
        )
        if self._on_topic is not None:
            self._on_topic[corpus.noindex] = False

    def run(self, strategies: dict[str, Strategy], announce: Callable[[str], None]) -> None:
        keys = (url.key for url in self.corpus.urls)
        oracle = _Oracle(dict(zip(keys, self.ranks.tolist(), strict=True)))
        for name, strategy in {**strategies, ORACLE: oracle}.items():
            announce(name)
            self._add(name, Replay(self.corpus, strategy).order())
        for name, order in self.corpus.crawled.items():
            self._add(f"job {name}", order)

    @property
    def on_topic(self) -> int:
        return 0 if self._on_topic is None else int(self._on_topic.sum())

    def _add(self, name: str, order: Iterable[int]) -> None:
        started = time.monotonic()
        nodes = np.fromiter(itertools.islice(order, self.max_pages), np.int64)
        harvest = None if self._on_topic is None else _running_total(self._on_topic[nodes])
        held = _running_total(self.ranks[nodes])
        self.curves.append(Curve(name, held, harvest, time.monotonic() - started))


def _running_total(values: np.ndarray) -> Floats:
    return np.append(0.0, np.cumsum(values, dtype=np.float64))


def _true_ranks(corpus: Corpus) -> Floats:
    """Of the nodes that can be requested. They add up to 1."""
    targets = np.fromiter(itertools.chain.from_iterable(corpus.links), np.int64)
    ends = np.cumsum([0, *map(len, corpus.links)])
    links = csr_array((np.ones(len(targets)), targets, ends), shape=(len(corpus.links),) * 2)
    ranks: Floats = pagerank(links) * (np.array(corpus.kinds) != Kind.NOTHING)
    return ranks / float(ranks.sum())
