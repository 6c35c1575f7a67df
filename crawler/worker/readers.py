"""Reads pages and makes their WARC records on spare cores, once that is much of a worker's work.

A reader process only saves time. Whatever it cannot read, or takes with it when it dies or hangs,
the worker reads itself, so every error and crash happens where it would without one.
"""

import asyncio
import contextlib
import pickle
import socket
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from typing import TypeVar

from msgspec import msgpack
from msgspec.structs import replace

from crawler.pages.document import Document
from crawler.pages.reader import PageReader
from crawler.pages.substance_draft import Draft, DraftOrder, draft_of
from crawler.processes import piped
from crawler.store.warc import Capture
from crawler.worker.reading import LENGTH, Order, Reading, ReadingOrder, framed, read_and_mark

# Pages that go together come back together, and so share their trips to Redis too.
BATCH = 16
# With this much sent ahead of it, the worker reads a page itself.
BACKLOG_BYTES = 32_000_000
# A batch that does not fit in a socket's buffer keeps the reader waiting for the busy worker.
BUFFER_BYTES = 1_000_000
SILENT_SECONDS = 60
# A process starts once the worker has spent that long on reading, and that share of its time.
BUSY_SECONDS, BUSY_SHARE = 0.05, 0.15
# Or at once, if a page is this large.
LARGE_BYTES = 1_000_000
# And another, once so many pages have had to queue, or so many bytes at once. It would not pay in a
# short crawl.
QUEUED_PAGES, QUEUED_BYTES = 600, 4_000_000

Answer = Reading | Draft | None
T = TypeVar("T", Reading, Draft)
_ANSWERS = msgpack.Decoder(list[Answer])


class ReaderPool:
    def __init__(self, reader: PageReader, size: int) -> None:
        self._reader, self._size = reader, size
        self._processes: list[_Process] = []
        self._queued = 0
        self._busy_seconds, self._busy_since = 0.0, time.monotonic()

    async def read(self, document: Document, capture: Capture | None = None) -> Reading:
        """`capture` is the response as it is to be archived."""
        if capture and capture.body is document.body:
            order = ReadingOrder(document, replace(capture, body=b""), shares_body=True)
        else:
            order = ReadingOrder(document, capture, shares_body=False)
        return await self._fill(order, Reading, lambda: read_and_mark(self._reader, document))

    async def draft(self, order: DraftOrder) -> Draft:
        return await self._fill(order, Draft, lambda: draft_of(order, self._reader.canonicalizer))

    async def close(self) -> None:
        self._size = 0
        for process in self._processes:
            process.life.cancel()
            await asyncio.wait([process.life])

    async def _fill(self, order: Order, kind: type[T], fill_here: Callable[[], T]) -> T:
        if not self._processes and len(order.document.body) >= LARGE_BYTES:
            self._grow()
            await asyncio.sleep(0)  # So that it starts while this page is read.
        if (process := self._choose()) and isinstance(answer := await process.ask(order), kind):
            return answer
        started = time.thread_time()
        own = fill_here()
        self._note_busy(time.thread_time() - started)
        return own

    def _note_busy(self, seconds: float) -> None:
        self._busy_seconds += seconds
        if self._busy_seconds >= BUSY_SECONDS:
            share = self._busy_seconds / (time.monotonic() - self._busy_since)
            self._busy_seconds, self._busy_since = 0, time.monotonic()
            if share >= BUSY_SHARE:
                self._grow()

    def _choose(self) -> "_Process | None":
        free = (each for each in self._processes if each.has_room)
        process = min(free, key=lambda each: (not each.unsent, each.backlog), default=None)
        self._queued += bool(process and process.batches_out > 1)
        if self._queued >= QUEUED_PAGES or (process and process.backlog >= QUEUED_BYTES):
            self._grow()
        return process

    def _grow(self) -> None:
        self._processes = [each for each in self._processes if not each.has_crashed]
        self._queued = 0
        if len(self._processes) < self._size:
            self._processes.append(_Process(self._reader))


class _Process:
    def __init__(self, reader: PageReader) -> None:
        self.has_crashed = False
        """One that could not even start is not tried again."""
        self.backlog = 0
        self._input: asyncio.StreamWriter | None = None
        self.unsent: list[Order] = []
        self.batches_out = 0
        self._deadline = asyncio.timeout(None)
        self._waiting: deque[tuple[asyncio.Future[Answer], int]] = deque()
        self.life = asyncio.create_task(self._live(reader))

    @property
    def has_room(self) -> bool:
        return bool(self._input and not self._input.is_closing() and self.backlog < BACKLOG_BYTES)

    def ask(self, order: Order) -> asyncio.Future[Answer]:
        loop, size = asyncio.get_running_loop(), len(order.document.body)
        self.unsent.append(order)
        self._waiting.append((answer := loop.create_future(), size))
        self.backlog += size
        if len(self.unsent) >= BATCH:
            self._send()
        elif len(self.unsent) == 1:
            loop.call_soon(self._send_if_idle)
        return answer

    def _send_if_idle(self) -> None:
        if self.unsent and not self.batches_out:
            self._send()

    def _send(self) -> None:
        if self._input and not self._input.is_closing():
            self._input.write(framed(msgpack.encode(self.unsent)))
            self.unsent = []
            self._count_batches(+1)

    def _count_batches(self, change: int) -> None:
        self.batches_out += change
        if not self._deadline.expired():
            due = asyncio.get_running_loop().time() + SILENT_SECONDS
            self._deadline.reschedule(due if self.batches_out else None)

    async def _live(self, reader: PageReader) -> None:
        with contextlib.suppress(OSError, asyncio.IncompleteReadError):
            async with _connected_process() as (replies, orders), self._deadline:
                try:
                    orders.write(framed(pickle.dumps(reader)))
                    await replies.readexactly(LENGTH.size)
                    self._input = orders
                    while True:
                        [size] = LENGTH.unpack(await replies.readexactly(LENGTH.size))
                        reply = await replies.readexactly(size)
                        self._count_batches(-1)
                        self._send_if_idle()
                        for answer in _ANSWERS.decode(reply):
                            self._answer(answer)
                finally:
                    self.has_crashed, self._input = bool(self._input), None
                    while self._waiting:
                        self._answer(None)

    def _answer(self, answer: Answer) -> None:
        future, size = self._waiting.popleft()
        self.backlog -= size
        if not future.cancelled():
            future.set_result(answer)


@contextlib.asynccontextmanager
async def _connected_process() -> AsyncIterator[tuple[asyncio.StreamReader, asyncio.StreamWriter]]:
    ours, theirs = socket.socketpair()
    with ours, theirs:
        for end in (ours, theirs):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, BUFFER_BYTES)
        async with piped(Reading.__module__, channel=theirs.fileno()):
            theirs.close()  # Or its death would not end the stream.
            replies, orders = await asyncio.open_connection(sock=ours, limit=BUFFER_BYTES)
            try:
                yield replies, orders
            finally:
                orders.transport.abort()
