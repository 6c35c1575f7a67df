"""Breadth first: the fewest links from a seed."""

from collections.abc import Sequence

from crawler.strategies.base import Parent, Strategy
from crawler.web.urls import Url


class BreadthFirst(Strategy):
    seed_score = 0.0

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        return [-(parent.depth + 1.0)] * len(links)
