"""Keeps a job logged in. One worker at a time does this, while the others release their URLs."""

import asyncio
import contextlib
import hashlib
import time
from collections.abc import AsyncIterator

from crawler.deepweb.login.client import Client, Refused, Unreachable
from crawler.deepweb.login.session_check import keep_sample
from crawler.errors import CrawlError
from crawler.fetch.slot import HostSlot
from crawler.state.logins import Session, SharedSession
from crawler.web.accounts import Account, read_cookie_file
from crawler.web.cookies import Cookie
from crawler.worker.context import JobContext

# Workers that start this soon after a refusal do not try the same password again.
REJECTION_SECONDS = 60
MOST_OUTAGES, LONGEST_WAIT = 7, 60


class Busy(Exception):
    """Another is logging in, or has since the request was sent."""


class LoginLock:
    def __init__(self, context: JobContext, account: Account) -> None:
        self.shared = SharedSession(context.frontier)
        self._context, self._account = context, account
        self._worker = context.frontier.worker
        self._is_busy = False
        self.logged_in_for: HostSlot | None = None

    async def take_up_file(self) -> None:
        cookies = self._read_file()
        await self.shared.change(lambda session: _adopt(session, cookies))

    def renew_from_file(self, session: Session) -> bool:
        """Returns whether its cookies are new to the job."""
        return _adopt(session, self._read_file())

    def _read_file(self) -> list[Cookie]:
        assert self._account.cookie_file
        areas = self._context.scope.rules
        cookies = read_cookie_file(self._account.cookie_file)
        # A browser's file may hold the cookies of every site that it has seen.
        cookies = [cookie for cookie in cookies if areas.touches(cookie.host)]
        if not cookies:
            raise CrawlError(f"{self._account.cookie_file} has no cookie for the job's hosts.")
        return cookies

    async def session_for(self, slot: HostSlot) -> Session:
        """Raises Busy and Unreachable."""
        session = await self.shared.read()
        if session.generation or self._account.method != "form":
            return await self._unless_busy(session)
        async with self.turn(0) as session:
            await self.log_in(Client(self._context, self._account, slot), session, slot)
        return session

    async def log_in(self, client: Client, session: Session, slot: HostSlot) -> None:
        """Within a turn."""
        if self._was_just_refused(session):
            raise Refused
        if self._account.method == "form":
            try:
                new, landing = await client.log_in()
            except CrawlError as error:
                raise CrawlError(f"Cannot log in at {self._place}: {error}.") from None
            session.cookies = new.cookies
            session.entrances = session.entrances or new.entrances
            if landing.look and landing.was_got:
                keep_sample(session, landing.response.url, landing.look)
        if self._account.method == "basic":  # Until now no request has had the password.
            self._context.robots.note_login()
        session.generation += 1
        self.logged_in_for = slot

    async def _unless_busy(self, session: Session) -> Session:
        is_anothers = session.login_lock != self._worker and await self.shared.is_present(
            session.login_lock
        )
        if self._is_busy or is_anothers or time.time() < session.retry_at:
            raise Busy
        return session

    @contextlib.asynccontextmanager
    async def turn(self, generation: int) -> AsyncIterator[Session]:
        """What is done to the session is shared when the turn ends, in whichever way."""
        seen = await self._unless_busy(await self.shared.read())

        def take(session: Session) -> None:
            if (session.generation, session.login_lock) == (generation, seen.login_lock):
                session.login_lock = self._worker

        def put_back(stored: Session) -> None:
            for name in Session.__struct_fields__ if stored.login_lock == self._worker else ():
                setattr(stored, name, None if name == "login_lock" else getattr(session, name))

        self._is_busy = True
        try:
            session = await self.shared.change(take)
            if (session.generation, session.login_lock) != (generation, self._worker):
                raise Busy
            outages = session.outages
            try:
                yield session
            except Unreachable as error:
                self._note_outage(session, error)
                raise
            except Refused:
                if not self._was_just_refused(session):
                    session.rejection = self._tag(), time.time()
                raise CrawlError(
                    f"The login at {self._place} was refused. Check the user name and password, "
                    f"and run the same command to resume. The same ones are not tried again "
                    f"for {REJECTION_SECONDS} s."
                ) from None
            finally:
                if session.outages == outages:
                    session.outages = 0
                await asyncio.shield(self.shared.change(put_back))
        finally:
            self._is_busy = False

    def _note_outage(self, session: Session, error: Unreachable) -> None:
        session.outages += 1
        if session.outages >= MOST_OUTAGES:
            session.outages = 0
            raise CrawlError(
                f"Cannot log in at {self._place}: {error}, {MOST_OUTAGES} times in a row. "
                "Run the same command to resume."
            ) from None
        wait = 2 ** (session.outages - 1) if error.wait is None else error.wait
        error.wait = min(wait, LONGEST_WAIT)
        session.retry_at = time.time() + error.wait

    @property
    def _place(self) -> str:
        return self._account.url.href if self._account.url else ""

    def _was_just_refused(self, session: Session) -> bool:
        tag, at = session.rejection or ("", 0)
        return time.time() - at < REJECTION_SECONDS and tag == self._tag()

    def _tag(self) -> str:
        """Sixteen bits: enough to tell that a password has been mended, too few to give it away."""
        account = self._account
        secret = repr((self._context.frontier.job.id, account.username, account.password))
        return hashlib.sha256((secret + repr(account.fields)).encode()).hexdigest()[:4]


def _adopt(session: Session, cookies: list[Cookie]) -> bool:
    source = hashlib.sha256(repr(cookies).encode()).hexdigest()[:16]
    if is_new := session.source != source:
        session.cookies, session.source = cookies, source
        session.generation += 1
    return is_new
