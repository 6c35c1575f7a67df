"""The page log: a line of JSON for each try at a URL, with its links and its WARC record."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from crawler.store.appender import Appender

SUFFIX = ".pages.jsonl"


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
    warc: str | None = None
    offset: int | None = None
    length: int | None = None
    links: list[str] = []
    dropped: list[int] = []
    """The places in `links` of those that were not followed."""


class PageLog:
    def __init__(self, folder: Path, stem: str) -> None:
        self._file = Appender(folder / f"{stem}{SUFFIX}")

    def write(self, line: PageLine) -> None:
        self._file.append(msgspec.json.encode(line) + b"\n")

    def close(self) -> None:
        self._file.close()


def read_page_logs(folder: Path) -> Iterator[PageLine]:
    """The lines of all workers. A last line that is torn, or still being written, is left out."""
    decoder = msgspec.json.Decoder(PageLine)
    for path in sorted(folder.glob(f"*{SUFFIX}")):
        with path.open("rb") as lines:
            yield from (decoder.decode(line) for line in lines if line.endswith(b"\n"))
