"""A change history from a table: a page and a time in each row, and perhaps a weight."""

import csv
import itertools
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import NamedTuple

from crawler.errors import CrawlError
from crawler.replay.changes import Changes, ChangingPage
from crawler.web.text_files import raw_lines as raw_lines

_SAMPLE_LINES = 200
_HEADINGS = {
    "time": r"time|timestamp|date|datetime|unix|epoch|when|changed|modified|lastmod|seconds",
    "weight": r"weight|importance",
    "url": r"url|uri|address|link",
    "page": r"page|id|name|path|document",
}
_ASIDE = re.compile(r"#(?!\d)|```|(grand )?total:?$", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_SECONDS = re.compile(r"\d+([.,]\d+)?|\d{1,3}([, ._'\xa0\u202f])\d{3}(\2\d{3})+")
_YEAR_5000 = 1e11
_SPREADSHEET_DAYS = range(32874, 73051)
"""1990 to 2099."""


class _Layout(NamedTuple):
    separator: str
    page: int = 0
    time: int = 1
    weight: int | None = None
    heading: list[str] | None = None


def read_changes(path: Path) -> Changes:
    """A row with no time names a page that may never change."""
    pages: dict[str, ChangingPage] = {}
    weights: dict[str, float] = {}
    try:
        for number, name, time, weight in _records(path):
            try:
                if not name:
                    raise ValueError("it names no page")
                page = pages.setdefault(name, ChangingPage(name))
                if time:
                    page.times.append(_seconds(time))
                if weight:
                    page.weight = _weight(weight)
                    if weights.setdefault(name, page.weight) != page.weight:
                        raise ValueError(f"{name[:80]} had another weight before")
            except ValueError as error:
                raise CrawlError(f"{path}, line {number}: {error}.") from None
    except (OSError, csv.Error) as error:
        raise CrawlError(f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}.") from None
    times = [time for page in pages.values() for time in page.times]
    if times and all(time in _SPREADSHEET_DAYS for time in map(int, times)):
        raise CrawlError(f"The times in {path} look like a spreadsheet's days. Save them as dates.")
    return Changes(path.stem, list(pages.values()), min(times, default=0), max(times, default=0))


def _records(path: Path) -> Iterator[tuple[int, str, str, str]]:
    layout = _layout(path)
    rows = _rows(path, layout.separator)
    if layout.heading:
        rows = itertools.dropwhile(lambda row: row[1] != layout.heading, rows)
    for number, cells in rows:
        if cells == layout.heading:
            continue
        if any(cells[len(layout.heading or range(3)) :]):
            raise CrawlError(f"{path}, line {number}, has too many columns.")
        at = dict(enumerate(cells))
        weight = "" if layout.weight is None else at.get(layout.weight, "")
        yield number, at.get(layout.page, ""), at.get(layout.time, ""), weight


def _rows(path: Path, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = raw_lines(path)
    if separator == " ":
        lines = (re.sub(r"(?<=-\d\d) (?=\d\d:)", "T", line.strip()) for line in lines)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for row in rows:
        cells = [cell.strip() for cell in row]
        if any("\n" in cell for cell in cells):
            raise CrawlError(f"A quote before line {rows.line_num} of {path} is left open.")
        if any(cells) and not _ASIDE.match(cells[0]):
            yield rows.line_num, cells


def _layout(path: Path) -> _Layout:
    """Of the ways to read the first lines, the one that finds the most times."""
    best, most = None, (False, 0)
    for separator in "\t;,| ":
        rows = [cells for _, cells in itertools.islice(_rows(path, separator), _SAMPLE_LINES)]
        above = itertools.takewhile(lambda row: len(row) < 2 or not any(map(_is_time, row)), rows)
        headed = [each for row in above if (each := _headed_by(row, separator))]
        plain = [_Layout(separator, 0, 1, 2), _Layout(separator, 1, 0, 2)]
        for layout in headed[-1:] or plain:
            column = [row[layout.time] for row in rows if len(row) > max(layout.time, layout.page)]
            if not layout.heading and layout.time == 0 and not _are_dates(column):
                continue
            score = (bool(layout.heading) and len(column) > 1, sum(map(_is_time, column)))
            if not layout.heading and _are_dates(column):
                score = (False, score[1] + _SAMPLE_LINES)
            if score > most:
                best, most = layout, score
    if not best:
        raise CrawlError(
            f"{path} has no rows of a page and a time, as Unix seconds or as 2025-01-31T09:30Z."
        )
    return best


def _headed_by(row: list[str], separator: str) -> _Layout | None:
    found: dict[str, int] = {}
    for column, cell in enumerate(row):
        words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).lower())
        for role, pattern in _HEADINGS.items():
            if "/" not in cell and any(re.fullmatch(pattern, word) for word in words):
                found.setdefault(role, column)
                break
    others = [column for column, cell in enumerate(row) if cell and column not in found.values()]
    page = found.get("url", found.get("page", others[0] if len(others) == 1 else None))
    if page is None or "time" not in found:
        return None
    return _Layout(separator, page, found["time"], found.get("weight"), row)


def _are_dates(column: list[str]) -> bool:
    """Rather than the numbers of pages."""
    return sum(_is_time(cell) and _seconds(cell) > 1e8 for cell in column) * 2 > len(column)


def _is_time(text: str) -> bool:
    with suppress(ValueError):
        return _seconds(text) >= 0
    return False


def _seconds(text: str) -> float:
    is_bare_date = re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])", text)
    with suppress(ValueError, OverflowError):
        if not is_bare_date and (number := _SECONDS.fullmatch(text)):
            seconds = float(text.replace(number[2], "") if number[2] else text.replace(",", "."))
            seconds = seconds if seconds < _YEAR_5000 else seconds / 1000
            if seconds < _YEAR_5000:
                return seconds
        iso = _YEAR_FIRST.sub(lambda date: f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}", text.upper())
        if re.search(r"\d [A-Z]{3} \d{4} ", iso):  # As in a Last-Modified header.
            moment = parsedate_to_datetime(text)
        else:
            moment = datetime.fromisoformat(re.sub(r" ?(UTC|GMT)$", "Z", iso))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    raise ValueError(f"{text[:80]!r} is not a time in Unix seconds, or like 2025-01-31T09:30Z")


def _weight(text: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"the comma in the weight {text} may mark thousands or decimals")
    with suppress(ValueError):
        if 0 <= (weight := float(text.replace(",", "."))) < math.inf:
            return weight
    raise ValueError(f"{text[:80]!r} is not a weight, a number from 0 up")
