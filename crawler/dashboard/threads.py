"""Blocking work beside the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")
_places = threading.Semaphore(3)


async def in_thread(work: Callable[..., T], *arguments: object) -> T:
    """Unlike with `asyncio.to_thread`, Ctrl-C need not wait for an index to be built."""
    future: Future[T] = Future()

    def run() -> None:
        with _places:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work(*arguments))
                except Exception as error:
                    future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
