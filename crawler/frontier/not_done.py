"""The ways in which a lease can end without its URL being done. Any step may raise one."""

from crawler.frontier.messages import Extra, FetchStatus, Handover, Result, RobotsReport
from crawler.web.urls import Url


class NotDone(Exception):
    result: Result
    reason: str | None = None
    fetch_status: FetchStatus | None = None
    """What the host is to be treated by, if not the answer to the page's own request."""
    page_state: bytes | None = None
    payload: bytes | None = None
    robots: RobotsReport | None = None
    handover: Handover | None = None
    detour: tuple[Url, Extra] | None = None
    """What to fetch before the next try, for its cookie."""


class Failed(NotDone):
    """For good. A revisit may leave a `page_state` for the next."""

    result = Result.FAILED

    def __init__(self, reason: str, page_state: bytes | None = None) -> None:
        super().__init__(reason)
        self.reason, self.page_state = reason, page_state


class Skipped(NotDone):
    """By a rule, which is the reason."""

    result = Result.SKIPPED

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Retry(NotDone):
    """Later, at the cost of one try; as the request in `payload`, if there is one."""

    result = Result.RETRY

    def __init__(
        self,
        fetch_status: FetchStatus | None = None,
        payload: bytes | None = None,
        detour: tuple[Url, Extra] | None = None,
        page_state: bytes | None = None,
    ) -> None:
        super().__init__()
        self.page_state = page_state
        self.fetch_status, self.payload, self.detour = fetch_status, payload, detour


class Released(NotDone):
    """The URL is not to blame, and goes back as it was."""

    result = Result.RELEASED

    def __init__(
        self, fetch_status: FetchStatus | None = None, robots: RobotsReport | None = None
    ) -> None:
        super().__init__()
        self.fetch_status, self.robots = fetch_status, robots
