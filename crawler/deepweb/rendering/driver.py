"""Starts Playwright's driver, the Node.js process between a worker and its browser."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Any

from playwright.async_api import Playwright, async_playwright

# A worker heeds two Ctrl-Cs.
_REPLACEMENTS = 2


async def start_driver() -> Playwright:
    """The terminal sends Ctrl-C to the driver too, which ignores it only once it has loaded.

    So one that dies as it starts is replaced, and the pages that wait for it can still finish.
    """
    with _quiet_about_closed_pipes():
        for _ in range(_REPLACEMENTS):
            with contextlib.suppress(Exception):
                return await async_playwright().start()
        return await async_playwright().start()


@contextlib.contextmanager
def _quiet_about_closed_pipes() -> Iterator[None]:
    """Playwright greets the driver from a callback, where uvloop raises if the driver has died."""
    loop = asyncio.get_running_loop()
    usual = loop.get_exception_handler()

    def report(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        if "the handler is closed" in str(context.get("exception")):
            return
        if usual:
            usual(loop, context)
        else:
            loop.default_exception_handler(context)

    loop.set_exception_handler(report)
    try:
        yield
    finally:
        loop.set_exception_handler(usual)
