"""Each page as often as its own past changes make worthwhile."""

from crawler.recrawl.base import Budget, Observation, Policy, Verdict
from crawler.recrawl.estimator import Record
from crawler.recrawl.optimum import best_share, first_share


class History(Policy):
    def weight_of(self, seen: Observation) -> float:
        return 1.0

    def judge(self, seen: Observation, budget: Budget) -> Verdict:
        record, weight = Record.after(seen, budget), self.weight_of(seen)
        rate = record.rate(budget)
        if seen.interval is None and not seen.history:
            share = first_share(weight)
        else:
            share = best_share(rate * record.mean_interval(budget), weight, budget)
        return Verdict(share, rate, record._replace(share=share).pack())
