"""As `history`, but a page counts by how much its changes matter (Pandey and Olston 2005)."""

from crawler.recrawl.base import Observation
from crawler.recrawl.history import History


class Impact(History):
    needs_weights = True

    def weight_of(self, seen: Observation) -> float:
        return seen.weight
