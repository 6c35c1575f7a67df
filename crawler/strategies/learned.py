"""Learns which links lead to the topic, now or a few pages on (after Rennie and McCallum, 1999).

A URL's value is its own reward plus the discounted value of the best page that was first found on
it. A linear model predicts that value from what all its parents showed before it was fetched. A
second one predicts whether the URL gives no new content, as one that edits or logs in does.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from crawler.strategies import learned_facts, neighbours
from crawler.strategies.base import GraphStrategy, Options, Parent
from crawler.strategies.graph import Floats, Graph
from crawler.strategies.learned_facts import ANCHOR, CONTEXT, FULL, SLOTS, TERMS
from crawler.strategies.learned_features import LINKS_AT_ONCE, Features
from crawler.strategies.sparse import ridge
from crawler.strategies.waste import blame_for, content_of, penalty_for, waste_of
from crawler.web.urls import Url

DISCOUNT = 0.5
# The relevance that earns the whole reward, in thresholds.
FULL_REWARD = 3
# Before any evidence: the parents' mean reward, the log of their total, the anchor, its context.
PRIOR = np.array([0.4, 0.1, 0.5, 0.1])
RIDGE, VOCABULARY_RIDGE, CURIOSITY = 4.0, 0.3, 0.03
# Whatever is learnt: a URL's mean and best anchor, and the words that it shares with good pages.
ANCHOR_WEIGHT, BEST_ANCHOR_WEIGHT, VOCABULARY_WEIGHT = 1.0, 0.6, 1.2
# Until the next refresh, a link's company is taken to be this share of its page's reward.
USUAL_COMPANY = 0.3
_VALUE_WEIGHTS = len(PRIOR) + 2 * SLOTS


class Learned(GraphStrategy):
    needs_topic = True
    reads_text = True
    learns_waste = True
    seed_score = 10.0

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.fact_columns = learned_facts.columns_for(self.topic)

    def pages_until_refresh(self, fetched: int) -> int:
        return max(3, fetched // 40)

    def link_facts(self, parent: Parent, links: Sequence[Url]) -> list[list[int]]:
        return [learned_facts.facts_of_link(parent, link, self.topic) for link in links]

    def page_facts(self, parent: Parent, links: Sequence[Url]) -> bytes:
        return learned_facts.facts_of_page(parent.url, parent.page, self.topic.analyzer)

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        """Until the next refresh, as if this page were a link's only parent."""
        weights, blame, vocabulary = _weights_in(self.model)
        facts = np.array(self.link_facts(parent, links))
        likeness = facts[:, [ANCHOR, CONTEXT]] / FULL
        reward = self._reward(parent.page.relevance)
        inherited = weights[0] * reward + weights[1] * np.log1p(reward)
        by_terms = weights[len(PRIOR) :][facts[:, TERMS]].sum(axis=1)
        values = inherited + likeness @ weights[2:4] + by_terms
        by_anchor = (ANCHOR_WEIGHT + BEST_ANCHOR_WEIGHT) * likeness[:, 0]
        promise = neighbours.worth_of(USUAL_COMPANY * reward) + by_anchor
        promise += _by_vocabulary(facts, vocabulary)
        offers: list[float] = (values + promise + penalty_for(waste_of(facts, blame))).tolist()
        return offers

    def rank(self, graph: Graph) -> Floats:
        at = np.where(graph.fetched, graph.fetched_at, np.inf)
        is_evidence = at[graph.sources] < at[graph.targets]
        finder = _first_parents(graph, is_evidence)
        pages, page_facts = learned_facts.read_page_facts(graph)
        content, relevance = np.zeros(graph.size), self._reward(graph.relevance)
        content[pages] = content_of(page_facts)
        features = Features(graph, is_evidence, relevance, finder)
        taught = np.flatnonzero(graph.fetched & (finder >= 0))

        # A page that is no content is still of some use if it has led to content.
        use = _values(graph, finder, content, np.zeros(graph.size))
        facts = learned_facts.link_facts_by_node(graph)
        blame = blame_for(facts[taught], 1 - use[taught])
        waste = waste_of(facts, blame)

        # Useless pages would teach that the topic's own words in a URL are a bad sign.
        taught = taught[use[taught] > 0]
        weights = _fit(graph, features, taught, relevance * content, waste)
        vocabulary = _vocabulary(page_facts, relevance[pages])
        self.model = np.concatenate([weights, blame, vocabulary]).astype("<f4").tobytes()

        scores = features @ weights
        del features, page_facts  # They take much memory, and so does what follows.
        promise = neighbours.promise(graph, relevance, content > 0) + _by_anchors(graph)
        promise += graph.mean_over_links_in(_by_vocabulary(graph.link_facts, vocabulary))
        return scores + promise + CURIOSITY * _novelty(graph, facts) + penalty_for(waste)

    def _reward(self, relevance: Floats | float) -> Floats:
        reward: Floats = np.clip(np.asarray(relevance) / (FULL_REWARD * self.topic.threshold), 0, 1)
        return reward


@lru_cache(maxsize=1)
def _weights_in(model: bytes) -> list[Floats]:
    """For a URL's value, waste and vocabulary. A job's model may have only the first."""
    stored = np.frombuffer(model, "<f4") if model else _prior()
    whole = np.pad(stored, (0, _VALUE_WEIGHTS + 2 * SLOTS - len(stored)))
    return np.split(whole, [_VALUE_WEIGHTS, _VALUE_WEIGHTS + SLOTS])


def _prior() -> Floats:
    return np.append(PRIOR, np.zeros(2 * SLOTS))


def _fit(
    graph: Graph, features: Features, taught: np.ndarray, rewards: Floats, waste: Floats
) -> Floats:
    known, weights = features.of(taught), _prior()
    for _ in range(3 if len(taught) else 0):  # Each round carries rewards one page further up.
        values = _values(graph, features.finder, rewards, features @ weights * (1 - waste))
        weights = _prior() + ridge(known, values[taught] - known @ _prior(), RIDGE)
    return weights


def _by_anchors(graph: Graph) -> Floats:
    likeness, best = graph.link_facts[:, ANCHOR] / FULL, np.zeros(graph.size)
    np.maximum.at(best, graph.targets, likeness)
    return ANCHOR_WEIGHT * graph.mean_over_links_in(likeness) + BEST_ANCHOR_WEIGHT * best


def _vocabulary(pages: np.ndarray, rewards: Floats) -> Floats:
    """Widens the topic: a term is worth what the pages gave in which it is strong."""
    terms, weights = pages["terms"].ravel(), pages["term_weights"].astype(np.float64)
    gains = rewards - rewards.sum() / max(len(rewards), 1)
    gained = np.bincount(terms, (weights * gains[:, None]).ravel(), SLOTS)
    worth: Floats = gained / (np.bincount(terms, weights.ravel(), SLOTS) + VOCABULARY_RIDGE)
    return worth


def _by_vocabulary(facts: np.ndarray, vocabulary: Floats) -> Floats:
    slots = facts[:, TERMS]
    lengths = np.sqrt(np.maximum(np.count_nonzero(slots, axis=1), 1))
    # In blocks, since a graph's links have many terms.
    blocks = np.array_split(slots, 1 + len(slots) // LINKS_AT_ONCE)
    sums = np.concatenate([vocabulary[block].sum(axis=1) for block in blocks])
    worth: Floats = VOCABULARY_WEIGHT * sums / lengths
    return worth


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


def _novelty(graph: Graph, facts: np.ndarray) -> Floats:
    """High for a URL with a term that many waiting URLs have and few fetched ones had."""
    slots = facts[:, TERMS.start :]
    tried, waiting = (
        np.bincount(slots[nodes].ravel(), minlength=SLOTS)
        for nodes in (graph.fetched, ~graph.fetched)
    )
    bonus = (1 - 0.5 / np.maximum(waiting, 1)) / (1 + tried)
    bonus[0] = 0
    novelty: Floats = bonus[slots].max(axis=1)
    return novelty
