"""What passes between a worker and the frontier's scripts. Lua uses the same field names."""

from collections.abc import Collection, Sequence
from enum import IntEnum, StrEnum
from typing import Any, Literal

import msgspec
from msgspec import Struct

from crawler.frontier.notices import PaceNotice
from crawler.pages.wording import Wording
from crawler.redis_io.scripts import as_bytes
from crawler.strategies.content.messages import LinkGroup, PageSample
from crawler.web.cookies import Cookie
from crawler.web.urls import Url

ANYONE = ""
"""The lane of the hosts that are pinned to no label."""


class Task(StrEnum):
    """What a lease is for. After RESOLVE and ROBOTS, the prerequisites, the URL is released."""

    FETCH = "fetch"
    RESOLVE = "resolve"
    ROBOTS = "robots"
    REFUSE = "refuse"
    """Fail it unfetched, for the lease's `reason`."""


class Result(StrEnum):
    """How a lease has ended."""

    DONE = "done"
    FAILED = "failed"
    SKIPPED = "skipped"
    RETRY = "retry"
    RELEASED = "released"
    """Back to its queue, with no try counted."""


class Role(StrEnum):
    """How a URL was found, if not as a link to a page."""

    ASSET = "asset"
    SITEMAP = "sitemap"
    LISTED = "listed"
    DETOUR = "detour"
    """A redirect's target that is out of scope, and may set a cookie and lead back."""


class UrlState(IntEnum):
    """Where a URL is: see lua/lib/url_state.lua."""

    QUEUED = 1
    LATER = 2
    HELD = 3
    LEASED = 4
    DONE = 5
    FAILED = 6
    SKIPPED = 7
    LOST = 8


class Lease(Struct, frozen=True):
    """One worker's sole right to one URL, with all that it needs to do the `task`.

    It lasts until its Outcome is committed, or until it has not been renewed for the frontier's
    `lease_seconds`. Then the URL is leased again under another `token`, and nothing that is sent
    under the old one counts.
    """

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
    """Whether its leases have run out twice, so that it may be what kills workers."""
    holds_gate: bool
    """Whether other requests to the host wait for this one to be seen."""
    delay: float = 0.0
    """Between requests to its host."""
    crawl_delay: float = 0.0
    concurrency: int = 0
    """Requests at a time to its host; 0 if the task is to send none."""
    groups: tuple[str, ...] = ()
    """Its host's site and address, if they have a rate: one request in `interval` seconds."""
    interval: float = 0.0
    slot: str | None = None
    """Its download slot, if its host has left its pace to those."""
    known: bool = False
    """Whether the origin has answered before."""
    payload: bytes | None = None
    role: Role | None = None
    redirect_chain: bytes = b""
    seed: str | None = None
    """The seed whose redirects have led here."""
    cookies: tuple[Cookie, ...] = ()
    reason: str | None = None
    robots_version: float | None = None
    robots_url: str | None = None
    robots_hops: int = 0
    page_state: bytes | None = None
    """On a revisit: what the last visit left, that many seconds ago; and the page's weight."""
    age: float = 0.0
    weight: float = 1.0
    is_control: bool = False
    """Whether `href` is a control page of the origin, fetched in the place of the key's URL."""
    controls: tuple[str, ...] = ()
    """Signatures: of the control pages; of answers that were no wall; of the last wall."""
    cleared: tuple[str, ...] = ()
    wall: str | None = None
    is_walled: bool = False
    is_examined: bool = False
    """Whether its site gives no new content, so that the outcome is to have a `wording`."""
    retracts: str | None = None
    """The time of an earlier fetch whose answer has turned out to be a wall."""

    @classmethod
    def from_reply(cls, fields: dict[str, Any]) -> "Lease":
        for name in fields.keys() & {"key", "payload", "redirect_chain", "page_state"}:
            fields[name] = as_bytes(fields[name])
        return msgspec.convert(fields, cls)

    @property
    def is_revisit(self) -> bool:
        """Whether it has been fetched with success before, even if it has gone since."""
        return bool(self.page_state) or self.age > 0

    @property
    def url(self) -> Url:
        return Url(self.key, self.host, self.href)


class Extra(Struct, frozen=True):
    """What few URLs carry."""

    priority: int = 0
    payload: bytes | None = None
    role: Role | None = None
    again: bool = False
    """Fetch it once more if it has been fetched: there is a new cookie to show."""
    redirect_chain: bytes | None = None
    """The keys of the redirects, sitemap indexes or style sheets that led here."""
    seed: str | None = None
    """The seed whose redirects, or whose refresh, have led here."""
    lastmod: int | None = None
    """The latest time at which it last changed, if its sitemap is right."""
    slot: str | None = None
    """Its request's `download_slot`, unless that is its host's own."""
    if_known: Literal["ignore", "return"] | None = None
    """A request that is known already is counted as a duplicate, unless this says to ignore it.
    Or it is also returned."""


class FetchStatus(Struct, frozen=True):
    """How the server answered. No status means that it did not."""

    status: int | None = None
    latency: float = 0.0
    retry_after: float | None = None
    keeps_delay: bool | None = None
    """Whether AutoThrottle is not to go by it."""
    size: int | None = None
    """Of its body, if AutoThrottle is to log it."""


class HostAnswer(Struct):
    """What an answer says about whether its host has put up a wall."""

    signature: str = ""
    """The same for one answer to any URL. Empty for one that is never a wall."""
    refusal: str | None = None
    """Why it is no page, if that is plain."""
    is_challenge: bool = False
    is_held: bool = False
    is_control: bool = False
    is_aside: bool = False
    """Whether it may have been served in spite of a wall, as a file or a redirect's target."""
    is_variant: bool = False
    """Whether it may be one script's answer to any query, as a form's empty results are."""
    control: str | None = None
    """The signature under which its URL could be a control page."""
    at: str = ""


class RobotsReport(Struct, frozen=True):
    """What came of a request for robots.txt: its rules, a redirect, or a failure."""

    text: str = ""
    crawl_delay: float = 0.0
    redirect: str | None = None
    failure: str | None = None
    is_final: bool = False
    """Whether asking again cannot mend the failure."""
    stale_version: float | None = None
    """In place of all that: a lease's `robots_version`, which is to be fetched anew."""


class Seen(Struct):
    """A revisit policy's verdict on a page, `age` seconds after its fetch."""

    page_state: bytes
    share: float
    rate: float
    group: bytes = b""
    evidence: Sequence[float] = ()
    keep: float = 1.0
    age: float = 0.0


class Enrolment(Struct, frozen=True):
    """A page that was fetched before the job had a revisit policy, and is to be scheduled."""

    url: Url
    seen: Seen
    role: Role | None = None
    row: bytes | None = None


class Wait(Struct, frozen=True):
    """Another job or partition has the turn at a lease's host, its slot or one of its groups."""

    seconds: float
    group: str | None = None
    is_for_slot: bool = False


class Handover(Struct, frozen=True):
    """The worker cannot read the request, for want of a name: see handover.py."""

    name: str
    seconds: float
    """For how long a released URL stays out of its queue."""


class Outcome(Struct):
    """How a lease has ended, and all that was learnt under it: of the URL, its links and its host.

    A commit applies it whole and at most once. If the lease has gone, it changes nothing.
    """

    key: bytes
    token: str
    result: Result
    reason: str | None = None
    links: Sequence[Url] = ()
    link_scores: Sequence[float] = ()
    extras: dict[int, Extra] = {}
    """By the link's index."""
    link_groups: dict[int, LinkGroup] = {}
    """The same."""
    handed_down: float | None = None
    off_topic_hops: int | None = None
    is_on_topic: bool | None = None
    row: bytes | None = None
    shared_extra: Extra | None = None
    embeds: Sequence[tuple[Url, Extra]] = ()
    """Assets and sitemaps, which get no link score and are no part of the link graph."""
    is_redirect: bool = False
    is_sitemap: bool = False
    cookies: Sequence[Cookie] = ()
    junk: str | None = None
    trap_signature: bytes | None = None
    pattern: str | None = None
    sample: PageSample | None = None
    wording: Wording | None = None
    drops: dict[str, int] = {}
    seen_ago: float | None = None
    """Seconds since the server saw the request, if one was sent."""
    fetch_status: FetchStatus | None = None
    host_answer: HostAnswer | None = None
    payload: bytes | None = None
    groups: list[str] | None = None
    is_offsite: bool | None = None
    """With `groups`: whether the host is outside the job's scope."""
    wait: Wait | None = None
    handover: Handover | None = None
    robots: RobotsReport | None = None
    seen: Seen | None = None
    page_state: bytes | None = None
    """What a revisit that has failed leaves for the next."""
    is_unchanged: bool = False
    is_second_visit: bool = False
    """Made for a cookie's sake, under a key of its own."""
    location: int | None = None
    """Where its page is stored: see state/ledger.py. None is the job's first location."""


class RequestSent(Struct, frozen=True):
    """The server has a lease's request, so the next need not wait for its outcome."""

    key: bytes
    token: str
    seen_ago: float | None
    """None if a cache has answered."""
    is_answered: bool = False
    fetch_status: FetchStatus | None = None
    """Given, with the `cookies`, once the host is to go on as if the lease had ended."""
    cookies: Sequence[Cookie] = ()
    is_buffered: bool = False
    """Whether its page has been through the spider, and so has not killed the worker."""


class PartitionStatus(Struct, frozen=True):
    """How one partition stood when a script ended."""

    waiting: int
    held: int
    leased: int
    done: int
    failed: int
    skipped: int
    signposts: int
    judged: int
    on_topic: int
    appraised: int
    new_content: int
    fertile_hosts: int
    dry_hosts: int
    seeds: int
    budget_used: int
    """URLs that have taken their share of `max_pages`."""
    budget_pending: int
    """Those of them that have not ended yet."""
    budget_granted: int
    """Running totals: what the job's ledger has given it, and what it has given back."""
    budget_released: int
    changes: int
    """Grows whenever a URL moves or an outbox message does."""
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
    scheduled: int
    """Fetched URLs that are scheduled for revisits, and that are not."""
    unscheduled: int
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
    back_offs: dict[str, float] | None = None
    """The hosts that the script saw refuse a request, each with the seconds that it rests."""
    notices: tuple[PaceNotice, ...] = ()
    duplicates: int = 0
    """The requests that the script has found to be known, and the payloads of those to return."""
    dropped: tuple[str, ...] = ()
    max_pages: int | None = None
    max_time: float | None = None

    @property
    def has_work(self) -> bool:
        return self.best is not None or self.wake_in is not None

    @property
    def budget_left(self) -> int:
        return self.budget_granted - self.budget_released - self.budget_used

    @property
    def ready_lanes(self) -> list[tuple[str, float, float]]:
        """Those of `lanes` that have a ready host, also where there is only the one for anyone."""
        if self.best is None:
            return []
        return self.lanes or [(ANYONE, self.best, 0.0)]

    def has_work_in(self, lanes: Collection[str]) -> bool:
        return any(lane in lanes for lane, _, _ in self.ready_lanes)


class Ending(StrEnum):
    """Why a job is over."""

    COMPLETE = "complete"
    MAX_PAGES = "max_pages"
    MAX_HOST_PAGES = "max_host_pages"
    MAX_DEPTH = "max_depth"
    MAX_TIME = "max_time"
    MIN_SCORE = "min_score"
    UNTIL_DRY = "until_dry"
