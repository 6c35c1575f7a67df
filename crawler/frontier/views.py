"""What people ask about a frontier. Each question costs little, however large the job."""

from collections.abc import AsyncIterator, Sequence
from typing import Any, NamedTuple

import msgspec

from crawler.frontier.frontier import Frontier
from crawler.frontier.messages import UrlState
from crawler.frontier.partition import together


class Waiting(NamedTuple):
    url: str
    score: float
    depth: int


class HostView(msgspec.Struct, frozen=True):
    host: str
    waiting: int
    requested: int
    delay: float
    activity: str
    """What it is doing, or why it rests."""
    rests_for: float


class UrlView(msgspec.Struct, frozen=True):
    place: UrlState
    href: str
    """Empty once it is done."""
    score: float
    depth: int
    tries: int
    reason: str | None = None
    ahead: int | None = None
    """How many URLs of its host go before it."""


async def best_waiting(frontier: Frontier, count: int) -> list[Waiting]:
    rows = await _rows_of(frontier, "top", count)
    rows.sort(key=lambda row: row[0])
    return [Waiting(*row[1:]) for row in rows[:count]]


async def top_hosts(frontier: Frontier, count: int) -> list[HostView]:
    rows = await _rows_of(frontier, "backlogs", count)
    hosts = msgspec.convert(rows, list[HostView])
    return sorted(hosts, key=lambda host: (-host.waiting, -host.requested, host.host))[:count]


async def look_up(frontier: Frontier, keys: Sequence[bytes]) -> dict[bytes, UrlView]:
    found: dict[bytes, UrlView] = {}
    for partition, own in frontier.by_partition(keys, lambda key: key).items():
        rows = zip(own, await partition.run("look_up", urls=own), strict=True)
        found |= {key: msgspec.convert(row, UrlView) for key, row in rows if row}
    return found


async def failed_urls(frontier: Frontier, reason: str = "") -> AsyncIterator[UrlView]:
    """Those whose reason holds `reason`, in any letter case."""
    async for keys in frontier.set_aside("failed", reason):
        for view in (await look_up(frontier, keys)).values():
            if view.place is UrlState.FAILED:
                yield view


async def knows_host(frontier: Frontier, host: str, key: bytes) -> bool:
    """`key` is that of any URL on the host."""
    return bool(await frontier.partition_of(key).command("HEXISTS", "hosts", host))


async def _rows_of(frontier: Frontier, script: str, count: int) -> list[Any]:
    replies = await together(each.run(script, count=count) for each in frontier.partitions)
    return [row for rows in replies for row in rows]
