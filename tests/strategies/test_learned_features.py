import numpy as np
import pytest

from crawler.strategies import learned_features
from crawler.strategies.graph import Graph
from crawler.strategies.learned_facts import SLOTS, TERMS
from crawler.strategies.learned_features import Features
from crawler.strategies.row_format import HEADER


def key(number):
    return int(number).to_bytes(9, "big")


def graph_with_terms(rng):
    rows = {}
    for page in range(12):
        links = rng.choice(30, rng.integers(8), replace=False)
        facts = rng.integers(6, size=(len(links), TERMS.stop)).astype("<u2")
        header = HEADER.pack(1, len(links), page, 0, 0, 0)
        rows[key(page)] = header + b"".join(map(key, links)) + facts.tobytes()
    return Graph(rows, TERMS.stop)


@pytest.mark.parametrize("seed", range(10))
def test_a_node_has_the_terms_of_its_links_and_of_its_finders(seed, monkeypatch):
    monkeypatch.setattr(learned_features, "LINKS_AT_ONCE", 5)
    graph = graph_with_terms(rng := np.random.default_rng(seed))
    is_evidence = rng.random(len(graph.targets)) < 0.8
    finder = rng.integers(-1, graph.size, graph.size)
    features = Features(graph, is_evidence, rng.random(graph.size), finder)
    weights = rng.normal(size=4 + 2 * SLOTS)

    def by_terms(node, first):
        links = graph.link_facts[is_evidence & (graph.targets == node), TERMS]
        return sum(weights[first + slot] for slot in links.ravel() if slot) / max(len(links), 1)

    nodes = rng.permutation(graph.size)
    assert features.of(nodes) @ weights == pytest.approx((features @ weights)[nodes])
    weights[:4] = 0
    expected = [by_terms(n, 4) + by_terms(finder[n], 4 + SLOTS) for n in range(graph.size)]
    assert features @ weights == pytest.approx(expected)
