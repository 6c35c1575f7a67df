"""The page log: a line of JSON for each try at a URL, with its links and its WARC record."""

import contextlib
import heapq
import math
import os
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

import msgspec

from crawler.errors import CrawlError
from crawler.store.appender import Appender

SUFFIX = ".pages.jsonl"
_TAIL_BYTES = 200_000


class Change(StrEnum):
    """How a fetch stands to the URL's last version, in a job that revisits."""

    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    GONE = "gone"


class PageLine(msgspec.Struct, omit_defaults=True):
    url: str
    result: str
    fetched_at: str
    depth: int
    score: float
    reason: str | None = None
    status: int | None = None
    content_type: str | None = None
    title: str | None = None
    canonical: str | None = None
    noindex: bool = False
    junk: str | None = None
    duplicate_of: str | None = None
    relevance: float | None = None
    category: str | None = None
    off_topic: bool = False
    seconds: float = 0.0
    role: str | None = None
    change: str | None = None
    warc: str | None = None
    offset: int | None = None
    length: int | None = None
    rendering: tuple[str, int, int] | None = None
    """The file, which is beside `warc`, the offset and the length of what a browser showed."""
    unrendered: str | None = None
    """Why the browser showed nothing."""
    links: list[str] = []
    """Those that were followed."""
    dropped: dict[str, list[str]] = {}
    """The others, by the rule that dropped them."""
    embedded: list[str] = []


class PageLog:
    def __init__(self, folder: Path, stem: str) -> None:
        self._file = Appender(folder / f"{stem}{SUFFIX}")

    def write(self, line: PageLine) -> None:
        self._file.append(msgspec.json.encode(line) + b"\n")

    def close(self) -> None:
        self._file.close()


def log_paths(folder: Path) -> list[Path]:
    """Also in folders within it, as another machine's files may be."""
    return sorted(folder.rglob(f"[!.]*{SUFFIX}"))


def read_lines(path: Path, start: int = 0, end: float = math.inf) -> Iterator[tuple[int, PageLine]]:
    """Each with its size. A last line that is torn, or still being written, is left out."""
    decoder = msgspec.json.Decoder(PageLine)
    with path.open("rb") as lines:
        lines.seek(start)
        for line in lines:
            if start >= end or not line.endswith(b"\n"):
                return
            try:
                yield len(line), decoder.decode(line)
            except (msgspec.DecodeError, UnicodeError) as error:
                raise CrawlError(
                    f"The line at byte {start} of {path} is damaged: {error}."
                ) from None
            start += len(line)


def latest_lines(folder: Path, count: int) -> list[PageLine]:
    """Those that the ends of the newest logs hold, the last first."""
    found: list[PageLine] = []
    for path in heapq.nlargest(count, log_paths(folder), lambda path: path.stat().st_mtime):
        with path.open("rb") as file:
            start = file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            lines = file.read(_TAIL_BYTES).split(b"\n")[bool(start) : -1]
        with contextlib.suppress(msgspec.DecodeError):  # A reader of the whole log reports it.
            found += (msgspec.json.decode(line, type=PageLine) for line in lines[-count:])
    return heapq.nlargest(count, found, lambda line: line.fetched_at)


def read_page_logs(folder: Path) -> Iterator[PageLine]:
    """The lines of all workers. Their `warc` is relative to `folder`."""
    for path in log_paths(folder):
        within = path.parent.relative_to(folder)
        for _, line in read_lines(path):
            line.warc = line.warc and str(within / line.warc)
            yield line
