"""OPIC (Abiteboul, Preda and Cobena, 2003): a page splits its cash among its links.

A long chain of pages would round its cash to zero, and all order after it would be lost. So an
amount below SMALLEST is written as its base-2 logarithm: negative, and thus still in order.
The frontier adds amounts in the same form.

On a revisit a page passes on only DAMPING of its cash, and the virtual page pays every page the
same steady income. So the cash that flows through a page, its history, converges to its PageRank.
"""

import math
from collections.abc import Sequence

from crawler.strategies.base import Merge, Parent, Strategy
from crawler.web.urls import Url

SMALLEST = 2.0**-900
DAMPING = 0.85


def add_cash(one: float, other: float) -> float:
    """As the frontier's Lua does it, for replays."""
    high, low = max(one, other), min(one, other)
    if low >= 0 or high == 0:
        return one + other
    if high > 0:
        return float(high + 2**low)
    exponent = high + math.log(1 + 2 ** (low - high)) / math.log(2)
    return exponent if exponent < -900 else float(2**exponent)


class Opic(Strategy):
    merge = Merge.CASH

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        share = parent.score / len(links)
        if parent.score < 0:
            share = parent.score - math.log2(len(links))
        elif 0 < share < SMALLEST:
            share = math.log2(share)
        return [share] * len(links)
