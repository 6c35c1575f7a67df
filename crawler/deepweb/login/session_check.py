"""Tells whether a session holds, by a page that looks otherwise to a stranger."""

from enum import Enum, auto

from scrapy import Request

from crawler.deepweb.login.client import Client, Unreachable
from crawler.state.logins import Look, Session

MOST_SAMPLES, MOST_RECENT = 3, 2
# Ends the name of a check URL that is a script's request, which only its own worker can repeat.
_OF_SCRIPT = "#script"
# After so many, a page that keeps failing is no longer waited for.
_OUTAGES_TO_WAIT = 3


class Health(Enum):
    ALIVE = auto()
    ENDED = auto()
    UNKNOWN = auto()


class SessionCheck:
    def __init__(self, can_log_in: bool) -> None:
        self._can_log_in = can_log_in
        self._recent: dict[str, Look] = {}
        self._scripts: dict[str, Request] = {}

    def note(self, session: Session, href: str, look: Look, script: Request | None) -> None:
        """That it has just opened. Where all pages are one shell, only their data can tell."""
        name = href + _OF_SCRIPT * bool(script)
        self._recent.pop(name, None)
        self._recent[name] = look
        alike = [each for each in self._recent if each.endswith(_OF_SCRIPT) == bool(script)]
        for old in alike[:-MOST_RECENT]:
            del self._recent[old]
        if script:
            wanted = {*self._recent, session.check_url and session.check_url[0]}
            self._scripts = {k: v for k, v in self._scripts.items() if k in wanted} | {name: script}

    async def health(self, client: Client, session: Session, is_new: bool = False) -> Health:
        """A page that is poorer in a session that `is_new` has changed. Raises Unreachable."""
        pages = {**session.samples, **self._recent}
        hrefs = sorted(pages, key=lambda href: -pages[href])
        if check_url := session.check_url:
            hrefs = [check_url[0], *(href for href in hrefs if href != check_url[0])]
        health, outage = Health.UNKNOWN, None
        for href in hrefs:
            if href.endswith(_OF_SCRIPT) and href not in self._scripts:
                continue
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
        script = self._scripts.get(href)
        look = (await client.probe(href, session, script)).look
        if session.check_url and session.check_url[0] == href:
            return Health.ALIVE if look > session.check_url[1] else Health.ENDED
        if look > Look.CLOSED:
            strangers = await client.probe(href, Session(entrances=session.entrances), script)
            if look > strangers.look:
                session.check_url = href, strangers.look
                return Health.ALIVE
        return Health.ENDED if look < before else Health.UNKNOWN

    def _forget(self, session: Session, href: str) -> None:
        session.samples.pop(href, None)
        self._recent.pop(href, None)
        if session.check_url and session.check_url[0] == href:
            session.check_url = None


def is_worth_keeping(session: Session, look: Look) -> bool:
    return len(session.samples) < MOST_SAMPLES or look > min(session.samples.values())


def keep_sample(session: Session, href: str, look: Look) -> None:
    best = sorted((session.samples | {href: look}).items(), key=lambda page: -page[1])
    session.samples, session.usual = dict(best[:MOST_SAMPLES]), max(session.usual, look)
