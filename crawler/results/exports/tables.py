"""Rows in, a file of JSON Lines, CSV or Parquet out."""

import codecs
import csv
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.util import find_spec
from typing import IO, TYPE_CHECKING

import msgspec

from crawler.errors import CrawlError
from crawler.results.exports.order import Order
from crawler.text import as_cell, printable

if TYPE_CHECKING:
    import pyarrow as pa

Row = Mapping[str, object]
Columns = Mapping[str, type]
Writer = Callable[[IO[bytes], Columns, Iterable[Row]], None]
GROUP_ROWS, GROUP_CHARACTERS = 20_000, 8_000_000
# JSON lets these through, but a reader that splits lines, as Python's does, would cut a row there.
_UNICODE_LINE_ENDS = [(end.encode(), b"\\u%04x" % ord(end)) for end in "\x85\u2028\u2029"]


def writer_for(order: Order) -> Writer:
    if order.format == "parquet" and not order.to and sys.stdout.isatty():
        raise CrawlError("Parquet is not for a terminal. Say where it goes, with --to PATH.")
    return writer_of(order.format)


def writer_of(form: str) -> Writer:
    if form == "parquet" and not find_spec("pyarrow"):
        raise CrawlError("Parquet needs pyarrow: pip install 'crawlrank[parquet]'.")
    return {"jsonl": _json_lines, "csv": _csv, "tsv": _tsv, "parquet": _parquet}[form]


def _json_lines(file: IO[bytes], columns: Columns, rows: Iterable[Row]) -> None:
    is_terminal = file.isatty()
    for row in rows:
        line = msgspec.json.encode({name: row[name] for name in columns})
        if not line.isascii():
            for line_end, escaped in _UNICODE_LINE_ENDS:
                if line_end[-1] in line:  # One byte is found much faster than several.
                    line = line.replace(line_end, escaped)
        file.write((printable(line.decode()).encode() if is_terminal else line) + b"\n")


def _csv(file: IO[bytes], columns: Columns, rows: Iterable[Row]) -> None:
    csv.writer(codecs.getwriter("utf-8")(file)).writerows(_cells(columns, rows))


def _tsv(file: IO[bytes], columns: Columns, rows: Iterable[Row]) -> None:
    text = codecs.getwriter("utf-8")(file)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(_cells(columns, rows))


def _cells(columns: Columns, rows: Iterable[Row]) -> Iterator[list[object]]:
    yield list(columns)
    for row in rows:
        yield [_cell(name, row[name]) for name in columns]


def _cell(name: str, value: object) -> object:
    value = " > ".join(value) if isinstance(value, list) else value
    if not isinstance(value, str):
        return value
    # There, tabs indent code and part a table's cells.
    parts = value.split("\t") if name in ("text", "markdown") else [value]
    return as_cell("\t".join(map(printable, parts)))


def _parquet(file: IO[bytes], columns: Columns, rows: Iterable[Row]) -> None:
    import pyarrow.parquet as pq

    schema = _schema_of(columns)
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for group in _groups(schema, iter(rows)):
            writer.write_table(group)


def arrow_table(columns: Columns, rows: Iterable[Row]) -> "pa.Table":
    import pyarrow as pa

    schema = _schema_of(columns)
    return pa.concat_tables(list(_groups(schema, iter(rows))) or [schema.empty_table()])


def _schema_of(columns: Columns) -> "pa.Schema":
    import pyarrow as pa

    types = {str: pa.string(), float: pa.float64(), int: pa.int64(), bool: pa.bool_()}
    types |= {list: pa.list_(pa.string()), bytes: pa.binary()}
    return pa.schema([(name, types[kind]) for name, kind in columns.items()])


def _groups(schema: "pa.Schema", rows: Iterator[Row]) -> Iterator["pa.Table"]:
    import pyarrow as pa

    while group := list(_next_group(rows)):
        yield pa.Table.from_pylist(group, schema)


def _next_group(rows: Iterator[Row]) -> Iterator[Row]:
    characters = 0
    for row in itertools.islice(rows, GROUP_ROWS):
        yield row
        characters += sum(len(value) for value in row.values() if isinstance(value, str | bytes))
        if characters >= GROUP_CHARACTERS:
            return
