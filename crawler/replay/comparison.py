"""Curves of what each order holds, page by page."""

import itertools
import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from crawler.replay.corpus import Corpus, Kind
from crawler.replay.new_content import NewContent
from crawler.replay.simulation import Replay
from crawler.strategies import Options, Parent, Strategy
from crawler.strategies.graph import Floats
from crawler.strategies.pagerank import pagerank
from crawler.strategies.sparse import Matrix
from crawler.web.urls import Url

ORACLE = "oracle"
LEVEL = 0.02
"""Strategies are level if their means differ by no more than this share of the best."""


class Measure(StrEnum):
    CONTENT = "content"
    """The requests that gave new content."""
    PAGERANK = "pagerank"
    """The share of all PageRank."""
    HARVEST = "harvest"
    """The pages on topic."""


@dataclass(frozen=True)
class Curve:
    name: str
    values: dict[Measure, Floats]
    """At n, what the first n requests have brought."""
    seconds: float
    is_strategy: bool
    """Unlike the oracle and a job's real order, which nobody can choose."""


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
        self._new_content = NewContent(corpus)
        self._on_topic = (
            np.array(corpus.relevance) >= corpus.topic.threshold if corpus.topic else None
        )
        if self._on_topic is not None:
            self._on_topic[corpus.noindex] = False

    def run(self, strategies: dict[str, Strategy], announce: Callable[[str], None]) -> None:
        """Empties `strategies`, so that what each has learnt is freed before the next begins."""
        for name in list(strategies):
            announce(name)
            self._add(name, Replay(self.corpus, strategies.pop(name)).order(), is_strategy=True)
        announce(ORACLE)
        keys = (url.key for url in self.corpus.urls)
        oracle = _Oracle(dict(zip(keys, self.ranks.tolist(), strict=True)))
        self._add(ORACLE, Replay(self.corpus, oracle).order(), is_strategy=False)
        for name, order in self.corpus.crawled.items():
            self._add(f"job {name}", order, is_strategy=False)

    @property
    def on_topic(self) -> int:
        return 0 if self._on_topic is None else int(self._on_topic.sum())

    @property
    def measures(self) -> list[Measure]:
        """Those that apply to the corpus."""
        return [measure for measure in Measure if measure in self.curves[0].values]

    def best_for(self, measure: Measure) -> list[str]:
        """The strategies with the most area under their curves; none if all are level."""
        means = {each.name: self.mean_of(each, measure) for each in self.curves if each.is_strategy}
        most = max(means.values(), default=0.0)
        if all(mean >= most * (1 - LEVEL) for mean in means.values()):
            return []
        return [name for name, mean in means.items() if math.isclose(mean, most)]

    def mean_of(self, curve: Curve, measure: Measure) -> float:
        """What it holds on average over the requests. One that ends early keeps what it has."""
        values = curve.values[measure]
        area = values.sum() + values[-1] * (self.max_pages + 1 - len(values))
        return float(area / self.max_pages)

    def _add(self, name: str, order: Iterable[int], is_strategy: bool) -> None:
        started = time.monotonic()
        nodes = np.fromiter(itertools.islice(order, self.max_pages), np.int64)
        seconds = time.monotonic() - started
        values = {Measure.PAGERANK: _running_total(self.ranks[nodes])}
        if self._new_content.is_known:
            values[Measure.CONTENT] = _running_total(self._new_content.along(nodes.tolist()))
        if self._on_topic is not None:
            values[Measure.HARVEST] = _running_total(self._on_topic[nodes])
        self.curves.append(Curve(name, values, seconds, is_strategy))


def _running_total(values: np.ndarray) -> Floats:
    return np.append(0.0, np.cumsum(values, dtype=np.float64))


def _true_ranks(corpus: Corpus) -> Floats:
    """Of the nodes that can be requested. They add up to 1."""
    links = Matrix.of_lists(corpus.links)
    ranks: Floats = pagerank(links) * (np.array(corpus.kinds) != Kind.NOTHING)
    return ranks / float(ranks.sum())
