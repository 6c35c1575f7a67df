"""A progress bar that appears only on a terminal, and only once the work turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
QUIET_SECONDS = 0.5


def track(
    items: Iterable[T], label: str, total: int, size: Callable[[T], int] = lambda _: 1
) -> Iterator[T]:
    rest, done, show_at = iter(items), 0, time.monotonic() + QUIET_SECONDS
    if not sys.stderr.isatty():
        yield from rest
        return
    for item in rest:
        yield item
        done += size(item)
        if time.monotonic() > show_at:
            break
    else:
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total, completed=done)
        for item in rest:
            yield item
            bar.advance(task, size(item))
