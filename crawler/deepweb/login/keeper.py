"""Keeps a job logged in. One worker at a time does this, while the others hand their URLs back."""

import asyncio
import contextlib
import hashlib
import time
from collections import deque
from collections.abc import AsyncIterator

from scrapy.http import Response

from crawler.deepweb.login.client import Client, Refused
from crawler.deepweb.login.pages import asks_for_login
from crawler.errors import CrawlError
from crawler.frontier.logins import Session, SharedSession
from crawler.scheduling.failures import cause_of
from crawler.scheduling.link_spider import JobContext
from crawler.scheduling.visit import Visit
from crawler.web.accounts import Account, read_cookie_file

# Workers that start this soon after a refusal do not try the same password again.
REJECTION_SECONDS = 60
MOST_FUTILE_LOGINS = 3


class Busy(Exception):
    """Another is logging in, or has since the request was sent."""


class Keeper:
    def __init__(self, context: JobContext, account: Account) -> None:
        self.shared = SharedSession(context.frontier)
        self._context, self._account = context, account
        self._worker = context.frontier.worker
        self._is_busy = False
        self._first_opened: list[str] = []
        self._last_opened: deque[str] = deque(maxlen=2)

    def note_opened(self, href: str) -> None:
        (self._last_opened if self._first_opened else self._first_opened).append(href)

    async def take_up_file(self) -> bool:
        """Returns whether its cookies are new to the job."""
        assert self._account.cookie_file
        areas = self._context.bounds.scope
        cookies = read_cookie_file(self._account.cookie_file)
        # A browser's file may hold the cookies of every site that it has seen.
        cookies = [cookie for cookie in cookies if areas.touches(cookie.host)]
        if not cookies:
            raise CrawlError(f"{self._account.cookie_file} has no cookie for the job's hosts.")
        source = hashlib.sha256(repr(cookies).encode()).hexdigest()[:16]
        before = await self.shared.read()

        def adopt(session: Session) -> None:
            if session.source != source:
                session.cookies, session.source = cookies, source
                session.generation += 1

        return (await self.shared.change(adopt)).generation != before.generation

    async def session_for(self, visit: Visit) -> Session:
        """Raises Busy."""
        session = await self.shared.read()
        if session.generation or self._account.method != "form":
            return await self._unless_busy(session)
        async with self._turn(0) as session:
            await self._log_in(Client(self._context, self._account, visit), session)
        return session

    async def recover(self, visit: Visit, generation: int) -> Response | None:
        """The page after a new login; None if the login does not open it. Raises Busy."""
        client = Client(self._context, self._account, visit)
        async with self._turn(generation) as session:
            if self._account.method == "cookies":
                await self._check_cookies(client, session, visit)
                return None
            if session.witness and await self._holds(client, session):
                return None
            await self._log_in(client, session)
            response = await client.get(visit.lease.href, session)
            if not asks_for_login(self._account, response):
                session.witness = visit.lease.href if response.status < 300 else session.witness
                return response
            is_hopeless = self._account.method == "basic" or not self._first_opened
            if is_hopeless or not await self._holds(client, session):
                session.futile += 1
                if is_hopeless or session.futile >= MOST_FUTILE_LOGINS:
                    session.generation, session.futile = 0, 0
                    raise Refused
            return None

    async def _check_cookies(self, client: Client, session: Session, visit: Visit) -> None:
        if not await self._holds(client, session):
            raise CrawlError(
                f"{visit.lease.href} asks for a login, so the cookies in "
                f"{self._account.cookie_file} seem to have expired. Export them again, and run "
                "the same command to resume."
            )

    async def _holds(self, client: Client, session: Session) -> bool:
        """Whether some page can be shown to open with the session, and not without it."""
        known, session.witness = session.witness, None
        for href in [known] if known else [*self._last_opened, *self._first_opened]:
            if (response := await client.get(href, session)).status >= 300 or asks_for_login(
                self._account, response
            ):
                return False
            if known or asks_for_login(self._account, await client.get(href, Session())):
                session.witness = href
                return True
        return False

    async def _log_in(self, client: Client, session: Session) -> None:
        if self._was_just_refused(session):
            raise Refused
        if self._account.method == "form":
            try:
                session.cookies = await client.log_in()
            except Refused:
                raise
            except Exception as error:
                cause = error if isinstance(error, CrawlError) else cause_of(error).reason
                raise CrawlError(f"Cannot log in at {self._place}: {cause}.") from None
        session.generation += 1

    async def _unless_busy(self, session: Session) -> Session:
        is_anothers = session.keeper != self._worker and await self.shared.is_present(
            session.keeper
        )
        if self._is_busy or is_anothers:
            raise Busy
        return session

    @contextlib.asynccontextmanager
    async def _turn(self, generation: int) -> AsyncIterator[Session]:
        """What is done to the session is shared when the turn ends, in whichever way."""
        seen = await self._unless_busy(await self.shared.read())

        def take(session: Session) -> None:
            if (session.generation, session.keeper) == (generation, seen.keeper):
                session.keeper = self._worker

        def put_back(stored: Session) -> None:
            for name in Session.__struct_fields__ if stored.keeper == self._worker else ():
                setattr(stored, name, None if name == "keeper" else getattr(session, name))

        self._is_busy = True
        try:
            session = await self.shared.change(take)
            if (session.generation, session.keeper) != (generation, self._worker):
                raise Busy
            try:
                yield session
            except Refused:
                if not self._was_just_refused(session):
                    session.rejection = self._tag(), time.time()
                raise CrawlError(
                    f"The login at {self._place} was refused. Check the user name and password, "
                    f"and run the same command to resume. The same ones are not tried again "
                    f"for {REJECTION_SECONDS} s."
                ) from None
            finally:
                await asyncio.shield(self.shared.change(put_back))
        finally:
            self._is_busy = False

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
