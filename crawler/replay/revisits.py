"""A change history replayed under a live policy, by the frontier's rule for whose turn it is."""

import heapq
import math
import random
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from crawler.recrawl.base import Budget, Observation, Policy
from crawler.replay.changes import Changes


class Staleness(NamedTuple):
    """The mean share of pages whose copy is out of date."""

    plain: float
    weighted: float


class RevisitReplay:
    """Every page is fetched at the start, and then `rate` pages a second.

    With a `step`, time moves in steps: first the step's changes, then its visits, then the count.
    """

    def __init__(
        self,
        changes: Changes,
        policy: Policy,
        rate: float,
        least: float = 0,
        step: float = 0,
        seed: int = 0,
    ) -> None:
        self._policy, self._rate, self._step = policy, rate, step
        self._least = max(least, step)
        self._random = random.Random(seed)
        pages = changes.pages
        self._origin = changes.start // step * step if step else changes.start
        self._end = self._rounded(changes.end - self._origin) + step
        self._times = [[self._rounded(t - self._origin) for t in page.times] for page in pages]
        mean_weight = math.fsum(page.weight for page in pages) / len(pages)
        self._weights = [page.weight / mean_weight for page in pages]
        self._urls = [page.url for page in pages]
        self._groups = [
            (url.host, policy.group_of(url, page.content_type, page.size))
            for url, page in zip(self._urls, pages, strict=True)
        ]
        self._totals: dict[tuple[str, bytes], Sequence[float]] = {}
        self._changes_seen = [0] * len(pages)
        self._last = [0.0] * len(pages)
        self._stale_seconds = [0.0] * len(pages)
        self._share_sum = float(len(pages))
        self.histories = [b""] * len(pages)
        self.shares = [1.0] * len(pages)
        self.visits = [0] * len(pages)

    def run(self) -> Staleness:
        pages = range(len(self._urls))
        turns = [(self._random.random() / self._judge(page, None, False), page) for page in pages]
        heapq.heapify(turns)
        waiting: list[tuple[float, float, int]] = []
        for slot in range(math.ceil(self._end * self._rate - 0.5)):
            now = self._rounded((slot + 0.5) / self._rate)
            while turns and not (waiting and waiting[0][0] <= now):
                turn, page = heapq.heappop(turns)
                heapq.heappush(waiting, (self._last[page] + self._least, turn, page))
            if waiting[0][0] <= now:
                _, turn, page = heapq.heappop(waiting)
                heapq.heappush(turns, (turn + 1 / self._visit(page, now), page))
        for page in pages:
            self._catch_up(page, self._end)
        whole = self._end * len(pages)
        weighted = sum(self._stale_seconds[page] * self._weights[page] for page in pages)
        return Staleness(sum(self._stale_seconds) / whole, weighted / whole)

    def _rounded(self, seconds: float) -> float:
        if not self._step:
            return seconds
        return seconds // self._step * self._step

    def _visit(self, page: int, now: float) -> float:
        interval, self._last[page] = now - self._last[page], now
        self.visits[page] += 1
        return self._judge(page, interval, self._catch_up(page, now))

    def _catch_up(self, page: int, now: float) -> bool:
        """Whether the copy was stale."""
        times, seen = self._times[page], self._changes_seen[page]
        if seen == len(times) or times[seen] > now:
            return False
        self._stale_seconds[page] += now - times[seen]
        self._changes_seen[page] = bisect_right(times, now, seen)
        return True

    def _judge(self, page: int, interval: float | None, changed: bool) -> float:
        group = self._groups[page]
        totals = self._totals.get(group, ())
        weight = self._weights[page] if self._policy.needs_weights else 1.0
        seen = Observation(
            self._urls[page], interval, changed, self.histories[page], weight, totals
        )
        budget = Budget(len(self._urls) / self._rate, self._share_sum / self._rate)
        verdict = self._policy.verdict_on(seen, budget)
        if verdict.evidence:
            pairs = zip(totals or [0.0] * len(verdict.evidence), verdict.evidence, strict=True)
            self._totals[group] = [old * verdict.keep + new for old, new in pairs]
        self._share_sum += verdict.share - self.shares[page]
        self.shares[page], self.histories[page] = verdict.share, verdict.history
        return verdict.share
