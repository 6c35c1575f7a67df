"""The share of the budget that buys the most freshness (Azar et al. 2018).

At the optimum, weight x worth(rate x interval) / rate is the same for every page, where
worth(z) = 1 - (1 + z) / e^z. The level is set so that a slowly changing page's share is
sqrt(weight x rate x mean interval), which needs no search over all the pages.
"""

import math

from crawler.recrawl.base import LEAST_SHARE, MOST_SHARE, Budget

MOST_WORTH = 0.75
"""The optimum drops a page that changes too fast. From here we only ease off: bursts end."""


def best_share(changes: float, weight: float, budget: Budget) -> float:
    """For a page that is expected to change so many times in a mean interval."""
    if weight <= 0:
        return LEAST_SHARE
    mean_share = budget.pace / budget.mean_interval
    needed = changes * mean_share**2 / (2 * weight)
    worth = min(needed, MOST_WORTH)
    share = 2 * weight * worth / (mean_share * _changes_worth(worth))
    return _bounded(share * worth / needed)


def first_share(weight: float) -> float:
    """For a page whose rate is unknown."""
    return _bounded(math.sqrt(max(weight, 0)))


def _bounded(share: float) -> float:
    return min(max(share, LEAST_SHARE), MOST_SHARE)


def _changes_worth(worth: float) -> float:
    """The inverse of worth(z), by Newton's method on z - ln(1 + z)."""
    target = -math.log1p(-worth)
    z = math.sqrt(2 * target) + target
    for _ in range(2):
        z -= (z - math.log1p(z) - target) * (1 + z) / z
    return z
