"""The page log: a line of JSON for each try at a URL, with its links and its WARC record."""

import contextlib
import heapq
import math
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path, PurePath

import msgspec

from crawler.errors import CrawlError
from crawler.store.appender import Appender
from crawler.store.files import LOG_SUFFIX, JobFiles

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
    text_hash: str | None = None
    retracts: str | None = None
    """The `fetched_at` of an earlier line for this URL, whose answer was a wall and no page."""
    relevance: float | None = None
    category: str | None = None
    off_topic: bool = False
    seconds: float = 0.0
    role: str | None = None
    seed: str | None = None
    """The seed whose redirects have led here."""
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
    session_ids: list[str] = []
    """The parameters, with their values, that the keys of these URLs leave out."""
    key: str | None = None
    """The frontier's, in hex."""
    has_requests: bool = False
    """Whether any of `links` stands for a spider's request, which carries more than its URL."""
    refused: bool = False
    """Whether it failed unfetched, as on a dead host."""


class PageLog:
    def __init__(self, folder: Path, stem: str) -> None:
        self.file = Appender(folder / f"{stem}{LOG_SUFFIX}")

    def write(self, line: PageLine) -> None:
        self.file.append(msgspec.json.encode(line) + b"\n")

    def close(self) -> None:
        self.file.close()


def read_lines(
    files: JobFiles, name: str, start: int = 0, end: float = math.inf
) -> Iterator[tuple[int, PageLine]]:
    """Each with its size. A last line that is torn, or still being written, is left out."""
    decoder = msgspec.json.Decoder(PageLine)
    with files.open(name) as lines:
        lines.seek(start)
        for line in lines:
            if start >= end or not line.endswith(b"\n"):
                return
            try:
                yield len(line), decoder.decode(line)
            except (msgspec.DecodeError, UnicodeError) as error:
                raise CrawlError(
                    f"The line at byte {start} of {files.place_of(name)} is damaged: {error}."
                ) from None
            if (start := start + len(line)) >= end:
                return


def latest_lines(folder: Path, count: int) -> list[PageLine]:
    """Those that the ends of the newest logs hold, the last first."""
    found: list[PageLine] = []
    logs = (files := JobFiles(folder)).listing(LOG_SUFFIX)
    for name in heapq.nlargest(count, logs, lambda name: logs[name].modified):
        with files.open(name) as file:
            start = file.seek(max(logs[name].size - _TAIL_BYTES, 0))
            lines = file.read(logs[name].size - start).split(b"\n")[bool(start) : -1]
        with contextlib.suppress(msgspec.DecodeError):  # A reader of the whole log reports it.
            found += (msgspec.json.decode(line, type=PageLine) for line in lines[-count:])
    return heapq.nlargest(count, found, lambda line: line.fetched_at)


def read_page_logs(folder: Path) -> Iterator[PageLine]:
    """The lines of all workers. Their `warc` is relative to `folder`."""
    files = JobFiles(folder)
    for name, (size, _) in files.listing(LOG_SUFFIX).items():
        within = PurePath(name).parent
        for _, line in read_lines(files, name, 0, size):
            line.warc = line.warc and str(within / line.warc)
            yield line
