"""Fish search (De Bra and Post, 1994): a branch dies a few steps after its last relevant page."""

from collections.abc import Sequence

from crawler.strategies.base import Parent, Strategy
from crawler.web.urls import Url

DEPTH = 3.0


class Fish(Strategy):
    """A score is the number of steps that the branch has left."""

    needs_topic = True
    seed_score = DEPTH

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        is_relevant = parent.page.relevance >= self.topic.threshold
        return [DEPTH if is_relevant else max(parent.score - 1, 0)] * len(links)
