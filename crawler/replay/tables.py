"""A comparison in figures."""

from typing import Any

from crawler.replay.comparison import LEVEL, Comparison, Measure
from crawler.replay.corpus import Kind
from crawler.strategies.graph import Floats

SHARES = (0.01, 0.05, 0.1, 0.25, 0.5)
POINTS = 100
# What a measure is called, its table's heading, and the form of its figures.
WORDING = {
    Measure.CONTENT: ("new content", "Pages of new content after", "{:,.0f}"),
    Measure.PAGERANK: ("PageRank", "Share of PageRank after", "{:.3f}"),
    Measure.HARVEST: ("the topic", "On topic, of {on_topic:,}, after", "{:,.0f}"),
}


def marks_of(comparison: Comparison) -> list[int]:
    """The numbers of pages at which the curves are read."""
    marks = {int(comparison.pages * share) for share in SHARES} - {0}
    if comparison.max_pages < comparison.pages or not marks:
        marks = {mark for mark in marks if mark < comparison.max_pages} | {comparison.max_pages}
    return sorted(marks)


def as_data(comparison: Comparison) -> dict[str, Any]:
    marks = marks_of(comparison)

    def read(values: Floats | None) -> list[float | None] | None:
        if values is None:
            return None
        return [round(float(values[mark]), 4) if mark < len(values) else None for mark in marks]

    return {
        "name": comparison.corpus.name,
        "pages": comparison.pages,
        "counts": {
            kind.name.lower(): comparison.corpus.kinds.count(kind)
            for kind in (Kind.PAGE, Kind.REDIRECT, Kind.FAILURE)
        },
        "on_topic": comparison.on_topic if comparison.corpus.topic else None,
        "notes": comparison.corpus.notes,
        "after_pages": marks,
        "best": {measure: comparison.best_for(measure) for measure in comparison.measures},
        "level": LEVEL,
        "orders": {
            curve.name: {
                **{measure: read(curve.values.get(measure)) for measure in Measure},
                "means": {each: comparison.mean_of(curve, each) for each in comparison.measures},
                "is_strategy": curve.is_strategy,
                "seconds": round(curve.seconds, 1),
                "curves": {measure: _points(curve.values.get(measure)) for measure in Measure},
            }
            for curve in comparison.curves
        },
    }


def _points(values: Floats | None) -> list[tuple[int, float]] | None:
    if values is None:
        return None
    places = sorted({(len(values) - 1) * step // POINTS for step in range(POINTS + 1)})
    return [(place, round(float(values[place]), 4)) for place in places]


def as_text(comparison: Comparison) -> str:
    data = as_data(comparison)
    lines = [f"{data['name']}: {data['pages']:,} pages", *data["notes"]]
    verdicts = []
    for measure, best in data["best"].items():
        subject, heading, form = WORDING[measure]
        lines += _table(data, measure, heading.format_map(data), form)
        if best:
            verdicts.append(f"Best for {subject}: {', '.join(best)}")
    if verdicts:
        lines += ["", f"On average over the first {comparison.max_pages:,} requests:", *verdicts]
    return "\n".join(lines)


def _table(data: dict[str, Any], measure: str, heading: str, form: str) -> list[str]:
    rows = [(heading, [f"{mark:,}" for mark in data["after_pages"]])]
    for name, figures in data["orders"].items():
        rows.append(
            (name, ["-" if each is None else form.format(each) for each in figures[measure]])
        )
    lines = aligned(rows)
    return ["", f"{lines[0]} requests", *lines[1:]]


def aligned(rows: list[tuple[str, list[str]]]) -> list[str]:
    width = max(len(name) for name, _ in rows)
    each = max(8, *(len(cell) for _, cells in rows for cell in cells)) + 1
    return [name.ljust(width) + "".join(cell.rjust(each) for cell in cells) for name, cells in rows]
