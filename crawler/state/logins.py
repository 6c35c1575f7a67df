"""The login that a job's workers share."""

from collections.abc import Callable
from enum import IntEnum

import msgspec

from crawler.frontier.frontier import Frontier
from crawler.frontier.scripts import SwapScript
from crawler.web.cookies import Cookie


class Look(IntEnum):
    """How much a page is like one for a member."""

    CLOSED = 0
    GUEST = 1
    """It has a link to log in."""
    PLAIN = 2
    MEMBER = 3
    """It has a link to log out."""


class Session(msgspec.Struct):
    """Stored as JSON, under these names."""

    generation: int = 0
    """How often the job has logged in."""
    cookies: list[Cookie] = []
    source: str = ""
    """A digest of the file that the cookies came from."""
    login_lock: str | None = msgspec.field(default=None, name="keeper")
    """The login lock: the worker that is logging in just now."""
    entrances: list[str] = []
    """URLs that have been found to stand for the login page."""
    has_opened: bool = False
    """Whether any page of the crawl has."""
    samples: dict[str, Look] = {}
    """Some pages that have opened, of which one may become the session check URL."""
    usual: Look = Look.CLOSED
    """The best that any page has had."""
    check_url: tuple[str, Look] | None = msgspec.field(default=None, name="witness")
    """The session check URL, which tells whether the session holds; and how a stranger sees it."""
    futile: dict[int, float] = {}
    """By HTTP status: when such an answer was last looked into, and nothing could be told."""
    outages: int = 0
    """How often in a row the login's own requests have failed; and when to try again."""
    retry_at: float = 0
    rejection: tuple[str, float] | None = None
    """A tag of the password that was refused last, and when."""


class SharedSession:
    """The job's Session in Redis. Of two workers that change it at once, neither is lost."""

    def __init__(self, frontier: Frontier) -> None:
        self._frontier, self._partition = frontier, frontier.partitions[0]

    async def read(self) -> Session:
        return _decoded(await self._partition.command("GET", "job:session"))

    async def change(self, change: Callable[[Session], object]) -> Session:
        """`change` alters the session in place, and may be called several times."""
        keys, run = [self._frontier.keys.shared("session")], self._frontier.connection.run
        while True:
            stored = await self._partition.command("GET", "job:session") or b""
            change(session := _decoded(stored))
            record = msgspec.json.encode(session)
            if record == stored or await run(SwapScript(stored, record), keys):
                return session

    async def is_present(self, worker: str | None) -> bool:
        return bool(worker and await self._partition.command("ZSCORE", "job:workers", worker))


def _decoded(stored: bytes | None) -> Session:
    return msgspec.json.decode(stored, type=Session) if stored else Session()
