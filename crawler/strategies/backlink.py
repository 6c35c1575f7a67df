"""Backlink count (Cho, Garcia-Molina and Page, 1998): the most links seen so far."""

from collections.abc import Sequence

from crawler.strategies.base import Merge, Parent, Strategy
from crawler.web.urls import Url


class Backlink(Strategy):
    merge = Merge.SUM

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        return [1.0] * len(links)
