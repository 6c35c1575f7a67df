"""What a revisit policy is: arithmetic that gives a page its share of the budget.

The frontier spends the budget on pages in proportion to their shares, by stride scheduling: a
page's next turn is 1 / share after its last on a virtual clock, and the earliest turn goes next.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from crawler.recrawl.groups import group_of
from crawler.web.urls import Url

# So that no page starves, and none takes all.
LEAST_SHARE, MOST_SHARE = 1 / 16, 64.0


@dataclass(frozen=True, slots=True)
class Budget:
    mean_interval: float
    """Seconds between visits to a page, if all were visited equally."""
    pace: float
    """Seconds between visits to a page whose share is 1, with the shares as they stand."""


@dataclass(frozen=True, slots=True)
class Observation:
    """A page has just been fetched."""

    url: Url
    interval: float | None = None
    """Seconds since it was last seen; None the first time."""
    changed: bool = False
    history: bytes = b""
    """From its last verdict, which may have been another policy's."""
    weight: float = 1.0
    """How much its changes matter, with a mean of about 1. See `needs_weights`."""
    group_totals: Sequence[float] = ()
    """The sum of the evidence on its group. Empty while there is none."""


class Verdict(NamedTuple):
    share: float
    """1 for a page of which nothing is known."""
    rate: float
    """Its estimated changes a second, for the job's estimate of its freshness."""
    history: bytes = b""
    """Kept for this page, so every byte counts."""
    evidence: Sequence[float] = ()
    keep: float = 1.0
    """With `evidence`, its group's totals become totals x keep + evidence."""


class Policy(ABC):
    """It keeps no state of its own, since any worker may make a page's next visit."""

    needs_weights = False
    """Whether the job is to work out each page's `weight` from its stored pages."""
    goes_by_groups = False
    """Whether the job is to sum its `evidence` for each group of similar pages."""

    def group_of(self, url: Url, content_type: str, size: int) -> bytes:
        """A few bytes that the similar pages of a host have in common; or none."""
        return group_of(url, content_type, size) if self.goes_by_groups else b""

    @abstractmethod
    def judge(self, seen: Observation, budget: Budget) -> Verdict: ...

    def verdict_on(self, seen: Observation, budget: Budget) -> Verdict:
        """What a crawl and a replay call."""
        verdict = self.judge(seen, budget)
        share = min(max(verdict.share, LEAST_SHARE), MOST_SHARE)
        return verdict if share == verdict.share else verdict._replace(share=share)
