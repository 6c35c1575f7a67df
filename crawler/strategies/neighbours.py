"""What the other links of a URL's parents say about it: pages on one subject are cited together."""

import numpy as np

from crawler.strategies.graph import Floats, Graph
from crawler.strategies.sparse import ridge

COMPANY_WEIGHT, SIBLING_WEIGHT = 0.48, 0.48
# Company below this is as good as none.
_LEAST_COMPANY = 0.02


def promise(graph: Graph, rewards: Floats, is_content: np.ndarray) -> Floats:
    """For each node. It is 0 everywhere until a page has earned a reward."""
    by_parents = graph.mean_over_links_in(rewards[graph.sources])
    of_links = graph.adjacency() @ by_parents / np.maximum(graph.out_degree, 1)
    company = graph.mean_over_links_in(of_links[graph.sources])
    # Far from the topic, dull siblings say nothing against a link that leads on to it.
    nearness = company / (company + _LEAST_COMPANY)
    return worth_of(company) + SIBLING_WEIGHT * nearness * _by_siblings(graph, rewards, is_content)


def worth_of(company: Floats) -> Floats:
    """A URL's company is how relevant the pages are that cite what is cited beside it."""
    worth: Floats = COMPANY_WEIGHT * np.log1p(company / _LEAST_COMPANY)
    return worth


def _by_siblings(graph: Graph, rewards: Floats, is_content: np.ndarray) -> Floats:
    """A ridge regression of a page's reward on which pages link to it."""
    if not is_content.any():
        return np.zeros(graph.size)
    in_degree = np.bincount(graph.targets, minlength=graph.size)
    shares: Floats = np.power(in_degree[graph.targets], -0.5, dtype=np.float64)
    parents = graph.adjacency(shares).T
    known = rewards[is_content]
    weights = ridge(parents.take_rows(np.flatnonzero(is_content)), known - known.mean(), 1.0)
    return parents @ weights
