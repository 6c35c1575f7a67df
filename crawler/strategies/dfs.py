"""Depth first: the first unfetched link of the newest page."""

import math
from collections.abc import Sequence

from crawler.strategies.base import Parent, Strategy
from crawler.web.urls import Url


class DepthFirst(Strategy):
    """A score's whole part is the level in the search tree; its fraction orders siblings."""

    seed_score = 0.0

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        level = math.floor(parent.score) + 1
        return [level + later / len(links) for later in reversed(range(len(links)))]
