"""The scripts that move URLs and leases. Those of one module alone are declared in that module."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct

from crawler.frontier.messages import Extra, Lease, Outcome, RequestSent
from crawler.frontier.partition import ScriptWithStatus
from crawler.redis_io.scripts import Script
from crawler.web.urls import Url

SetAside = Literal["failed", "blocked"]


class StatusScript(ScriptWithStatus[None], frozen=True):
    file = "frontier/lua/status.lua"


class SeedScript(ScriptWithStatus[int], frozen=True):
    file = "frontier/lua/seed.lua"

    urls: Sequence[Url]
    extras: Mapping[int, Extra]
    """By the URL's index."""
    score: float


class RecrawlTotals(Struct, frozen=True):
    """Of the whole job: its scheduled pages, and the sum of their shares."""

    pages: float
    demand: float


class ClaimScript(ScriptWithStatus[list[Lease]], frozen=True):
    file = "frontier/lua/claim.lua"

    worker: str
    token: str
    """The same token gets the same leases."""
    count: int
    lanes: Sequence[str]
    """To take from."""
    lease_seconds: float
    random: int
    """Seeds the jitter."""
    floor: float | None = None
    """The least score that is wanted after the first."""
    tends: Sequence[str] = ()
    """The lanes that the worker owns and has room for."""
    takes_suspect: bool = False
    totals: RecrawlTotals | None = None
    outcomes: Sequence[Outcome] = ()
    """To commit first, with the rest of a Report, which saves round trips."""
    requests_sent: Sequence[RequestSent] = ()
    files: Mapping[str, bytes] = {}

    def decode(self, reply: Any) -> list[Lease]:
        return [Lease.from_reply(fields) for fields in reply]


class CommitScript(ScriptWithStatus[int], frozen=True):
    file = "frontier/lua/commit.lua"

    outcomes: Sequence[Outcome]
    requests_sent: Sequence[RequestSent]
    random: int
    """Seeds the jitter."""


class RenewScript(ScriptWithStatus[None], frozen=True):
    file = "frontier/lua/renew.lua"

    leases: Sequence[tuple[bytes, str]]
    """The key and the token of each."""
    lease_seconds: float


class ReviveScript(ScriptWithStatus[int], frozen=True):
    file = "frontier/lua/revive.lua"

    keys: Sequence[bytes]
    among: SetAside
    only_given_up: bool = False
    """Whether to leave those of other hosts."""


class RetimeScript(ScriptWithStatus[None], frozen=True):
    file = "frontier/lua/retime.lua"

    host: str
    delay_before: float | None
    """None if it had none of its own."""


class WidenScript(Script[None], frozen=True):
    """Its key: the job's scope."""

    file = "frontier/lua/widen.lua"

    prefixes: Sequence[str]


class TouchScopeScript(ScriptWithStatus[None], frozen=True):
    file = "frontier/lua/touch_scope.lua"


class SwapScript(Script[bool], frozen=True):
    """Its key: the record."""

    file = "frontier/lua/swap.lua"

    expected: bytes
    """Empty if there was none."""
    record: bytes
