"""What people ask about a frontier. Each script costs little, however large the job."""

from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec

from crawler.frontier.frontier import URLS_PER_SCRIPT, Frontier
from crawler.frontier.messages import UrlState
from crawler.frontier.partition import ScriptWithStatus, together
from crawler.redis_io.scripts import Script
from crawler.web.urls import Url

T = TypeVar("T")


class Waiting(NamedTuple):
    url: str
    score: float
    depth: int
    retry_in: float | None = None
    """Seconds, for one that waits to be tried again."""


class RankedUrl(msgspec.Struct, frozen=True):
    rank: float
    """The lowest goes first, in any partition."""
    url: str
    score: float
    depth: int
    retry_in: float | None = None


class HostView(msgspec.Struct, frozen=True):
    host: str
    waiting: int
    requested: int
    delay: float
    activity: str
    """What it is doing, or why it rests."""
    rests_for: float


class GroupView(msgspec.Struct, frozen=True):
    """A group of URLs under the strategy `content`, and what it has given."""

    shape: str
    place: str
    requests: int
    new_content: int
    waiting: int
    value: float
    better_waiting: int
    """The waiting URLs of its host's groups that have a higher value."""


class UrlView(msgspec.Struct, frozen=True):
    state: UrlState
    href: str
    """Empty once it is done."""
    score: float
    depth: int
    tries: int
    reason: str | None = None
    ahead: int | None = None
    """How many URLs of its host go before it; of its group, if it has one."""
    group: GroupView | None = None


class TopScript(ScriptWithStatus[list[RankedUrl]], frozen=True):
    file = "frontier/lua/top.lua"

    count: int


class BacklogsScript(ScriptWithStatus[list[HostView]], frozen=True):
    file = "frontier/lua/backlogs.lua"

    count: int


class ListWaitingScript(Script[tuple[list[tuple[str, str]], int, int]], frozen=True):
    """Gives hosts with URLs, and the `place` and `offset` to go on from. The last place is -1."""

    file = "frontier/lua/list_waiting.lua"

    place: int
    offset: int
    count: int


class LookUpScript(Script[list[UrlView | None]], frozen=True):
    file = "frontier/lua/look_up.lua"

    keys: Sequence[bytes]
    host: str = ""
    """Theirs, which the frontier no longer knows of a URL that is done."""
    counts_ahead: bool = False
    """Whether to give `ahead`, which can take some milliseconds for a URL."""

    def decode(self, reply: Any) -> list[UrlView | None]:
        return [msgspec.convert(row, UrlView) if row else None for row in reply]


async def best_waiting(frontier: Frontier, count: int) -> list[Waiting]:
    ranked = sorted(await _rows_of(frontier, TopScript(count)), key=lambda each: each.rank)
    return [Waiting(each.url, each.score, each.depth, each.retry_in) for each in ranked[:count]]


async def all_waiting(frontier: Frontier) -> AsyncGenerator[list[Url], None]:
    """In slices, and without their keys. One that moves meanwhile may be missed, or come twice."""
    for partition in frontier.partitions:
        place = offset = 0
        while place >= 0:
            script = ListWaitingScript(place, offset, URLS_PER_SCRIPT)
            found, place, offset = await partition.run(script)
            yield [Url(b"", host, href) for host, href in found if href]


async def top_hosts(frontier: Frontier, count: int) -> list[HostView]:
    hosts = await _rows_of(frontier, BacklogsScript(count))
    return sorted(hosts, key=lambda host: (-host.waiting, -host.requested, host.host))[:count]


async def look_up(
    frontier: Frontier, keys: Sequence[bytes], host: str = "", counts_ahead: bool = False
) -> dict[bytes, UrlView]:
    found: dict[bytes, UrlView] = {}
    for partition, own in frontier.by_partition(keys, lambda key: key).items():
        views = zip(own, await partition.run(LookUpScript(own, host, counts_ahead)), strict=True)
        found |= {key: view for key, view in views if view}
    return found


async def failed_urls(frontier: Frontier, reason: str = "") -> AsyncIterator[UrlView]:
    """Those whose reason holds `reason`, in any letter case."""
    async for keys in frontier.set_aside("failed", reason):
        for view in (await look_up(frontier, keys)).values():
            if view.state is UrlState.FAILED:
                yield view


async def knows_host(frontier: Frontier, host: str, key: bytes) -> bool:
    """`key` is that of any URL on the host."""
    return bool(await frontier.partition_of(key).command("HEXISTS", "hosts", host))


async def _rows_of(frontier: Frontier, script: Script[list[T]]) -> list[T]:
    replies = await together(each.run(script) for each in frontier.partitions)
    return [row for rows in replies for row in rows]
