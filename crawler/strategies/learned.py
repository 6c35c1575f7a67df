"""Learns which links lead to the topic, now or a few pages on (after Rennie and McCallum, 1999).

A URL's value is its own reward plus the discounted value of the best page that was first found on
it. A linear model predicts that value from what all its parents showed before it was fetched. A
second one predicts whether the URL gives no content at all, as one that edits or logs in does.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.sparse.linalg import lsqr
from xxhash import xxh32_intdigest

from crawler.pages.words import without_digits
from crawler.strategies import neighbours
from crawler.strategies.base import GraphStrategy, Options, Parent
from crawler.strategies.graph import Floats, Graph
from crawler.topics.terms import Analyzer
from crawler.web.traps import pattern_of
from crawler.web.urls import Url

DISCOUNT = 0.5
# The relevance that earns the whole reward, in thresholds.
FULL_REWARD = 3
TERMS_PER_LINK, TERM_SLOTS = 10, 1 << 14
# Before any evidence: the parents' mean reward, the log of their total, the anchor, its context.
PRIOR = np.array([0.4, 0.1, 0.5, 0.1])
RIDGE, CURIOSITY = 4.0, 0.03
# What an anchor counts for, whatever is learnt; and the log of the chance to get content.
ANCHOR_WEIGHT, CONTENT_WEIGHT = 0.3, 0.6
# Until the next refresh, a link's company is taken to be this share of its page's reward.
USUAL_COMPANY = 0.3
# So that a pattern takes the blame for a wasted request, and not the title in its URL.
PATTERN_WEIGHT = 2
_FULL = 65535
_NO_CONTENT = b"-"
_VALUE_WEIGHTS = len(PRIOR) + 2 * TERM_SLOTS


class Learned(GraphStrategy):
    needs_topic = True
    reads_text = True
    seed_score = 10.0

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        # The graphs of jobs with first-edition topics have no column for a link's pattern.
        self._has_patterns = self.topic.record.edition > 1
        self.fact_columns = 2 + TERMS_PER_LINK + self._has_patterns

    def pages_until_refresh(self, fetched: int) -> int:
        return max(3, fetched // 40)

    def link_facts(self, parent: Parent, links: Sequence[Url]) -> list[list[int]]:
        def facts(link: Url) -> list[int]:
            label, context = parent.label_of(link), parent.page.contexts.get(link.key, "")
            likeness = [int(_FULL * self.topic.similarity(text)) for text in (label, context)]
            pattern = [_pattern_slot(link)] if self._has_patterns else []
            return [*likeness, *_slots_of(label, self.topic.analyzer), *pattern]

        return list(map(facts, links))

    def page_facts(self, parent: Parent, links: Sequence[Url]) -> bytes:
        return _NO_CONTENT if parent.page.noindex or parent.page.is_junk else b""

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        """Until the next refresh, as if this page were a link's only parent."""
        weights, blame = self._weights()
        facts = np.array(self.link_facts(parent, links))
        likeness, slots = facts[:, :2] / _FULL, facts[:, 2:]
        reward = self._reward(parent.page.relevance)
        inherited = weights[0] * reward + weights[1] * np.log1p(reward)
        by_terms = weights[len(PRIOR) :][slots[:, :TERMS_PER_LINK]].sum(axis=1)
        values = inherited + likeness @ weights[2:4] + by_terms
        company = USUAL_COMPANY * reward
        promise = neighbours.worth_of(company) + ANCHOR_WEIGHT * likeness[:, 0]
        waste = blame[slots] @ _slot_weights(slots)
        offers: list[float] = (values + promise + _penalty(waste)).tolist()
        return offers

    def rank(self, graph: Graph) -> Floats:
        at = np.where(graph.fetched, graph.fetched_at, np.inf)
        is_evidence = at[graph.sources] < at[graph.targets]
        finder = _first_parents(graph, is_evidence)
        is_content, relevance = _is_content(graph), self._reward(graph.relevance)
        features = _features(graph, is_evidence, relevance, finder)
        taught = np.flatnonzero(graph.fetched & (finder >= 0))

        # A page that is no content is still of some use if it has led to content.
        use = _values(graph, finder, is_content.astype(float), np.zeros(graph.size))
        looks, blame = _looks(graph), np.zeros(TERM_SLOTS)
        if len(taught):
            blame = lsqr(looks[taught], 1 - use[taught], 1.0, iter_lim=20)[0]
        waste = np.clip(looks @ blame, 0, 1)

        # Useless pages would teach that the topic's own words in a URL are a bad sign.
        taught = taught[use[taught] > 0]
        known, weights = features[taught], _prior()
        for _ in range(3 if len(taught) else 0):  # Each round carries rewards one page further up.
            guesses = features @ weights * (1 - waste)
            values = _values(graph, finder, relevance * is_content, guesses)
            weights = (
                _prior() + lsqr(known, values[taught] - known @ _prior(), RIDGE, iter_lim=20)[0]
            )
        self.model = np.append(weights, blame).astype("<f4").tobytes()

        promise = neighbours.promise(graph, relevance, is_content)
        promise += ANCHOR_WEIGHT * graph.mean_over_links_in(graph.link_facts[:, 0] / _FULL)
        scores: Floats = features @ weights + promise + CURIOSITY * _novelty(graph)
        return scores + _penalty(waste)

    def _weights(self) -> tuple[Floats, Floats]:
        """For a URL's value, and for its waste. A job's model may have only the first."""
        stored = np.frombuffer(self.model, "<f4") if self.model else _prior()
        blame = stored[_VALUE_WEIGHTS:]
        return stored[:_VALUE_WEIGHTS], blame if len(blame) else np.zeros(TERM_SLOTS)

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
    return (*map(_slot_of, terms), *[0] * (TERMS_PER_LINK - len(terms)))


@lru_cache(maxsize=20_000)
def _pattern_slot(link: Url) -> int:
    return _slot_of(pattern_of(link))


def _slot_of(term: str) -> int:
    return 1 + xxh32_intdigest(term.encode(errors="replace")) % (TERM_SLOTS - 1)


def _slot_weights(slots: np.ndarray) -> Floats:
    return np.where(np.arange(slots.shape[1]) < TERMS_PER_LINK, 1.0, PATTERN_WEIGHT)


def _slots_by_node(graph: Graph) -> np.ndarray:
    """Those of one of the links to it."""
    slots = np.zeros((graph.size, graph.link_facts.shape[1] - 2), np.int64)
    slots[graph.targets] = graph.link_facts[:, 2:]
    return slots


def _looks(graph: Graph) -> csr_array:
    """For each node, its terms and its pattern."""
    slots = _slots_by_node(graph)
    node, column = np.nonzero(slots)
    entries = (_slot_weights(slots)[column], (node, slots[node, column]))
    return csr_array(entries, shape=(graph.size, TERM_SLOTS))


def _is_content(graph: Graph) -> np.ndarray:
    is_content: np.ndarray = graph.fetched & ~graph.is_redirect
    pages = np.flatnonzero(is_content)
    is_content[pages] = [graph.page_facts(page) != _NO_CONTENT for page in pages.tolist()]
    return is_content


def _penalty(waste: Floats) -> Floats:
    penalty: Floats = CONTENT_WEIGHT * np.log(np.clip(1 - waste, 0.01, 1))
    return penalty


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
    link, column = np.nonzero(facts[:, 2 : 2 + TERMS_PER_LINK] * is_evidence[:, None])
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
    slots = _slots_by_node(graph)
    tried, waiting = (
        np.bincount(slots[nodes].ravel(), minlength=TERM_SLOTS)
        for nodes in (graph.fetched, ~graph.fetched)
    )
    bonus = (1 - 0.5 / np.maximum(waiting, 1)) / (1 + tried)
    bonus[0] = 0
    novelty: Floats = bonus[slots].max(axis=1)
    return novelty
