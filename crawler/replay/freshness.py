"""How stale each revisit policy leaves a change history, at several budgets."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from crawler.errors import CrawlError
from crawler.recrawl import POLICIES, load_policy
from crawler.replay.changes import Changes
from crawler.replay.revisits import RevisitReplay, Staleness
from crawler.replay.tables import aligned

MOST_PAGES = 1_000_000
MOST_REVISITS = 10_000_000
"""In one replay."""
REVISITS_A_CHANGE = (0.5, 1, 2, 4, 8)
UNITS = {"d": (86400, "day"), "h": (3600, "hour"), "m": (60, "minute"), "s": (1, "second")}


@dataclass
class FreshnessComparison:
    changes: Changes
    rates: Sequence[float] = ()
    """Revisits a second; by default, some around the rate of change."""
    least: float = 0
    step: float = 0
    curves: dict[str, list[Staleness]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.seconds = self.changes.end - self.changes.start
        self.rates = sorted(set(self.rates or self._usual_rates()))
        if len(self.changes.pages) > MOST_PAGES:
            raise CrawlError(f"{self.changes.name} has over {MOST_PAGES:,} pages. Give a sample.")
        if self.step > self.seconds:
            raise CrawlError(f"--step is longer than the history, of {self.length}.")
        if (revisits := self.rates[-1] * self.seconds) > MOST_REVISITS:
            raise CrawlError(
                f"{self.budgets[-1]} for {self.length} is {revisits:,.0f} revisits, and a replay "
                f"makes at most {MOST_REVISITS:,}. Give lower --budgets."
            )

    def run(self, policies: Sequence[str], announce: Callable[[str], None]) -> None:
        for name in policies or POLICIES:
            announce(name)
            self.curves[name] = [
                RevisitReplay(self.changes, load_policy(name), rate, self.least, self.step).run()
                for rate in self.rates
            ]

    @property
    def unit(self) -> str:
        """One in which the budgets are round numbers, as they are in the one that was typed."""
        units = [self._unit_for(self.rates[0]), *UNITS]
        return min(units, key=lambda unit: not all(_is_round(r, unit) for r in self.rates))

    @property
    def amounts(self) -> list[float]:
        """The budgets, in revisits a `unit`."""
        return [round(rate * UNITS[self.unit][0], 6) for rate in self.rates]

    @property
    def budgets(self) -> list[str]:
        return [f"{amount:,.7g}/{self.unit}" for amount in self.amounts]

    @property
    def length(self) -> str:
        size, word = next((u for u in UNITS.values() if self.seconds >= 2 * u[0]), UNITS["s"])
        return f"{self.seconds / size:,.0f} {word}s"

    def _unit_for(self, rate: float) -> str:
        """The longest that fits the history, and keeps the numbers short."""
        fitting = (u for u, (s, _) in UNITS.items() if s <= self.seconds and rate * s < 100_000)
        return next(fitting, "s")

    def _usual_rates(self) -> list[float]:
        most = MOST_REVISITS / 50 / REVISITS_A_CHANGE[-1]
        base = max(min(self.changes.count, most), len(self.changes.pages) / 2) / self.seconds
        size = UNITS[self._unit_for(base * REVISITS_A_CHANGE[0])][0]
        return [float(f"{base * times * size:.2g}") / size for times in REVISITS_A_CHANGE]

    def as_data(self) -> dict[str, Any]:
        changes = self.changes
        return {
            "name": changes.name,
            "pages": len(changes.pages),
            "changes": changes.count,
            "seconds": round(self.seconds, 3),
            "notes": changes.notes,
            "revisits_a_day": [round(rate * 86400, 6) for rate in self.rates],
            "policies": {
                name: {
                    "stale": [round(each.plain, 5) for each in curve],
                    "weighted": [round(each.weighted, 5) for each in curve]
                    if changes.is_weighted
                    else None,
                }
                for name, curve in self.curves.items()
            },
        }

    def as_text(self) -> str:
        changes = self.changes
        size = f"{len(changes.pages):,} pages, {changes.count:,} changes in {self.length}"
        lines = [f"{changes.name}: {size}", *changes.notes]
        if "impact" in self.curves and not changes.is_weighted:
            lines.append("All pages weigh the same, so impact does as history does.")
        for measure, heading in enumerate(self.measures):
            rows = [(f"{heading} at", self.budgets)]
            for name, curve in self.curves.items():
                rows.append((name, [f"{each[measure]:.2%}" for each in curve]))
            lines += ["", *aligned(rows)]
        return "\n".join(lines)

    @property
    def measures(self) -> list[str]:
        """Names for the fields of `Staleness` that say something here."""
        return ["Pages stale", "Weight stale"][: 1 + self.changes.is_weighted]


def _is_round(rate: float, unit: str) -> bool:
    amount = rate * UNITS[unit][0]
    return math.isclose(amount, round(amount, 3))
