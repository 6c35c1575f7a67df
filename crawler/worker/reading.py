"""The reading of a page, and the process that does it for a worker (see readers.py)."""

import gc
import pickle
import struct
import sys
from typing import BinaryIO

from msgspec import Raw, Struct, msgpack
from msgspec.structs import replace

from crawler.pages.document import Document
from crawler.pages.lockstep import Steps, alone, in_lockstep
from crawler.pages.marks import Marks, marking
from crawler.pages.page import Page
from crawler.pages.reader import PageReader
from crawler.pages.signature import page_signature
from crawler.pages.substance_draft import DraftOrder, draft_of
from crawler.store.warc import Capture, Records, records_of

LENGTH = struct.Struct("<Q")
"""Goes before each message."""


class Reading(Struct, array_like=True, tag=True):
    page: Page
    marks: Marks | None = None
    signature: str = ""
    """Of a page with marks, by which a wall is told."""
    records: Records | None = None
    """Only a reader process makes them. Otherwise the archive does."""


class ReadingOrder(Struct, array_like=True, tag=True):
    document: Document
    capture: Capture | None
    shares_body: bool
    """Whether the capture's body is the document's, and so is sent only once."""


Order = ReadingOrder | DraftOrder


def read_and_mark(reader: PageReader, document: Document) -> Reading:
    return alone(_reading(reader, document))


def _reading(reader: PageReader, document: Document) -> Steps[Reading]:
    page = yield from reader.reading(document)
    yield
    marks = (yield from marking(document, page, reader.edition)) if reader.text else None
    yield
    signature = page_signature(page, marks.gist, document.url) if marks else ""
    page.own_text, page.own_media = None, []  # They need not cross to the worker.
    return Reading(page, marks, signature)


def framed(message: bytes) -> bytes:
    return LENGTH.pack(len(message)) + message


def _serve(source: BinaryIO, sink: BinaryIO) -> None:
    """Until the worker has gone."""

    def receive() -> bytes:
        head = source.read(LENGTH.size)
        return head and source.read(LENGTH.unpack(head)[0])

    reader, orders = pickle.loads(receive()), msgpack.Decoder(list[Order])
    gc.freeze()
    gc.set_threshold(100_000)
    reply = b""
    while True:
        sink.write(framed(reply))
        sink.flush()
        if not (message := receive()):
            return
        reply = msgpack.encode(
            in_lockstep(_filling(each, reader) for each in orders.decode(message))
        )


def _filling(order: Order, reader: PageReader) -> Steps[Raw]:
    if isinstance(order, DraftOrder):
        return Raw(msgpack.encode(draft_of(order, reader.canonicalizer)))
    reading = yield from _reading(reader, order.document)
    yield
    if capture := order.capture:
        body = order.document.body if order.shares_body else capture.body
        reading.records = records_of(replace(capture, body=body))
        yield
    return Raw(msgpack.encode(reading))


if __name__ == "__main__":
    _serve(sys.stdin.buffer, sys.stdout.buffer)
