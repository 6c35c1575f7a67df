"""Learns which links lead to the topic, now or a few pages on (after Rennie and McCallum, 1999).

A URL's value is its own reward plus the discounted value of the best page that was first found on
it. A linear model predicts that value from what all its parents showed before it was fetched.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.sparse.linalg import lsqr
from xxhash import xxh32_intdigest

from crawler.pages.words import without_digits
from crawler.strategies.base import GraphStrategy, Parent
from crawler.strategies.graph import Floats, Graph
from crawler.topics.terms import Analyzer
from crawler.web.urls import Url

DISCOUNT = 0.5
# The relevance that earns the whole reward, in thresholds.
FULL_REWARD = 3
TERMS_PER_LINK, TERM_SLOTS = 10, 1 << 14
# Before any evidence: the parents' mean reward, the log of their total, the anchor, its context.
PRIOR = np.array([0.4, 0.1, 0.5, 0.1])
RIDGE, CURIOSITY = 4.0, 0.03
_FULL = 65535


class Learned(GraphStrategy):
    needs_topic = True
    reads_text = True
    seed_score = 10.0
    fact_columns = 2 + TERMS_PER_LINK

    def pages_until_refresh(self, fetched: int) -> int:
        return max(3, fetched // 40)

    def link_facts(self, parent: Parent, links: Sequence[Url]) -> list[list[int]]:
        def facts(label: str, context: str) -> list[int]:
            likeness = [int(_FULL * self.topic.similarity(text)) for text in (label, context)]
            return [*likeness, *_slots_of(label, self.topic.analyzer)]

        return [facts(parent.label_of(u), parent.page.contexts.get(u.key, "")) for u in links]

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        """Until the next refresh, as if this page were a link's only parent."""
        weights = np.frombuffer(self.model, "<f4") if self.model else _prior()
        facts, reward = (
            np.array(self.link_facts(parent, links)),
            self._reward(parent.page.relevance),
        )
        inherited = weights[0] * reward + weights[1] * np.log1p(reward)
        terms = weights[len(PRIOR) :][facts[:, 2:]].sum(axis=1)
        offers: list[float] = (inherited + facts[:, :2] @ weights[2:4] / _FULL + terms).tolist()
        return offers

    def rank(self, graph: Graph) -> Floats:
        at = np.where(graph.fetched, graph.fetched_at, np.inf)
        is_evidence = at[graph.sources] < at[graph.targets]
        rewards = self._reward(graph.relevance)
        finder = _first_parents(graph, is_evidence)
        features = _features(graph, is_evidence, rewards, finder)
        taught = np.flatnonzero(graph.fetched & (finder >= 0))
        known, weights = features[taught], _prior()
        for _ in range(3 if len(taught) else 0):  # Each round carries rewards one page further up.
            values = _values(graph, finder, rewards, features @ weights)
            weights = (
                _prior() + lsqr(known, values[taught] - known @ _prior(), RIDGE, iter_lim=20)[0]
            )
        self.model = weights.astype("<f4").tobytes()
        scores: Floats = features @ weights + CURIOSITY * _novelty(graph)
        return scores

    def _reward(self, relevance: Floats | float) -> Floats:
        reward: Floats = np.clip(np.asarray(relevance) / (FULL_REWARD * self.topic.threshold), 0, 1)
        return reward


def _prior() -> Floats:
    return np.append(PRIOR, np.zeros(2 * TERM_SLOTS))


@lru_cache(maxsize=20_000)
def _slots_of(label: str, analyzer: Analyzer) -> tuple[int, ...]:
    """The label's first and last terms: its anchor's, and its path's. Slot 0 is none."""
    terms = list(dict.fromkeys(analyzer.terms_of(without_digits(label))))
    if len(terms) > TERMS_PER_LINK:
        terms = terms[: TERMS_PER_LINK // 2] + terms[-TERMS_PER_LINK // 2 :]
    slots = [
        1 + xxh32_intdigest(term.encode(errors="replace")) % (TERM_SLOTS - 1) for term in terms
    ]
    return (*slots, *[0] * (TERMS_PER_LINK - len(slots)))


def _features(
    graph: Graph, is_evidence: np.ndarray, rewards: Floats, finder: np.ndarray
) -> csr_array:
    share = is_evidence / np.maximum(graph.sum_over_links_in(is_evidence), 1)[graph.targets]
    passed, facts = rewards[graph.sources], graph.link_facts
    columns = [
        graph.sum_over_links_in(passed * share),
        np.log1p(graph.sum_over_links_in(passed * is_evidence)),
        graph.sum_over_links_in(facts[:, 0] / _FULL * share),
        graph.sum_over_links_in(facts[:, 1] / _FULL * share),
    ]
    link, column = np.nonzero(facts[:, 2:] * is_evidence[:, None])
    places = (graph.targets[link], facts[link, column + 2].astype(np.int32))
    terms = csr_array((share[link], places), shape=(graph.size, TERM_SLOTS))
    # The way to a URL's first parent, too: "Publications" may matter only under "People".
    found = np.flatnonzero(finder >= 0)
    upward = csr_array((np.ones(len(found)), (found, finder[found])), shape=(graph.size,) * 2)
    return csr_array(hstack([csr_array(np.column_stack(columns)), terms, upward @ terms], "csr"))


def _first_parents(graph: Graph, is_evidence: np.ndarray) -> np.ndarray:
    sources, targets = graph.sources[is_evidence], graph.targets[is_evidence]
    latest_first = np.argsort(-graph.fetched_at[sources], kind="stable")
    finder = np.full(graph.size, -1)
    finder[targets[latest_first]] = sources[latest_first]
    return finder


def _values(graph: Graph, finder: np.ndarray, rewards: Floats, guesses: Floats) -> Floats:
    """Where a page's finds have not been fetched yet, the model's guess stands in."""
    guesses, found = np.clip(guesses, 0, 1), np.flatnonzero(finder >= 0)
    values = np.where(graph.fetched, rewards, guesses)
    discount = np.where(graph.is_redirect, 1, DISCOUNT)
    for _ in range(4):
        best = np.zeros(graph.size)
        np.maximum.at(best, finder[found], values[found])
        values = np.where(graph.fetched, rewards + (1 - rewards) * discount * best, guesses)
    return values


def _novelty(graph: Graph) -> Floats:
    """High for a URL with a term that many waiting URLs have and few fetched ones had."""
    slots = np.zeros((graph.size, TERMS_PER_LINK), np.int64)
    slots[graph.targets] = graph.link_facts[:, 2:]
    tried, waiting = (
        np.bincount(slots[nodes].ravel(), minlength=TERM_SLOTS)
        for nodes in (graph.fetched, ~graph.fetched)
    )
    bonus = (1 - 0.5 / np.maximum(waiting, 1)) / (1 + tried)
    bonus[0] = 0
    novelty: Floats = bonus[slots].max(axis=1)
    return novelty
