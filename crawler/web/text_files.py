"""Files that a user has saved, in whichever encoding."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from frostwork.encoding import codec_name

from crawler.errors import CrawlError
from crawler.web.encoding import decode_text, encoding_of

MAX_LINE = 100_000
MAX_FILE_BYTES = 4_000_000
"""Of a file that is read whole."""


def open_text(path: Path, newline: str | None = "") -> IO[str]:
    with path.open("rb") as raw:
        sample = raw.read(1 << 16) + raw.readline(MAX_LINE)
        if raw.read(1):  # It may end within a character.
            sample = sample.rstrip(bytes(range(128, 256))) or sample
    # A <meta> in it is crawled text, which says nothing of this file.
    encoding = codec_name(encoding_of(sample.replace(b"<", b" ")))
    return path.open(encoding=encoding, errors="replace", newline=newline)


def raw_lines(path: Path) -> Iterator[str]:
    with open_text(path) as file:
        while line := file.readline(MAX_LINE):
            if len(line) == MAX_LINE or "\0" in line:
                raise CrawlError(
                    f"{path} is not a text file with lines of under {MAX_LINE:,} characters."
                )
            yield line.removeprefix("\ufeff")


def read_text(path: Path) -> str:
    try:
        with path.expanduser().open("rb") as file:
            raw = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise CrawlError(f"Cannot read {path}: {error.strerror}.") from None
    if len(raw) > MAX_FILE_BYTES:
        raise CrawlError(f"{path} is above the limit of {MAX_FILE_BYTES:,} bytes.")
    return decode_text(raw)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = " Put text with a backslash in single quotes." if "\\" in str(error) else ""
        raise CrawlError(f"{path} is not valid TOML: {error}.{hint}") from None
