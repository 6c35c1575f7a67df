"""All that happens to one lease in a worker, from its claim to its commit."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from scrapy import Request
from scrapy.http import Headers

from crawler.frontier.messages import Extra, Lease, Outcome, Result
from crawler.pages.page import Page
from crawler.store.page_log import Change
from crawler.store.warc import Capture, WarcLocation
from crawler.web.urls import Url

# How long after it has left a request is taken to have arrived, if no answer shows it sooner.
TRAVEL_SECONDS = 0.1

_current: ContextVar["Visit | None"] = ContextVar("visit", default=None)


@dataclass(eq=False, slots=True)
class Visit:
    lease: Lease
    start_by: float
    """Later than this, the worker may have stood still while its turn went to another."""
    request: Request | None = None
    """The request that is on its way through Scrapy."""
    outcome: Outcome = field(init=False)
    is_over: bool = False

    # The download.
    is_started: bool = False
    is_answered: bool = False
    """And so no longer counts as a request under way."""
    on_sent: Callable[["Visit"], None] | None = None
    seen_at: float | None = None
    sent_headers: Headers | None = None
    sent_proxy: str | None = None
    set_cookies: list[str] = field(default_factory=list)
    fetched_at: str | None = None
    content_type: str = ""
    capture: Capture | None = None
    record: WarcLocation | None = None

    # What the spider made of it.
    rendering: bytes | None = None
    """The page as a browser showed it; or else why it could not."""
    unrendered: str | None = None
    wants_anchors: bool = False
    page: Page | None = None
    dropped: dict[str, list[Url]] = field(default_factory=dict)
    """Links that are not followed, by rule."""
    is_off_topic: bool = False
    """Below a threshold that the user has set."""
    change: Change | None = None
    duplicate_of: str | None = None
    reading: asyncio.Task[Any] | None = None
    """Cancelled if the URL is handed back."""
    requests: dict[bytes, tuple[Url, Extra]] = field(default_factory=dict)
    anchors: dict[bytes, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.outcome = Outcome(self.lease.key, self.lease.token, Result.DONE)

    @property
    def result(self) -> Result:
        return self.outcome.result

    def end_as(self, result: Result, reason: str | None = None) -> None:
        """The first reason stands, but handing the URL back overrides all."""
        if self.result is Result.DONE or result is Result.RELEASED:
            self.outcome.result, self.outcome.reason = result, reason

    def drop(self, rule: str, urls: Sequence[Url]) -> None:
        if urls:
            self.dropped.setdefault(rule, []).extend(urls)
            self.outcome.drops[rule] = self.outcome.drops.get(rule, 0) + len(urls)

    def note_sent(self) -> None:
        self.seen_at = time.monotonic() + TRAVEL_SECONDS
        if self.on_sent:
            self.on_sent(self)

    def note_download_over(self) -> None:
        self.seen_at = min(self.seen_at or float("inf"), time.monotonic())

    @property
    def seen_ago(self) -> float | None:
        """Seconds since the server saw the request; None if none was sent."""
        if not self.is_started:
            return None
        return time.monotonic() - self.seen_at if self.seen_at else -TRAVEL_SECONDS


def enter(visit: Visit | None) -> None:
    """Tasks started from here on belong to `visit`."""
    _current.set(visit)


def current_visit() -> Visit | None:
    """The visit whose download, callback or pipeline is running."""
    visit = _current.get()
    return visit if visit and not visit.is_over else None


def visit_of(request: Request) -> Visit | None:
    """None for a download that bypasses the scheduler, such as a media pipeline's."""
    visit = current_visit()
    return visit if visit and visit.request is request else None
