"""How a worker comes to stop, and how long its pages then get."""

import asyncio
import atexit
import contextlib
import signal
from collections.abc import Callable
from types import FrameType

from scrapy.crawler import Crawler

from crawler.console.terminal import flush_unless_closed
from crawler.engine import Engine

# Scrapy sends no signal when it begins to close, so we look.
LOOK_SECONDS = 0.05


class Shutdown:
    def __init__(self, engine: Engine) -> None:
        self.error: BaseException | None = None
        """The first that has stopped the worker."""
        self.is_by_signal = False
        self._engine = engine
        self._is_asked, self._is_hurried = asyncio.Event(), asyncio.Event()

    @property
    def has_begun(self) -> bool:
        return self._is_asked.is_set() or self._engine.is_closing

    def stop(self, reason: str) -> None:
        if not self.has_begun:
            self._is_asked.set()
            self._engine.close(reason)

    def fail(self, error: BaseException) -> None:
        """Stop at once, and exit non-zero with the first error's message."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        self.error = self.error or error
        self._is_hurried.set()
        self.stop("error")

    async def wait_until_begun(self) -> None:
        while not self.has_begun:
            self._take_second_signal()
            await _wait(self._is_asked, LOOK_SECONDS)

    async def wait_out_grace(self, seconds: float) -> None:
        """An error or a second signal cuts it short."""
        await _wait(self._is_hurried, seconds)

    def _take_second_signal(self) -> None:
        """Scrapy's answer to it would leave the leases held and the feeds unclosed."""
        scrapys = signal.getsignal(signal.SIGINT)
        if not callable(scrapys) or not _is_scrapys(scrapys):
            return
        loop = asyncio.get_running_loop()

        def on_first(number: int, frame: FrameType | None) -> None:
            self.is_by_signal = True
            scrapys(number, frame)
            handle_signals(on_second)

        def on_second(*_: object) -> None:
            handle_signals(signal.SIG_DFL)
            loop.call_soon_threadsafe(self._is_hurried.set)

        handle_signals(on_first)
        if hangup_would_kill():
            signal.signal(signal.SIGHUP, _on_hangup)
            atexit.register(flush_unless_closed)


def hangup_would_kill() -> bool:
    """Not under nohup, nor in a program that handles it by itself."""
    return signal.getsignal(signal.SIGHUP) is signal.SIG_DFL


def _on_hangup(*_: object) -> None:
    """Never a second signal: both the shell and the kernel send it when a terminal is closed."""
    if awaits_first_signal():
        signal.raise_signal(signal.SIGTERM)


def handle_signals(handler: Callable[[int, FrameType | None], object] | signal.Handlers) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def awaits_first_signal() -> bool:
    """False, too, in a program that handles signals by itself."""
    handler = signal.getsignal(signal.SIGINT)
    return _is_scrapys(handler) or getattr(handler, "__name__", "") == "on_first"


def _is_scrapys(handler: object) -> bool:
    return getattr(handler, "__module__", "") == Crawler.__module__


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
