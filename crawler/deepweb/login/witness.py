"""Tells whether a session holds, by a page that looks otherwise to a stranger."""

from collections import deque
from enum import Enum, auto

from crawler.deepweb.login.client import Client, Unreachable
from crawler.frontier.logins import Look, Session

MOST_SAMPLES = 3
# After so many, a page that keeps failing is no longer waited for.
_OUTAGES_TO_WAIT = 3


class Health(Enum):
    ALIVE = auto()
    ENDED = auto()
    UNKNOWN = auto()


class Witnesses:
    def __init__(self, can_log_in: bool) -> None:
        self._can_log_in = can_log_in
        self.recent: deque[tuple[str, Look]] = deque(maxlen=2)

    async def health(self, client: Client, session: Session, is_new: bool = False) -> Health:
        """A page that is poorer in a session that `is_new` has changed. Raises Unreachable."""
        pages = {**session.samples, **dict(self.recent)}
        hrefs = sorted(pages, key=lambda href: -pages[href])
        if witness := session.witness:
            hrefs = [witness[0], *(href for href in hrefs if href != witness[0])]
        health, outage = Health.UNKNOWN, None
        for href in hrefs:
            try:
                found = await self._ask(client, session, href, pages.get(href, Look.CLOSED))
            except Unreachable as error:
                outage = error
                continue
            if found is Health.UNKNOWN or (found is Health.ENDED and is_new):
                self._forget(session, href)
            # Where a login cannot settle it, another page must: this one may have been removed.
            elif (health := found) is Health.ALIVE or self._can_log_in:
                return health
        if outage and session.outages < _OUTAGES_TO_WAIT:
            raise outage
        return health

    async def _ask(self, client: Client, session: Session, href: str, before: Look) -> Health:
        look = (await client.probe(href, session)).look
        if session.witness and session.witness[0] == href:
            return Health.ALIVE if look > session.witness[1] else Health.ENDED
        if look > Look.CLOSED:
            strangers = await client.probe(href, Session(entrances=session.entrances))
            if look > strangers.look:
                session.witness = href, strangers.look
                return Health.ALIVE
        return Health.ENDED if look < before else Health.UNKNOWN

    def _forget(self, session: Session, href: str) -> None:
        session.samples.pop(href, None)
        self.recent = deque((page for page in self.recent if page[0] != href), self.recent.maxlen)
        if session.witness and session.witness[0] == href:
            session.witness = None


def is_worth_keeping(session: Session, look: Look) -> bool:
    return len(session.samples) < MOST_SAMPLES or look > min(session.samples.values())


def keep_sample(session: Session, href: str, look: Look) -> None:
    best = sorted((session.samples | {href: look}).items(), key=lambda page: -page[1])
    session.samples, session.usual = dict(best[:MOST_SAMPLES]), max(session.usual, look)
