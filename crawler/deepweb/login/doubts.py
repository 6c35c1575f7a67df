"""Settles whether an answer is the page's own, or comes of a session that has ended."""

import asyncio
import contextlib
import time
from typing import NamedTuple

from scrapy import Request

from crawler.deepweb.login.client import Client, Refused, Unreachable
from crawler.deepweb.login.lock import Busy, LoginLock
from crawler.deepweb.login.session_check import Health, SessionCheck, is_worth_keeping, keep_sample
from crawler.deepweb.login.signs import Answer, hints_at_login, is_entrance, logs_out
from crawler.errors import CrawlError
from crawler.fetch.slot import HostSlot
from crawler.recrawl.page_state import PageState
from crawler.state.logins import Look, Session
from crawler.web.accounts import Account
from crawler.web.urls import Url
from crawler.worker.context import JobContext

# Between logins that are made on the off chance, when no page can tell if the session holds.
FUTILE_SECONDS = 300
MOST_FOLDERS, MOST_ENTRANCES, MOST_SAMPLE_BYTES = 10_000, 10, 2_000_000


class Closed(Exception):
    """The login does not open this URL."""


class Case(NamedTuple):
    """What was asked for: a lease's own URL, or data for its page in the browser."""

    slot: HostSlot
    url: Url
    script: Request | None = None
    """Its request for that data, without the login."""


class Doubts:
    def __init__(self, context: JobContext, account: Account, lock: LoginLock) -> None:
        self._context, self._account, self._lock = context, account, lock
        self._session_check = SessionCheck(can_log_in=account.method != "cookies")
        self._checking = asyncio.Lock()
        self._alive_at = 0.0
        self._for_strangers: dict[str, tuple[int, str, Look]] = {}

    async def settle(self, case: Case, session: Session, answer: Answer) -> Answer:
        """The answer that stands. Raises Busy, Closed and Unreachable."""
        is_seed_to_login = is_entrance(self._account, session.entrances, case.url)
        if not is_seed_to_login and self._needs_check(case, session, answer):
            answered_at = time.monotonic()
            async with self._checking:
                # A session does not come back to life, so a later proof covers this answer too.
                if self._alive_at < answered_at or _may_lead_to_login(answer):
                    answer = await self._in_turn(case, session.generation, answer)
                elif (await self._lock.shared.read()).generation != session.generation:
                    raise Busy
                elif answer.asks_for_login:
                    raise Closed
        if answer.look and len(answer.response.body) < MOST_SAMPLE_BYTES:
            await self._note_opened(session, case, answer.look)
        return answer

    def _needs_check(self, case: Case, session: Session, answer: Answer) -> bool:
        if answer.asks_for_login:
            return True
        if not answer.is_doubtful(session.usual):
            return False
        if _would_be_gone(case.slot, answer) or _may_lead_to_login(answer):
            return True
        if not session.check_url:
            return not _was_futile(session, answer)
        if answer.offers_logout:
            return False
        if not (strangers := self._for_strangers.get(_folder_of(case.url))):
            return True
        # Some pages are plain for everyone, on a site that is not so with strangers.
        is_just_plain = answer.look is Look.PLAIN and session.check_url[1] is not Look.PLAIN
        return strangers == answer.outline and not is_just_plain

    async def _in_turn(self, case: Case, generation: int, answer: Answer) -> Answer:
        slot = case.slot
        client = Client(self._context, self._account, slot)
        async with self._lock.turn(generation) as session:
            # Another lease's request may have just left, and the next may leave at the turn's end.
            if slot.lease.delay:
                slot.note_sent()
            try:
                return await self._check(client, session, case, answer)
            finally:
                await slot.keep_pace()

    async def _check(self, client: Client, session: Session, case: Case, old: Answer) -> Answer:
        began, answer, method = time.monotonic(), old, self._account.method
        health = Health.ENDED
        if session.generation:
            health = await self._session_check.health(client, session)
        if method == "cookies":
            if health is not Health.ALIVE and self._lock.renew_from_file(session):
                raise Busy
        elif health is Health.ENDED or (
            health is Health.UNKNOWN
            and self._lock.logged_in_for is not case.slot
            and not _was_futile(session, old)
        ):
            await self._lock.log_in(client, session, case.slot)
            try:
                answer = await client.ask(case.url.href, session, case.script)
            except Unreachable:
                raise Busy from None
            if answer.outline != old.outline and not answer.asks_for_login:
                return answer
            if method == "basic":
                session.generation = 0
                raise Refused
            health = await self._session_check.health(client, session, is_new=True)

        is_closed = health is Health.ENDED or await self._is_closed(client, session, answer)
        if health is Health.ALIVE:
            self._alive_at = began if answer is old else 0
            if not is_closed:
                await self._learn_folder(client, session, case)
        elif health is Health.ENDED or (is_closed and not session.has_opened):
            raise self._failure(session, case.url)
        elif not _was_futile(session, old):
            session.futile[old.status] = time.time()
        if is_closed:
            raise Closed
        return answer

    async def _is_closed(self, client: Client, session: Session, answer: Answer) -> bool:
        """Words in a redirect's target only give cause to look at it."""
        if not (target := answer.target) or not _may_lead_to_login(answer):
            return answer.asks_for_login
        if self._context.scope.rules.rule_against(target) or logs_out(self._account, target):
            return True
        try:
            there = await client.ask(target.href, session)
        except Unreachable:
            return False
        if there.asks_for_login and not there.target and len(session.entrances) < MOST_ENTRANCES:
            session.entrances.append(target.href)
        return there.asks_for_login

    async def _learn_folder(self, client: Client, session: Session, case: Case) -> None:
        if (folder := _folder_of(case.url)) not in self._for_strangers:
            if len(self._for_strangers) >= MOST_FOLDERS:
                self._for_strangers.clear()
            with contextlib.suppress(Unreachable):
                stranger = Session(entrances=session.entrances)
                answer = await client.probe(case.url.href, stranger, case.script)
                self._for_strangers[folder] = answer.outline

    async def _note_opened(self, seen: Session, case: Case, look: Look) -> None:
        def note(session: Session) -> None:
            session.has_opened = True
            keep_sample(session, case.url.href, look)

        self._session_check.note(seen, case.url.href, look, case.script)
        if not case.script and (not seen.has_opened or is_worth_keeping(seen, look)):
            await self._lock.shared.change(note)

    def _failure(self, session: Session, url: Url) -> Exception:
        if self._account.method != "cookies":
            session.generation = 0
            return Refused()
        return CrawlError(
            f"{url.href} does not open, and the cookies in {self._account.cookie_file} "
            "seem to have expired. Export them again, and run the same command to resume."
        )


def _may_lead_to_login(answer: Answer) -> bool:
    return bool(answer.target and not answer.asks_for_login and hints_at_login(answer.target))


def _would_be_gone(slot: HostSlot, answer: Answer) -> bool:
    is_barred = answer.status >= 300 or b"noindex" in answer.response.body
    return is_barred and PageState.unpack(slot.lease.page_state).is_item


def _was_futile(session: Session, answer: Answer) -> bool:
    return time.time() - session.futile.get(answer.status, 0) < FUTILE_SECONDS


def _folder_of(url: Url) -> str:
    return url.href.partition("?")[0].rstrip("/").rpartition("/")[0]
