"""HITS (Kleinberg, 1999): a good authority is linked from good hubs, which link to good ones."""

from collections.abc import Sequence

import numpy as np

from crawler.strategies.base import GraphStrategy, Merge, Parent
from crawler.strategies.graph import Floats, Graph
from crawler.web.urls import Url

ROUNDS = 30
REPORTED_HUBS = 5
# So that links from pages with no relevance at all still order what they lead to.
LEAST_WEIGHT = 0.01


class Hits(GraphStrategy):
    """Scores are authorities, with a mean of 1. With a topic, links weigh by relevance."""

    merge = Merge.SUM

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        weight = parent.page.relevance + LEAST_WEIGHT if self.options.topic else 1
        return [weight / len(links)] * len(links)

    def rank(self, graph: Graph) -> Floats:
        links = graph.adjacency()
        if self.options.topic:
            links = graph.adjacency(graph.relevance[graph.sources] + LEAST_WEIGHT)
        hubs: Floats = np.ones(graph.size)
        for _ in range(ROUNDS):
            authorities: Floats = links.T @ hubs
            authorities /= authorities.mean()
            hubs = links @ authorities
        best = [node for node in np.argsort(-hubs)[:REPORTED_HUBS].tolist() if hubs[node]]
        self.model = " ".join(map(graph.url_of, best)).encode()
        return authorities

    def findings(self) -> dict[str, str]:
        return {"Hubs": ", ".join(self.model.decode().split())}
