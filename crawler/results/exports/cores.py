"""Work that is spread over this machine's cores, with little of it under way at a time."""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from operator import itemgetter
from typing import TypeVar

from crawler.errors import CrawlError
from crawler.results.batches import Task, batches_of

Note = TypeVar("Note")
Done = TypeVar("Done")


class Cores:
    def __init__(self, pool: ProcessPoolExecutor | None, count: int) -> None:
        self._pool, self._most_batches = pool, 2 * count

    def map(
        self, work: Callable[[list[Task]], list[Done]], tasks: Iterable[tuple[Note, Task, int]]
    ) -> Iterator[tuple[Note, Done]]:
        """In order. A task comes with a note, which stays here, and with its size in bytes."""
        if not self._pool:
            for notes, batch in _notes_and_batches(tasks):
                yield from zip(notes, work(batch), strict=True)
            return
        waiting: deque[tuple[list[Note], Future[list[Done]]]] = deque()
        for notes, batch in _notes_and_batches(tasks):
            waiting.append((notes, self._pool.submit(work, batch)))
            if len(waiting) > self._most_batches:
                yield from _finished(*waiting.popleft())
        while waiting:
            yield from _finished(*waiting.popleft())


@contextlib.contextmanager
def using_cores(count: int) -> Iterator[Cores]:
    """On Linux the processes share what has been loaded by now. Elsewhere a fork is not safe."""
    if count < 2:
        yield Cores(None, count)
        return
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(count, context, _begin)
    try:
        pool.submit(int).result()  # Forks them all, before a progress bar starts its thread.
        yield Cores(pool, count)
    except BrokenExecutor:
        raise CrawlError(
            "A process that was reading pages has died, perhaps for want of memory."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _notes_and_batches(
    tasks: Iterable[tuple[Note, Task, int]],
) -> Iterator[tuple[list[Note], list[Task]]]:
    for batch in batches_of(tasks, itemgetter(2)):
        yield [note for note, _, _ in batch], [task for _, task, _ in batch]


def _finished(notes: list[Note], future: Future[list[Done]]) -> Iterator[tuple[Note, Done]]:
    return zip(notes, future.result(), strict=True)


def _begin() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.freeze()  # Or a collection would copy the memory that is shared.
    gc.set_threshold(100_000)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
