"""A job's progress over time."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import msgpack

from crawler.frontier.frontier import Frontier
from crawler.redis_io.scripts import Script

_COUNTS = ("ended", "failures", "judged", "on_topic")


class Point(NamedTuple):
    seconds: float
    rate: float
    errors: float
    """A second, as is `rate`."""
    harvest: float | None


class ChartScript(Script[None], frozen=True):
    """Its keys: the samples, their clock."""

    file = "state/lua/chart.lua"

    counts: Sequence[float]


async def note_progress(frontier: Frontier) -> None:
    keys = [frontier.keys.shared(name) for name in ("chart", "chart_clock")]
    await frontier.connection.run(ChartScript([*map(frontier.total, _COUNTS)]), keys)


async def read_chart(frontier: Frontier) -> list[Point]:
    samples = await frontier.partitions[0].command("LRANGE", "job:chart", 0, -1)
    points = []
    for before, after in itertools.pairwise(map(msgpack.unpackb, samples)):
        span, ended, failed, judged, on_topic = (
            max(b - a, 0) for a, b in zip(before, after, strict=True)
        )
        harvest = min(on_topic / judged, 1) if judged else None
        points.append(Point(after[0], ended / span, failed / span, harvest))
    return points
