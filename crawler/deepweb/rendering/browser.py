"""A worker's browser: started when a page needs it, and again when it has been lost."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Callable

from crawler.deepweb.rendering.chromium import Chromium
from crawler.deepweb.rendering.options import Options
from crawler.errors import CrawlError

_LAST_START_SECONDS = 3


class Browser:
    """Lends places in a running Chromium. `note` tells the user something."""

    def __init__(self, options: Options, user_agent: str, note: Callable[[str], None]) -> None:
        self._options, self._user_agent, self._note = options, user_agent, note
        self._places, self._door = asyncio.Semaphore(options.pages), asyncio.Lock()
        self._chromium: Chromium | None = None
        self._starting: asyncio.Task[Chromium] | None = None
        self._sandbox = os.geteuid() != 0  # Chromium has none for root.

    @contextlib.asynccontextmanager
    async def place(self, alone: bool) -> AsyncIterator[Chromium]:
        """Room for one page. `alone`, no other page can be to blame for a crash."""
        async with contextlib.AsyncExitStack() as places:
            async with self._door:
                for _ in range(self._options.pages if alone else 1):
                    await places.enter_async_context(self._places)
                chromium = await self._running()
            yield chromium

    async def close(self) -> None:
        if self._starting:
            # A start that has ended is the cleaner to undo, but one that hangs is cut short.
            with contextlib.suppress(CrawlError, TimeoutError):
                await asyncio.wait_for(self._starting, _LAST_START_SECONDS)
        if self._chromium:
            await self._chromium.close()

    async def _running(self) -> Chromium:
        if not self._starting or (self._starting.done() and self._starting.result().loss):
            self._starting = asyncio.create_task(self._start())
        return await asyncio.shield(self._starting)

    async def _start(self, may_repeat: bool = True) -> Chromium:
        if self._chromium:
            await self._chromium.close()
        self._chromium = Chromium(self._options, self._user_agent, self._sandbox)
        try:
            await self._chromium.start()
        except Exception as error:
            if self._sandbox and "sandboxing failed" in str(error).lower():
                self._note("Chromium's sandbox does not work here, so it runs without.")
                self._sandbox = False
                return await self._start()
            if may_repeat and not isinstance(error, TimeoutError):
                # A SIGTERM that reaches the driver closes a browser that is still starting.
                return await self._start(may_repeat=False)
            cause = str(error).partition("\n")[0] or "it does not answer"
            raise CrawlError(
                f"Cannot start {self._options.browser}: {cause}. Install Chromium, or name "
                "another with -s RENDER_BROWSER=PATH."
            ) from None
        return self._chromium
