"""Makes a local feed file fit to be continued after a stop or a kill."""

import codecs
import csv
import io
import json
import os
import sys
from collections.abc import Iterator
from typing import IO, Any

from scrapy.exporters import JsonItemExporter
from scrapy.extensions.feedexport import FeedSlot

from crawler.errors import CrawlError

LINE_FORMATS = ("jsonlines", "jsonl", "jl")
_TAIL_BYTES = 1 << 16
_DIALECT = ("dialect", "delimiter", "quotechar", "escapechar", "doublequote", "quoting")


def mode_of(options: dict[str, Any], usual: str = "append") -> str:
    """Before Scrapy 2.20 there was only `overwrite`."""
    if options.get("overwrite") is not None:
        usual = "overwrite" if options["overwrite"] else "append"
    return options.get("mode") or usual


def can_grow(options: dict[str, Any]) -> bool:
    return options["format"] in (*LINE_FORMATS, "json", "csv") and "postprocessing" not in options


def check_can_grow(slot: FeedSlot, file: IO[bytes]) -> None:
    if slot.format == "xml" and file.seek(0, os.SEEK_END):
        raise _cannot_grow(file)


def continue_in(slot: FeedSlot, file: IO[bytes], is_ours: bool) -> None:
    """Has the slot add to what the file holds."""
    check_can_grow(slot, file)
    if is_ours:
        _cut_zeros(file, slot.feed_options)
    if not file.seek(0, os.SEEK_END):
        return
    if slot.format in LINE_FORMATS:
        mend_lines(file)
    elif slot.format == "csv":
        mend_rows(file, slot.feed_options, is_ours)
        if file.seek(0, os.SEEK_END):
            options = {**slot.feed_options["item_export_kwargs"], "include_headers_line": False}
            slot.feed_options = {**slot.feed_options, "item_export_kwargs": options}
    elif slot.format == "json":
        if not reopen_array(file):
            raise _cannot_grow(file)
        if file.seek(0, os.SEEK_END):
            slot.exporters = {**slot.exporters, "json": _ContinuedJsonExporter}
        slot.store_empty = True  # The array must be closed again, even with no new item.


def seal(file: IO[bytes], options: dict[str, Any]) -> None:
    """Finishes a file as its worker would have, had it not been killed."""
    if "postprocessing" in options:
        return
    _cut_zeros(file, options)
    if not file.seek(0, os.SEEK_END):
        return
    if options["format"] in LINE_FORMATS:
        mend_lines(file)
    elif options["format"] == "csv":
        mend_rows(file, options, is_ours=True)
    elif options["format"] == "json" and not _tail(file).endswith(b"\n]") and reopen_array(file):
        file.write(b"\n]" if file.seek(0, os.SEEK_END) else b"[]")
    elif options["format"] == "xml":
        _close_xml(file, options["item_export_kwargs"])


def mend_rows(file: IO[bytes], options: dict[str, Any], is_ours: bool) -> None:
    """Cuts off half a row of ours. Another program's last row is ended instead."""
    dialect, codec = options["item_export_kwargs"], _codec_of(options)
    if codec == "latin-1" and not dialect.keys() & _DIALECT and _ends_a_row(file):
        return
    if (end := _end_of_whole_rows(file, dialect, codec)) == file.seek(0, os.SEEK_END):
        return
    if is_ours:
        file.truncate(end)
        return
    line_end = dialect.get("lineterminator", "\r\n").encode(codec)
    size = file.tell()
    file.write(line_end)
    if _end_of_whole_rows(file, dialect, codec) == end:  # It ends within quotes.
        file.truncate(size)
        file.seek(size)
        file.write(dialect.get("quotechar", '"').encode(codec) + line_end)


def mend_lines(file: IO[bytes]) -> None:
    """Cut off half an item: its page was never committed, and will come again."""
    if not (last := _last_line(file)):
        return
    if last.startswith(b"{") and not _is_json(last):
        file.truncate(file.tell() - len(last))
    else:
        file.write(b"\n")


def reopen_array(file: IO[bytes]) -> bool:
    """Leave a JSON array of items open after its last one. Returns False if it is no such thing."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if not file.read(64).lstrip().startswith(b"["):
        return False
    last = _last_line(file)
    torn = len(last) if last.startswith(b"{") and not _is_json(last.rstrip(b",]")) else 0
    start = file.seek(max(size - torn - _TAIL_BYTES, 0))
    kept = file.read(size - torn - start).rstrip().removesuffix(b"]").rstrip(b", \r\n")
    if not kept.endswith((b"}", b"[")):
        return False
    file.truncate(0 if kept.strip() == b"[" else start + len(kept))
    return True


class _ContinuedJsonExporter(JsonItemExporter):
    def start_exporting(self) -> None:
        self.first_item = False


def _cannot_grow(file: IO[bytes]) -> CrawlError:
    return CrawlError(f"Adding to {file.name} would spoil it. Name a new file, or use .jsonl.")


def _codec_of(options: dict[str, Any]) -> str:
    """One in which quotes and line ends can be found, and that gives the same bytes back."""
    name = codecs.lookup(options["encoding"] or "utf-8").name
    if name in ("utf-16", "utf-32"):
        return f"{name}-{sys.byteorder[0]}e"
    return name if name.startswith(("utf-16", "utf-32")) else "latin-1"


def _ends_a_row(file: IO[bytes]) -> bool:
    """In the usual dialect. Many times quicker than reading the rows."""
    file.seek(0)
    quotes = sum(chunk.count(b'"') for chunk in iter(lambda: file.read(1 << 20), b""))
    return quotes % 2 == 0 and _tail(file).endswith(b"\n")


def _end_of_whole_rows(file: IO[bytes], dialect: dict[str, Any], codec: str) -> int:
    """A cell may hold line ends, so only reading from the start tells where a row ends."""
    file.seek(0)
    text = io.TextIOWrapper(file, codec, errors="replace", newline="")
    ending = dialect.get("lineterminator", "\n")[-1]
    read, end, is_at_line_end = 0, 0, False

    def lines() -> Iterator[str]:
        nonlocal read, is_at_line_end
        for line in text:
            read += len(line.encode(codec))
            is_at_line_end = line.endswith(ending)
            yield line.removeprefix("\ufeff")
        is_at_line_end = False  # The reader will still give the row that it is in.

    limit = csv.field_size_limit(sys.maxsize)
    try:
        for _ in csv.reader(lines(), **{key: dialect[key] for key in _DIALECT if key in dialect}):
            end = read if is_at_line_end else end
    finally:
        csv.field_size_limit(limit)
        text.detach()
    return end


def _close_xml(file: IO[bytes], names: dict[str, Any]) -> None:
    item_end = f"</{names.get('item_element', 'item')}>".encode()
    root_end = f"</{names.get('root_element', 'items')}>".encode()
    if not _tail(file).endswith(root_end):
        start, tail = _tail_with(file, item_end)
        if (found := tail.rfind(item_end)) >= 0:
            file.seek(file.truncate(start + found + len(item_end)))
            file.write(b"\n" + root_end)


def _cut_zeros(file: IO[bytes], options: dict[str, Any]) -> None:
    """A power cut leaves them where writes had not reached the disk."""
    if can_grow(options) and _codec_of(options) == "latin-1":
        while (tail := _tail(file)).endswith(b"\0"):
            file.truncate(file.tell() - len(tail) + len(tail.rstrip(b"\0")))


def _tail(file: IO[bytes]) -> bytes:
    file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    return file.read()


def _tail_with(file: IO[bytes], mark: bytes) -> tuple[int, bytes]:
    """An end of the file that holds `mark`, or else all of it; and where that starts."""
    start, tail = file.seek(0, os.SEEK_END), b""
    while start and mark not in tail:
        start = file.seek(max(start - max(len(tail), _TAIL_BYTES), 0))
        tail = file.read()
    return start, tail


def _last_line(file: IO[bytes]) -> bytes:
    return _tail_with(file, b"\n")[1].rpartition(b"\n")[2]


def _is_json(text: bytes) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True
