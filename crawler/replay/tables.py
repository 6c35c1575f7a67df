"""A comparison in figures."""

from typing import Any

from crawler.replay.comparison import Comparison
from crawler.strategies.graph import Floats

SHARES = (0.01, 0.05, 0.1, 0.25, 0.5)
POINTS = 100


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
        "on_topic": comparison.on_topic if comparison.corpus.topic else None,
        "notes": comparison.corpus.notes,
        "after_pages": marks,
        "orders": {
            curve.name: {
                "pagerank": read(curve.pagerank),
                "harvest": read(curve.harvest),
                "seconds": round(curve.seconds, 1),
                "curves": {"pagerank": _points(curve.pagerank), "harvest": _points(curve.harvest)},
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
    lines += _table(data, "pagerank", "Share of PageRank after", "{:.3f}")
    if data["on_topic"] is not None:
        lines += _table(data, "harvest", f"On topic, of {data['on_topic']:,}, after", "{:,.0f}")
    return "\n".join(lines)


def _table(data: dict[str, Any], measure: str, heading: str, form: str) -> list[str]:
    rows = [(heading, [f"{mark:,}" for mark in data["after_pages"]])]
    for name, figures in data["orders"].items():
        rows.append(
            (name, ["-" if each is None else form.format(each) for each in figures[measure]])
        )
    lines = aligned(rows)
    return ["", f"{lines[0]} pages", *lines[1:]]


def aligned(rows: list[tuple[str, list[str]]]) -> list[str]:
    width = max(len(name) for name, _ in rows)
    each = max(8, *(len(cell) for _, cells in rows for cell in cells)) + 1
    return [name.ljust(width) + "".join(cell.rjust(each) for cell in cells) for name, cells in rows]
