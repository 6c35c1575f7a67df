"""A log of searches: a query a line, or a table of queries and how often each was asked."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from crawler.errors import CrawlError
from crawler.web.tables import reading, readings_of, rows_of
from crawler.web.text_files import raw_lines

MOST_QUERIES, LONGEST_QUERY = 2000, 200
_QUERY_HEADING = re.compile(r"(?:top |search[ _-]?)?(?:query|queries|terms?|keywords?)|q", re.I)
_COUNT_HEADING = re.compile(r"count|n|freq(?:uency)?|searches|impressions|hits|times|weight", re.I)
_COUNT = re.compile(r"(\d{1,3}(?:[,.\s'_]\d{3})+|\d+)(?:[.,]0{1,2})?")
_TOTAL = re.compile(r"(?:grand |overall )?(?:totals?|sum)\W*|gesamt|summe|[合总]计\W*", re.I)
# Not a heading, then, in a table whose headings are not known.
_MEANT_AS_COUNT = re.compile(r"[<>~-]? ?\d\S*|-|#?n/a", re.I)


def read_query_log(path: Path) -> tuple[tuple[str, float], ...]:
    """The most frequent queries."""
    counts: Counter[str] = Counter()
    with reading("the query log", path):
        for query, count in _entries(path.expanduser()):
            if 0 < len(query := " ".join(query.lower().split())) <= LONGEST_QUERY:
                counts[query] += count
    if not (counts := +counts):
        raise CrawlError(f"There is no query in {path}.")
    return tuple((query, float(count)) for query, count in counts.most_common(MOST_QUERIES))


def _entries(path: Path) -> Iterator[tuple[str, int]]:
    sample = [*itertools.islice(filter(str.strip, raw_lines(path)), 50)]
    for separator, rows in readings_of(sample):
        if columns := _columns(rows):
            yield from _without_totals(_table(path, separator, *columns))
            return
    for line in raw_lines(path):
        if not line.startswith("#") and not _QUERY_HEADING.fullmatch(line.strip()):
            yield line, 1


def _columns(rows: list[list[str]]) -> tuple[int, int | None, bool] | None:
    """Those of the queries and of their counts, and whether headings say so or the content."""
    for row in (row for row in rows[:10] if len(row) > 1):
        queries = [n for n, cell in enumerate(row) if _QUERY_HEADING.fullmatch(cell)]
        counts = [n for n, cell in enumerate(row) if _COUNT_HEADING.fullmatch(cell)]
        if queries:
            return queries[0], counts[0] if counts else None, True
    pairs = [row for row in rows if len(row) == 2]
    for query, count in ((0, 1), (1, 0)):
        if sum(bool(_COUNT.fullmatch(row[count])) for row in pairs) * 2 > len(rows):
            return query, count, False
    return None


def _table(
    path: Path, separator: str, query: int, count: int | None, is_headed: bool
) -> Iterator[tuple[str, int]]:
    has_begun = False
    for line, row in rows_of(raw_lines(path), separator):
        if len(row) <= max(query, count or 0) or not (text := row[query]):
            continue
        cell = "1" if count is None else row[count]
        number = _COUNT.fullmatch(cell)
        if _QUERY_HEADING.fullmatch(text) and not (has_begun and number):
            has_begun = True
        elif is_headed and not has_begun:
            continue
        elif number:
            has_begun = True
            yield text, int(re.sub(r"\D", "", number[1]))
        elif (has_begun or _MEANT_AS_COUNT.fullmatch(cell)) and not _TOTAL.fullmatch(text):
            raise CrawlError(f"Line {line} of {path}: {cell!r} is not a count.")


def _without_totals(entries: Iterator[tuple[str, int]]) -> Iterator[tuple[str, int]]:
    """People search for "total" too, but not as often as for all else together."""
    totals, others = [], 0
    for text, count in entries:
        if _TOTAL.fullmatch(text):
            totals.append((text, count))
        else:
            others += count
            yield text, count
    yield from (entry for entry in totals if entry[1] < others)
