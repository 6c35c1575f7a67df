"""What passes between a worker and the frontier's scripts."""

from collections.abc import Sequence
from enum import IntEnum, StrEnum
from typing import Any

import msgspec
from msgspec import Struct

from crawler.web.cookies import Cookie
from crawler.web.urls import Url

_IN_LUA = {
    "off_topic_hops": "strays",
    "redirect_chain": "trail",
    "page_state": "memory",
    "link_scores": "offers",
    "embeds": "asides",
    "trap_signature": "gist",
    "fetch_status": "contact",
}


class Task(StrEnum):
    FETCH = "fetch"
    RESOLVE = "resolve"
    ROBOTS = "robots"
    REFUSE = "refuse"


class Result(StrEnum):
    DONE = "done"
    FAILED = "failed"
    SKIPPED = "skipped"
    RETRY = "retry"
    RELEASED = "returned"


class Role(StrEnum):
    """How a URL was found, if not as a link to a page."""

    ASSET = "asset"
    SITEMAP = "sitemap"
    LISTED = "listed"


class UrlState(IntEnum):
    """Where a URL is: see lua/lib/records.lua."""

    QUEUED = 1
    LATER = 2
    HELD = 3
    LEASED = 4
    DONE = 5
    FAILED = 6
    SKIPPED = 7


class Lease(Struct, frozen=True, rename=_IN_LUA):
    key: bytes
    token: str
    task: Task
    host: str
    href: str
    score: float
    depth: int
    tries: int
    inherited: float
    off_topic_hops: int
    suspect: bool
    holds_gate: bool
    """Whether other requests to the host wait for this one to be seen."""
    delay: float = 0.0
    """Between requests to its host."""
    known: bool = False
    """Whether the origin has answered before."""
    payload: bytes | None = None
    role: Role | None = None
    redirect_chain: bytes = b""
    cookies: tuple[Cookie, ...] = ()
    reason: str | None = None
    robots_version: float | None = None
    robots_url: str | None = None
    robots_hops: int = 0
    page_state: bytes | None = None
    """On a revisit: what the last visit left, that many seconds ago; and the page's weight."""
    age: float = 0.0
    weight: float = 1.0

    @classmethod
    def from_reply(cls, fields: dict[str, Any]) -> "Lease":
        for name in fields.keys() & {"key", "payload", "trail", "memory"}:
            fields[name] = fields[name].encode(errors="surrogateescape")
        return msgspec.convert(fields, cls)

    @property
    def is_revisit(self) -> bool:
        """Whether it has been fetched with success before, even if it has gone since."""
        return bool(self.page_state) or self.age > 0

    @property
    def url(self) -> Url:
        return Url(self.key, self.host, self.href)


class Extra(Struct, frozen=True, rename=_IN_LUA):
    """What few URLs carry."""

    priority: int = 0
    payload: bytes | None = None
    role: Role | None = None
    again: bool = False
    """Fetch it once more if it has been fetched: there is a new cookie to show."""
    redirect_chain: bytes | None = None
    """The keys of the redirects, sitemap indexes or style sheets that led here."""
    lastmod: int | None = None
    """The latest time at which it last changed, if its sitemap is right."""


class FetchStatus(Struct, frozen=True):
    """How the server answered. No status means that it did not."""

    status: int | None = None
    latency: float = 0.0
    retry_after: float | None = None


class RobotsReport(Struct, frozen=True):
    text: str = ""
    crawl_delay: float = 0.0
    redirect: str | None = None
    failure: str | None = None
    is_final: bool = False
    """Whether asking again cannot mend the failure."""


class Seen(Struct, rename=_IN_LUA):
    """A revisit policy's verdict on a page, `age` seconds after its fetch."""

    page_state: bytes
    share: float
    rate: float
    group: bytes = b""
    evidence: Sequence[float] = ()
    keep: float = 1.0
    age: float = 0.0


class Enrolment(Struct, frozen=True):
    url: Url
    seen: Seen
    role: Role | None = None
    row: bytes | None = None


class Outcome(Struct, rename=_IN_LUA):
    key: bytes
    token: str
    result: Result
    reason: str | None = None
    links: Sequence[Url] = ()
    link_scores: Sequence[float] = ()
    extras: dict[int, Extra] = {}
    """By the link's index."""
    handed_down: float | None = None
    off_topic_hops: int | None = None
    is_on_topic: bool | None = None
    row: bytes | None = None
    shared_extra: Extra | None = None
    embeds: Sequence[tuple[Url, Extra]] = ()
    """Assets and sitemaps, which get no offer and are no part of the link graph."""
    is_redirect: bool = False
    is_sitemap: bool = False
    cookies: Sequence[Cookie] = ()
    junk: str | None = None
    trap_signature: bytes | None = None
    pattern: str | None = None
    drops: dict[str, int] = {}
    seen_ago: float | None = None
    """Seconds since the server saw the request, if one was sent."""
    fetch_status: FetchStatus | None = None
    payload: bytes | None = None
    groups: list[str] | None = None
    robots: RobotsReport | None = None
    seen: Seen | None = None
    page_state: bytes | None = None
    """What a revisit that has failed leaves for the next."""
    is_unchanged: bool = False
    is_second_visit: bool = False
    """Made for a cookie's sake, under a key of its own."""


class RequestSent(Struct, frozen=True):
    key: bytes
    token: str
    seen_ago: float
    is_answered: bool = False


class PartitionStatus(Struct, frozen=True):
    waiting: int
    held: int
    leased: int
    done: int
    failed: int
    skipped: int
    signposts: int
    judged: int
    on_topic: int
    seeds: int
    paid: int
    """URLs that have taken their share of `max_pages`."""
    owed: int
    """Those of them that have not ended yet."""
    granted: int
    returned: int
    changes: int
    scope_version: int
    elapsed: float
    outbox: int
    capped_hosts: int
    ended: int
    """Fetches, revisits too; and those of them that failed."""
    failures: int
    rate: float
    revision: int
    """Of the job record whose rules it has."""
    watched: int
    """Fetched URLs that are scheduled for revisits, and that are not."""
    unwatched: int
    demand: float
    """The sum of their shares."""
    revisits: int
    changed: int
    revisit_in: float | None = None
    outbox_age: float = 0.0
    lanes: list[tuple[str, float, float]] | None = None
    """With affinity or pins: each with its best score, and the seconds since it was tended."""
    best: float | None = None
    """The score of the best URL whose host is ready."""
    wake_in: float | None = None
    max_pages: int | None = None
    max_time: float | None = None

    @property
    def has_work(self) -> bool:
        return self.best is not None or self.wake_in is not None

    @property
    def allowance(self) -> int:
        return self.granted - self.returned - self.paid


class Counts(Struct, frozen=True):
    waiting: int = 0
    processing: int = 0
    done: int = 0
    failed: int = 0
    skipped: int = 0
    too_deep: int = 0
    signposts: int = 0
    """How many of `done` were redirects or sitemaps."""
    seeds: int = 0
    judged: int = 0
    """Pages that have been given a relevance."""
    on_topic: int = 0


class Ending(StrEnum):
    COMPLETE = "complete"
    MAX_PAGES = "max_pages"
    MAX_HOST_PAGES = "max_host_pages"
    MAX_DEPTH = "max_depth"
    MAX_TIME = "max_time"
    MIN_SCORE = "min_score"
