"""A worker's browser: started when a page needs it, and again when it has been lost."""

import asyncio
import contextlib
import contextvars
import os
from collections.abc import AsyncIterator

from crawler.deepweb.rendering.chromium import Chromium
from crawler.deepweb.rendering.options import Options
from crawler.errors import CrawlError
from crawler.worker.context import JobContext


class Browser:
    def __init__(self, context: JobContext, options: Options) -> None:
        self._context, self._options = context, options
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
            await asyncio.wait([self._starting])
        if self._chromium:
            await self._chromium.close()

    async def _running(self) -> Chromium:
        if not self._starting or (self._starting.done() and self._starting.result().loss):
            # In an empty context, or all of its callbacks would belong to this page's visit.
            self._starting = asyncio.create_task(self._start(), context=contextvars.Context())
        return await asyncio.shield(self._starting)

    async def _start(self) -> Chromium:
        if self._chromium:
            await self._chromium.close()
        self._chromium = Chromium(self._context.crawler, self._options, self._sandbox)
        try:
            await self._chromium.start()
        except Exception as error:
            if self._sandbox and "sandboxing failed" in str(error).lower():
                self._context.note("Chromium's sandbox does not work here, so it runs without.")
                self._sandbox = False
                return await self._start()
            cause = str(error).partition("\n")[0] or "it does not answer"
            raise CrawlError(
                f"Cannot start {self._options.browser}: {cause}. Install Chromium, or name "
                "another with -s RENDER_BROWSER=PATH."
            ) from None
        return self._chromium
