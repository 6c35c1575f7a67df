"""Comparisons as a picture."""

import math
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from crawler.replay.comparison import ORACLE, Comparison
from crawler.replay.freshness import UNITS, FreshnessComparison

STYLE: dict[Any, Any] = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "fixed"}
POINTS = 300
COLOURS = (
    "tab:blue tab:orange tab:green tab:purple tab:brown tab:pink tab:cyan tab:red navy lightgreen "
    "lightpink tab:gray gold darkgreen magenta teal"
).split()


def draw(comparisons: Sequence[Comparison], path: Path) -> None:
    panels = [(each, False) for each in comparisons]
    panels += [(each, True) for each in comparisons if each.corpus.topic]
    columns = len(panels) if len(panels) <= 3 else math.ceil(len(panels) / 2)
    rows = math.ceil(len(panels) / columns)
    names = list(dict.fromkeys(curve.name for each in comparisons for curve in each.curves))
    with rc_context(STYLE):
        figure = Figure((5 * columns + 2.5, 4 * rows), dpi=110, layout="constrained")
        for place, (comparison, is_harvest) in enumerate(panels, 1):
            _draw_panel(figure.add_subplot(rows, columns, place), comparison, is_harvest, names)
        lines = {line.get_label(): line for axes in figure.axes for line in axes.get_lines()}
        figure.legend(handles=[*lines.values()], loc="outside right upper", frameon=False)
        figure.savefig(path)


def _draw_panel(axes: Axes, comparison: Comparison, is_harvest: bool, names: list[str]) -> None:
    for curve in comparison.curves:
        values = curve.harvest if is_harvest else curve.pagerank
        if values is None or (is_harvest and curve.name == ORACLE):
            continue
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
    axes.set_title(f"{comparison.corpus.name} ({comparison.pages:,} pages)", fontsize=11, wrap=True)
    axes.set(xlabel="Pages fetched", ylabel="Pages on topic" if is_harvest else "PageRank held")
    axes.set(xlim=(0, comparison.max_pages), ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    if not is_harvest:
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
