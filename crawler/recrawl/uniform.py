"""Every page equally often."""

from crawler.recrawl.base import Budget, Observation, Policy, Verdict
from crawler.recrawl.estimator import Record


class Uniform(Policy):
    """It keeps a record all the same, so that the job knows its freshness and can switch policy."""

    def judge(self, seen: Observation, budget: Budget) -> Verdict:
        record = Record.after(seen, budget)._replace(share=1.0)
        return Verdict(1.0, record.rate(budget), record.pack())
