"""Comparisons as a picture."""

import math
import textwrap
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from crawler.replay.comparison import ORACLE, Comparison, Measure
from crawler.replay.freshness import UNITS, FreshnessComparison

STYLE: dict[Any, Any] = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "fixed"}
POINTS = 300
LABELS = {
    Measure.CONTENT: "Pages of new content",
    Measure.PAGERANK: "PageRank held",
    Measure.HARVEST: "Pages on topic",
}
COLOURS = (
    "tab:blue tab:orange tab:green tab:purple tab:brown tab:pink tab:cyan tab:red navy lightgreen "
    "lightpink tab:gray gold darkgreen magenta teal"
).split()


def draw(comparisons: Sequence[Comparison], path: Path) -> None:
    panels = [(each, m) for m in Measure for each in comparisons if m in each.measures]
    columns = len(panels) if len(panels) <= 3 else math.ceil(len(panels) / 2)
    rows = math.ceil(len(panels) / columns)
    names = list(dict.fromkeys(curve.name for each in comparisons for curve in each.curves))
    with rc_context(STYLE):
        figure = Figure((5 * columns + 2.5, 4 * rows), dpi=110, layout="constrained")
        for place, (comparison, measure) in enumerate(panels, 1):
            _draw_panel(figure.add_subplot(rows, columns, place), comparison, measure, names)
        lines = {line.get_label(): line for axes in figure.axes for line in axes.get_lines()}
        figure.legend(handles=[*lines.values()], loc="outside right upper", frameon=False)
        figure.savefig(path)


def _draw_panel(axes: Axes, comparison: Comparison, measure: Measure, names: list[str]) -> None:
    for curve in comparison.curves:
        if curve.name == ORACLE and measure is not Measure.PAGERANK:
            continue
        values = curve.values[measure]
        is_oracle, is_job = curve.name == ORACLE, curve.name.startswith("job ")
        colour = COLOURS[names.index(curve.name) % len(COLOURS)]
        at = np.unique(np.linspace(0, len(values) - 1, POINTS).astype(int))
        axes.plot(
            at,
            values[at],
            "--" if is_oracle else ":" if is_job else "-",
            color="black" if is_oracle else colour,
            linewidth=2.5 if is_job else 1.4,
            label=curve.name,
        )
    title = f"{comparison.corpus.name} ({comparison.pages:,} pages)"
    if best := comparison.best_for(measure):
        title += f"\nBest: {textwrap.shorten(', '.join(best), 45, placeholder=' ...')}"
    axes.set_title(title, fontsize=11, wrap=True)
    axes.set(xlabel="Requests", ylabel=LABELS[measure])
    axes.set(xlim=(0, comparison.max_pages), ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    if measure is Measure.PAGERANK:
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(alpha=0.25)


def draw_staleness(comparison: FreshnessComparison, path: Path) -> None:
    changes, measures, amounts = comparison.changes, comparison.measures, comparison.amounts
    with rc_context(STYLE):
        figure = Figure((5 * len(measures) + 1.5, 4), dpi=110, layout="constrained")
        figure.suptitle(f"{changes.name} ({len(changes.pages):,} pages)", fontsize=11, wrap=True)
        for measure, label in enumerate(measures):
            axes = figure.add_subplot(1, len(measures), measure + 1)
            # Hollow marks and dashes show both of two curves that coincide.
            styles = cycle(("o-", "s-", "x--", "^:"))
            for (name, curve), style in zip(comparison.curves.items(), styles, strict=False):
                values = [each[measure] for each in curve]
                axes.plot(amounts, values, style, fillstyle="none", linewidth=1.4, label=name)
            axes.set(xlabel=f"Revisits per {UNITS[comparison.unit][1]}", ylabel=label)
            axes.set(xscale="log", ylim=(0, None))
            axes.set_xticks(amounts, [f"{amount:,.7g}" for amount in amounts])
            axes.minorticks_off()
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.grid(alpha=0.25)
        figure.legend(handles=axes.get_lines(), loc="outside right center", frameon=False)
        figure.savefig(path)
