"""Tables that a user has saved, with whichever separator."""

import contextlib
import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from crawler.errors import CrawlError

SEPARATORS = "\t;,|"
URL_HEADING = re.compile(r"(?:\w+[ _-])?(url|uri|link|seed|address|web ?site|domain|网址)s?", re.I)


def rows_of(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The number of each row's last line, and its cells without the space around them."""
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((rows.line_num, [cell.strip() for cell in row]) for row in rows)


def readings_of(sample: Sequence[str]) -> Iterator[tuple[str, list[list[str]]]]:
    """Each separator, the least ambiguous first, with the rows that it makes of the lines."""
    for separator in SEPARATORS:
        yield separator, [cells for _, cells in rows_of(sample, separator)]


@contextlib.contextmanager
def reading(what: str, path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, csv.Error) as error:
        problem = getattr(error, "strerror", error)
        raise CrawlError(f"Cannot read {what} {path}: {problem}.") from None
