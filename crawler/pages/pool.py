"""Reads pages on spare cores, once reading has become much of a worker's work.

A reader process only saves time. Whatever it cannot read, or takes with it when it dies, the
worker reads itself, so every error and crash happens where it would without one.
"""

import asyncio
import contextlib
import gc
import pickle
import struct
import sys
import time
from collections import Counter, deque
from typing import BinaryIO

from msgspec import msgpack

from crawler.pages.marks import Marks, marks_of
from crawler.pages.page import Page
from crawler.pages.reader import Document, PageReader
from crawler.processes import piped

Reading = tuple[Page, Marks | None]

# With this many pages ahead of it, a page is read sooner by the worker.
BACKLOG = 8
# A process starts once the worker has spent that long on reading, and that share of its time.
BUSY_SECONDS, BUSY_SHARE = 0.15, 0.15

_LENGTH = struct.Struct("<Q")
_READINGS = msgpack.Decoder(Reading | None, dec_hook=lambda _, counts: Counter(counts))


def read_and_mark(reader: PageReader, document: Document) -> Reading:
    page = reader.read(document)
    return page, marks_of(document, page) if reader.text else None


class ReaderPool:
    def __init__(self, reader: PageReader, size: int) -> None:
        self._reader, self._size = reader, size
        self._processes: list[_Process] = []
        self._busy_seconds, self._busy_since = 0.0, time.monotonic()

    async def read(self, document: Document) -> Reading:
        free = [each for each in self._processes if each.has_room]
        if free and (reading := await min(free, key=lambda each: each.backlog).read(document)):
            return reading
        started = time.thread_time()
        reading = read_and_mark(self._reader, document)
        self._note_busy(time.thread_time() - started)
        return reading

    async def close(self) -> None:
        self._size = 0
        for process in self._processes:
            process.life.cancel()
            await asyncio.wait([process.life])

    def _note_busy(self, seconds: float) -> None:
        self._busy_seconds += seconds
        if self._busy_seconds >= BUSY_SECONDS:
            share = self._busy_seconds / (time.monotonic() - self._busy_since)
            self._busy_seconds, self._busy_since = 0, time.monotonic()
            self._processes = [each for each in self._processes if not each.has_crashed]
            if share >= BUSY_SHARE and len(self._processes) < self._size:
                self._processes.append(_Process(self._reader))


class _Process:
    def __init__(self, reader: PageReader) -> None:
        self.has_crashed = False
        """One that could not even start is not tried again."""
        self._input: asyncio.StreamWriter | None = None
        self._waiting: deque[asyncio.Future[Reading | None]] = deque()
        self.life = asyncio.create_task(self._live(reader))

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    @property
    def has_room(self) -> bool:
        return bool(self._input and not self._input.is_closing() and self.backlog < BACKLOG)

    def read(self, document: Document) -> asyncio.Future[Reading | None]:
        assert self._input
        self._input.write(_framed(msgpack.encode(document)))
        self._waiting.append(asyncio.get_running_loop().create_future())
        return self._waiting[-1]

    async def _live(self, reader: PageReader) -> None:
        with contextlib.suppress(OSError, asyncio.IncompleteReadError):
            async with piped(__name__) as process:
                assert process.stdin and process.stdout
                try:
                    process.stdin.write(_framed(pickle.dumps(reader)))
                    await process.stdout.readexactly(_LENGTH.size)
                    self._input = process.stdin
                    while True:
                        [size] = _LENGTH.unpack(await process.stdout.readexactly(_LENGTH.size))
                        self._answer(_READINGS.decode(await process.stdout.readexactly(size)))
                finally:
                    self.has_crashed, self._input = bool(self._input), None
                    while self._waiting:
                        self._answer(None)

    def _answer(self, reading: Reading | None) -> None:
        if not (future := self._waiting.popleft()).cancelled():
            future.set_result(reading)


def _framed(message: bytes) -> bytes:
    return _LENGTH.pack(len(message)) + message


def _serve(source: BinaryIO, sink: BinaryIO) -> None:
    """Until the worker has gone."""

    def receive() -> bytes:
        head = source.read(_LENGTH.size)
        return head and source.read(_LENGTH.unpack(head)[0])

    reader, documents = pickle.loads(receive()), msgpack.Decoder(Document)
    gc.freeze()
    gc.set_threshold(100_000)
    reply = b""
    while True:
        sink.write(_framed(reply))
        sink.flush()
        if not (message := receive()):
            return
        try:
            reply = msgpack.encode(read_and_mark(reader, documents.decode(message)))
        except Exception:
            reply = msgpack.encode(None)


if __name__ == "__main__":
    _serve(sys.stdin.buffer, sys.stdout.buffer)
