"""How often a page changes, from visits at uneven intervals that tell only whether it has.

A rate is changes / exposure, where an interval's exposure ends at its first change. That moment is
not seen, so its expected value stands in: online EM for the likelihood of Cho and Garcia-Molina.
"""

import math
import struct
from typing import NamedTuple, Self

from crawler.recrawl.base import Budget, Observation

# Times are in mean intervals, so that nothing depends on the job's time scale.
PRIOR_CHANGES = PRIOR_EXPOSURE = 0.4
LONG_MEMORY, SHORT_MEMORY = 40.0, 2.0
HABIT = 0.5
"""How many recent changes a page's long-run rate counts for."""

_PACKED = struct.Struct("<6h")
_STEPS = 512
"""A number is kept as its logarithm, in this many steps to a factor of e."""


class Record(NamedTuple):
    """Changes and seconds of exposure, fading slowly and, as changes come in bursts, quickly."""

    changes: float = 0.0
    exposure: float = 0.0
    recent_changes: float = 0.0
    recent_exposure: float = 0.0
    stretch: float = 1.0
    """How much later than planned its visits come, as when politeness is the limit."""
    share: float = 1.0

    @classmethod
    def after(cls, seen: Observation, budget: Budget) -> Self:
        past = cls.unpack(seen.history)
        if not seen.interval or seen.interval < 0:
            return past
        stretch = past.stretch**0.7 * (seen.interval * past.share / budget.pace) ** 0.3
        past = past._replace(stretch=stretch)
        rounds = seen.interval / past.mean_interval(budget)
        slow, quick = math.exp(-rounds / LONG_MEMORY), math.exp(-rounds / SHORT_MEMORY)
        exposure = exposure_in(seen.interval, seen.changed, past.rate(budget))
        return cls(
            changes=past.changes * slow + seen.changed,
            exposure=past.exposure * slow + exposure,
            recent_changes=past.recent_changes * quick + seen.changed,
            recent_exposure=past.recent_exposure * quick + exposure,
            stretch=stretch,
            share=past.share,
        )

    def mean_interval(self, budget: Budget) -> float:
        return budget.mean_interval * max(self.stretch, 1)

    def rate(self, budget: Budget) -> float:
        usual = rate_of(self.changes, self.exposure, self.mean_interval(budget))
        return (self.recent_changes + HABIT) / (self.recent_exposure + HABIT / usual)

    def pack(self) -> bytes:
        return _PACKED.pack(*[round(math.log(min(max(n, 1e-20), 1e20)) * _STEPS) for n in self])

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        if len(packed) != _PACKED.size:
            return cls()
        return cls(*[math.exp(steps / _STEPS) for steps in _PACKED.unpack(packed)])


def rate_of(changes: float, exposure: float, mean_interval: float) -> float:
    """With no evidence, one change in a mean interval."""
    return (changes + PRIOR_CHANGES) / (exposure + PRIOR_EXPOSURE * mean_interval)


def exposure_in(interval: float, changed: bool, rate: float) -> float:
    if not changed:
        return interval
    expected = rate * interval
    if expected < 1e-4:
        return interval / 2
    return 1 / rate - interval / math.expm1(min(expected, 100))
