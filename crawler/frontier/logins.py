"""The login that a job's workers share."""

from collections.abc import Callable

import msgspec

from crawler.frontier.frontier import Frontier
from crawler.web.cookies import Cookie


class Session(msgspec.Struct):
    generation: int = 0
    """How often the job has logged in."""
    cookies: list[Cookie] = []
    source: str = ""
    """A digest of the file that the cookies came from."""
    keeper: str | None = None
    """The worker that is logging in just now."""
    witness: str | None = None
    """A page that opens only with the login, and so can tell whether that still holds."""
    futile: int = 0
    """Logins that have opened nothing, while there was no witness."""
    rejection: tuple[str, float] | None = None
    """A tag of the password that was refused last, and when."""


class SharedSession:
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
            if record == stored or await run("swap", keys, expected=stored, record=record):
                return session

    async def is_present(self, worker: str | None) -> bool:
        return bool(worker and await self._partition.command("ZSCORE", "job:workers", worker))


def _decoded(stored: bytes | None) -> Session:
    return msgspec.json.decode(stored, type=Session) if stored else Session()
