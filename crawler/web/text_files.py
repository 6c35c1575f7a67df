"""The lines of a file that a user has saved, in whichever encoding."""

from collections.abc import Iterator
from pathlib import Path

from frostwork.encoding import codec_name

from crawler.errors import CrawlError
from crawler.web.encoding import encoding_of

MAX_LINE = 100_000


def raw_lines(path: Path) -> Iterator[str]:
    with path.open("rb") as raw:
        encoding = codec_name(encoding_of(raw.read(1 << 16) + raw.readline(MAX_LINE)))
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        while line := file.readline(MAX_LINE):
            if len(line) == MAX_LINE or "\0" in line:
                raise CrawlError(
                    f"{path} is not a text file with lines of under {MAX_LINE:,} characters."
                )
            yield line.removeprefix("\ufeff")
