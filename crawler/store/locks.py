"""Processes that share a folder take turns, and none waits for ever."""

import contextlib
import fcntl
import time
from collections.abc import Iterator
from pathlib import Path

from crawler.errors import CrawlError

_PAUSE_SECONDS = 0.02


@contextlib.contextmanager
def holding(path: Path, seconds: float) -> Iterator[None]:
    """Waits that long for any other process or thread that holds the same file."""
    deadline = time.monotonic() + seconds
    with path.open("a") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise CrawlError(
                        f"Another process has held {path} for {seconds:g} s. If it is stuck, "
                        "end it and run this again."
                    ) from None
                time.sleep(_PAUSE_SECONDS)
        yield
