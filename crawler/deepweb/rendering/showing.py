"""One page's time in the browser: load it, let it come to rest, scroll, and copy it."""

import asyncio
import time

from playwright.async_api import Page

from crawler.deepweb.rendering import in_page
from crawler.deepweb.rendering.chromium import Chromium
from crawler.deepweb.rendering.options import Options
from crawler.deepweb.rendering.traffic import Traffic
from crawler.pages.document import Document

TICK_SECONDS = 0.05
# A page is at rest after this long with no news; or after that long, whatever it seems to wait for.
QUIET_SECONDS, PATIENCE_SECONDS = 0.25, 3.0
# The share of its time after which a page is copied as it stands.
_LAST_CALL = 0.8
# Waiting for a host's delay is off the clock, up to this many times RENDER_TIMEOUT.
_MOST_TIMEOUTS = 20


class NotRendered(Exception):
    def __init__(self, reason: str, may_be_innocent: bool = False) -> None:
        super().__init__(reason)
        self.may_be_innocent = may_be_innocent


class Showing:
    def __init__(
        self, chromium: Chromium, traffic: Traffic, options: Options, document: Document
    ) -> None:
        self._chromium, self._traffic = chromium, traffic
        self._options, self._document = options, document
        self._spent = 0.0
        self._has_crashed = False
        self._copy: object = None

    async def run(self) -> bytes:
        """Raises NotRendered."""
        work = asyncio.create_task(self._show())
        try:
            await self._supervise(work)
        finally:
            work.cancel()
            await self._traffic.close()
            await asyncio.gather(work, return_exceptions=True)
        if not isinstance(self._copy, str):
            if self._chromium.loss or self._has_crashed or not work.cancelled():
                raise NotRendered(self._chromium.loss or "the page crashed", may_be_innocent=True)
            raise NotRendered("above RENDER_TIMEOUT")
        if len(body := self._copy.encode(errors="replace")) > self._options.max_bytes:
            raise NotRendered("above RENDER_MAX_MB")
        return body

    async def _supervise(self, work: asyncio.Task[None]) -> None:
        """From outside, since a call into a page that loops never returns."""
        began = before = time.monotonic()
        limit = self._options.seconds
        while not (work.done() or self._chromium.loss or self._has_crashed):
            await asyncio.wait([work], timeout=TICK_SECONDS)
            now = time.monotonic()
            if not self._traffic.fetcher.is_held_up or now - began > limit * _MOST_TIMEOUTS:
                self._spent += now - before
            if self._spent > limit and self._copy is None:
                return
            before = now

    @property
    def _has_time(self) -> bool:
        return self._spent < self._options.seconds * _LAST_CALL

    async def _show(self) -> None:
        href = self._document.url.href
        async with self._chromium.page_at(href, self._prepare) as page:
            shape = await self._settle(page, PATIENCE_SECONDS)
            for _ in range(self._options.scrolls):
                if not self._has_time:
                    break
                await page.evaluate(in_page.SCROLL)
                before, shape = shape, await self._settle(page, PATIENCE_SECONDS / 2)
                if shape == before:
                    break
            if not page.url.startswith("http"):
                return
            wishes = {"href": href, "departures": self._traffic.departures}
            self._copy = await page.evaluate(
                in_page.COPY, wishes | {"max": self._options.max_bytes}
            )

    async def _prepare(self, page: Page) -> None:
        page.on("crash", lambda _: setattr(self, "_has_crashed", True))
        await page.add_init_script(in_page.WATCH)
        # On the whole profile, so that it holds for new windows too.
        await page.context.route(
            "**", lambda route: self._traffic.on_request(route, self._document)
        )

    async def _settle(self, page: Page, patience: float) -> str:
        """Returns a value that changes when the page gains or loses content."""
        traffic, shape = self._traffic, ""
        began = changed_at = time.monotonic()
        while self._has_time:
            state = await page.evaluate(in_page.STATE)
            now = time.monotonic()
            if state["shape"] != shape:
                shape, changed_at = state["shape"], now
            if not traffic.is_busy:
                is_quiet = now - max(changed_at, traffic.active_at) >= QUIET_SECONDS
                if is_quiet and state["is_loaded"] and not state["expects_more"]:
                    break
                if now - max(began, traffic.active_at) >= patience:
                    break
            await asyncio.sleep(QUIET_SECONDS / 2)
        return shape
