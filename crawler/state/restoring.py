"""Leases for URLs whose outcomes are read from the page logs, and not fetched."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from crawler.frontier.frontier import Frontier
from crawler.frontier.messages import Lease, Role
from crawler.frontier.partition import ScriptWithStatus
from crawler.web.urls import Url

# Nobody renews them, and a batch is read from the disk in far less.
LEASE_SECONDS = 300


class Logged(NamedTuple):
    url: Url
    depth: int
    score: float
    role: Role | Literal[False]
    """Not None, which would end a list in Lua."""
    was_refused: bool
    """Failed with no request, and so with no share of the budget."""


class RestoreScript(ScriptWithStatus[list[Lease]], frozen=True):
    file = "state/lua/restore.lua"

    pages: Sequence[Logged]
    lease_seconds: float

    def decode(self, reply: Any) -> list[Lease]:
        return [Lease.from_reply(fields) for fields in reply]


async def lease_logged(frontier: Frontier, pages: Sequence[Logged]) -> dict[bytes, Lease]:
    """Leaves out those that have ended, and those that a worker is fetching."""
    leases = {}
    for partition, own in frontier.by_partition(pages, lambda page: page.url.key).items():
        for lease in await partition.run(RestoreScript(own, LEASE_SECONDS)):
            leases[lease.key] = lease
    return leases
