"""`crawl`: a job's pages as they are fetched, for `for` and `async for`."""

import asyncio
import contextlib
import os
import threading
import warnings
import weakref
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from typing import Any, Self, Unpack

from crawler.api.keywords import Arguments, job_key, order_for
from crawler.api.messages import Order
from crawler.api.page import Page
from crawler.api.process import WorkerProcess, wait_for_leavers
from crawler.api.progress import bar_for, ipython_shell
from crawler.api.source import Templates

_Owner = tuple[threading.Thread, "asyncio.Task[Any] | None"]
_crawls: "weakref.WeakSet[Crawl]" = weakref.WeakSet()
_crawls_lock = threading.RLock()


def crawl(
    seeds: str | os.PathLike[str] | Iterable[str] | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    progress: bool = True,
    replay: bool = True,
    **arguments: Unpack[Arguments],
) -> "Crawl":
    """Crawls from `seeds`, which are URLs or a file of them, and gives each page as it comes.

        for page in crawler.crawl("https://example.org/", max_pages=100):
            print(page.url, page.markdown)

    It is the job that the command runs, and takes its arguments: `max_pages`, `delay`, `topic`,
    `strategy`, `scope`, `job`, `fresh` and the others that `crawlrank --help` explains.
    `settings` are those of `-s`, such as {"REDIS_URL": ...}.

    Leaving the loop stops the crawl, and the same call goes on with the pages that have not been
    handed over. On a job that has finished it gives the stored pages again, with no request,
    unless `replay` is False. `progress=False` hides the bar in a terminal or a notebook.

    Raises CrawlError for a mistake, here or at the first page, and if the crawl fails.
    """
    order = order_for(seeds, arguments, settings, progress=progress, replay=replay)
    return Crawl(order, progress, replay)


class Crawl:
    """The pages of `crawl`, each once. Its worker starts when the first is asked for.

    A loop that is left stops the worker, and another loop over the same object goes on. Within
    `with` or `async with`, the worker runs until the block ends; if an exception ends it, the
    page that was last handed over comes again next time.
    """

    def __init__(self, order: Order, progress: bool, replay: bool) -> None:
        self._worker: WorkerProcess | None = None
        self._order, self._progress, self._replay = order, progress, replay
        self._key, self._templates = job_key(order), Templates()
        self._last: WorkerProcess | None = None
        self._stored: Iterator[Page] | None = None
        self._retried: set[str] = set()
        self._owner: _Owner | None = None
        self._is_closed = self._is_in_block = self._has_given = False
        self._busy = threading.Lock()

    def __del__(self) -> None:
        self._leave_soon()

    @property
    def job(self) -> str | None:
        """The job's name, from the first page on."""
        return self._last.joined.job if self._last and self._last.joined else None

    @property
    def summary(self) -> str:
        """What the command prints at its end, once the worker has ended."""
        return self._last.summary if self._last else ""

    @property
    def has_finished(self) -> bool:
        """Whether the job has come to its end or to a limit, and was not just stopped."""
        return bool(self._last and self._last.has_finished)

    def close(self) -> None:
        """Stops the crawl for good, and waits until its worker has left. Any thread may call it."""
        self._is_closed = True
        self._leave()

    async def aclose(self) -> None:
        self._is_closed = True
        await self._leave_async()

    def __enter__(self) -> Self:
        self._is_in_block = True
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._is_closed = True
        self._leave(has_had_page=kind is None)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._is_closed = True
        await self._leave_async(has_had_page=kind is None)

    def __iter__(self) -> Iterator[Page]:
        try:
            while page := next(self, None):
                yield page
        finally:
            if not self._is_in_block and not self._busy.locked():
                self._leave()

    def __aiter__(self) -> AsyncIterator[Page]:
        return _AsyncLoop(self)

    def __next__(self) -> Page:
        with self._one_at_a_time():
            try:
                if self._needs_worker():
                    wait_for_leavers()
                    self._start()
                while worker := self._worker:
                    if page := self._take(worker):
                        return page
                    if worker.has_sent_all:
                        self._conclude(worker)
                    else:
                        worker.read()
            except BaseException:
                self._leave()
                raise
            if page := self._next_stored():
                return page
        raise StopIteration

    async def __anext__(self) -> Page:
        with self._one_at_a_time():
            try:
                if self._needs_worker():
                    await asyncio.to_thread(wait_for_leavers)
                    self._start()
                while worker := self._worker:
                    if page := self._take(worker):
                        return page
                    if worker.has_sent_all:
                        await asyncio.to_thread(worker.wait)
                        self._conclude(worker)
                    else:
                        await worker.read_async()
            except BaseException:
                self._leave_soon()
                raise
            if self._stored and (page := await asyncio.to_thread(self._next_stored)):
                return page
        raise StopAsyncIteration

    @contextlib.contextmanager
    def _one_at_a_time(self) -> Iterator[None]:
        if not self._busy.acquire(blocking=False):
            raise RuntimeError("Another thread or task is waiting for a page of this crawl.")
        try:
            yield
        finally:
            self._busy.release()

    def _needs_worker(self) -> bool:
        """If it does, a forgotten crawl of the same job makes way, since it holds pages."""
        if self._worker or self._stored or self._is_closed:
            return False
        for other in _left_by_this_code():
            if other._key == self._key:
                other._leave_soon()
        return True

    def _start(self) -> None:
        if self._is_closed:
            return
        if self._last and self._last.joined:  # It goes on with the job that it began.
            arguments = self._order.arguments | {"fresh": "false"}
            self._order = self._order._replace(arguments=arguments)
        self._worker = self._last = WorkerProcess(self._order, bar_for(self._progress))
        self._owner = _owner()
        with _crawls_lock:
            _crawls.add(self)
        if shell := ipython_shell():
            shell.events.register("post_run_cell", _after_cell)

    def _take(self, worker: WorkerProcess) -> Page | None:
        if not (held := worker.take()):
            return None
        if not held.main:
            held.template = self._templates
        page = Page(held.fields, held)
        if worker.joined and worker.joined.had_ended:
            self._retried.add(held.url)
        else:
            self._has_given = True
        self._owner = _owner()
        worker.note_handed_over()
        return page

    def _conclude(self, worker: WorkerProcess) -> None:
        worker.wait()
        self._worker = None
        if error := worker.failure():
            self._is_closed = True
            raise error
        joined = worker.joined
        if joined and joined.had_ended and self._replay and not self._has_given:
            from crawler.api.replay import replayed

            self._stored = replayed(joined, self._order.arguments, self._retried)
        else:
            self._is_closed = True

    def _next_stored(self) -> Page | None:
        return next(self._stored, None) if self._stored and not self._is_closed else None

    def _ask_to_leave(self, has_had_page: bool = True) -> WorkerProcess | None:
        worker, self._worker = self._worker, None
        if worker:
            worker.ask_to_leave(has_had_page)
        return worker

    def _leave(self, has_had_page: bool = True) -> None:
        if worker := self._ask_to_leave(has_had_page):
            _see_off(worker)
        elif self._last:  # Another thread may be seeing it off.
            self._last.wait()

    async def _leave_async(self, has_had_page: bool = True) -> None:
        if worker := self._ask_to_leave(has_had_page):
            await asyncio.to_thread(_see_off, worker)
        elif self._last:
            await asyncio.to_thread(self._last.wait)

    def _leave_soon(self) -> None:
        """It holds up no event loop. `asyncio.run` waits for the loop's threads before it ends."""
        if worker := self._ask_to_leave():
            try:
                asyncio.get_running_loop().run_in_executor(None, _see_off, worker)
            except RuntimeError:
                _see_off(worker)


class _AsyncLoop:
    """No async generator, since one that is left is closed only some time later."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Page:
        return await anext(self._crawl)

    async def aclose(self) -> None:
        await self._crawl.aclose()

    def __del__(self) -> None:
        if not self._crawl._is_in_block and not self._crawl._busy.locked():
            self._crawl._leave_soon()


def _see_off(worker: WorkerProcess) -> None:
    """A loop that is being left cannot raise."""
    worker.wait()
    if error := worker.failure():
        warnings.warn(f"The crawl did not stop cleanly. {error}", RuntimeWarning, stacklevel=3)


def _owner() -> _Owner:
    try:
        return threading.current_thread(), asyncio.current_task()
    except RuntimeError:
        return threading.current_thread(), None


def _left_by_this_code() -> list[Crawl]:
    """The running crawls that no other thread or task is going through.

    A traceback keeps such a one alive, as a notebook or a REPL keeps the last traceback.
    """
    with _crawls_lock:
        running = [(each, each._owner) for each in _crawls if each._worker and each._owner]
    this_thread, this_task = _owner()
    return [
        each
        for each, (thread, task) in running
        if (thread is this_thread or not thread.is_alive())
        and (task is None or task is this_task or task.done())
        and not each._busy.locked()
    ]


def _after_cell(result: Any) -> None:
    if result and not result.success:
        for each in _left_by_this_code():
            each._leave()
