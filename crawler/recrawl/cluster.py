"""Each page as often as a sample of similar pages makes worthwhile, with no record of its own."""

import math
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from crawler.recrawl.base import Budget, Observation, Policy, Verdict
from crawler.recrawl.estimator import exposure_in, rate_of
from crawler.recrawl.optimum import best_share

SAMPLE_ONE_IN = 4
FULL_SAMPLE = 30
"""Until a group has evidence from this many visits, every visit is in its sample."""
KEEP = 1 - 1 / 60


class _Totals(NamedTuple):
    visits: float = 0.0
    changes: float = 0.0
    exposure: float = 0.0
    log_stretch: float = 0.0
    """How much later than planned the visits came."""


class Cluster(Policy):
    goes_by_groups = True

    def judge(self, seen: Observation, budget: Budget) -> Verdict:
        totals = _Totals(*seen.group_totals)
        share, rate = _lent_by(totals, budget)
        if not seen.interval or seen.interval < 0 or not _is_sampled(seen, totals):
            return Verdict(share, rate)
        exposure = exposure_in(seen.interval, seen.changed, rate)
        log_stretch = math.log(seen.interval * share / budget.pace)
        evidence = (1.0, float(seen.changed), exposure, log_stretch)
        totals = _Totals(*(old * KEEP + new for old, new in zip(totals, evidence, strict=True)))
        return Verdict(*_lent_by(totals, budget), evidence=evidence, keep=KEEP)


def _lent_by(totals: _Totals, budget: Budget) -> tuple[float, float]:
    """The share and the rate of the group's pages."""
    if not totals.visits:
        return 1.0, 1 / budget.mean_interval
    mean_interval = budget.mean_interval * math.exp(max(totals.log_stretch / totals.visits, 0))
    rate = rate_of(totals.changes, totals.exposure, mean_interval)
    return best_share(rate * mean_interval, 1, budget), rate


def _is_sampled(seen: Observation, totals: _Totals) -> bool:
    """Drawn afresh at each visit, so that no small group is left without a sample."""
    draw = xxh3_64_intdigest(seen.url.key + repr((seen.interval, totals.exposure)).encode())
    return totals.visits < FULL_SAMPLE or draw % SAMPLE_ONE_IN == 0
