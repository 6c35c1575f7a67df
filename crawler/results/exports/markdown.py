"""`export markdown`: a folder with a file for each page, and an `llms.txt` that lists them."""

import itertools
import json
import re
import sqlite3
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple
from urllib.parse import quote

from turbohtml import Element, Text

from crawler.pages.content import Content
from crawler.pages.content.markdown import markdown_of
from crawler.pages.lines import tidy
from crawler.pages.record import Record
from crawler.results.exports.corpus import Corpus
from crawler.results.exports.mirror.folder import ExportFolder, open_folder
from crawler.results.exports.mirror.names import Names, Stored
from crawler.results.exports.order import Order, Receipt
from crawler.results.exports.pages import columns_of
from crawler.results.exports.scratch import scratch_database
from crawler.web.urls import origin_of

_LONGEST_TITLE = 300
# JSON's strings are YAML's, but for these.
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_SCHEMA = "CREATE TABLE listed (origin, importance, path, title, summary, depth)"


class _Page(NamedTuple):
    contents: bytes
    record: Record


def export(order: Order) -> Receipt:
    assert order.to
    corpus = Corpus(order)
    fields = [name for name in columns_of(corpus) if name not in ("text", "markdown")]
    with (
        corpus.reading(partial(_page_of, fields)) as pages,
        scratch_database(_SCHEMA) as db,
        open_folder(order.to, db, "markdown") as folder,
    ):
        names = Names(db, folder.is_free)
        index = names.claim("", "llms", ".txt", "")
        names.assign(Stored(*page, url, ".md", True) for page, url in corpus.candidates())
        removed = folder.begin(itertools.chain([index], names.paths()))
        for page, (contents, record) in pages:
            path = names.path_of(*page)
            assert path
            folder.write(path, contents)
            about = (record.title or record.url, record.summary, record.depth)
            row = (origin_of(record.url), record.importance, path, *about)
            db.execute("INSERT INTO listed VALUES (?, ?, ?, ?, ?, ?)", row)
        removed += _finish(order, db, folder, index)
    receipt = corpus.receipt(removed=removed, index=str(order.to / index))
    text = f"{receipt.text}\n{order.to / index} lists them."
    text += f" Removed {removed:,} files of the earlier export." if removed else ""
    return Receipt(text, receipt.figures)


def _finish(order: Order, db: sqlite3.Connection, folder: ExportFolder, index: str) -> int:
    """Only now is it known which pages the filters have let through."""
    jobs = ", ".join(catalog.folder.name for catalog in order.catalogs)
    folder.write(index, (f"{line}\n".encode() for line in _index_lines(db, jobs)))
    written = (path for (path,) in db.execute("SELECT path FROM listed"))
    return folder.begin(itertools.chain([index], written))


def _page_of(fields: list[str], record: Record, content: Content) -> _Page:
    given = {name: value for name, value in record.fields(fields).items() if value is not None}
    matter = "".join(f"{name}: {_as_yaml(value)}\n" for name, value in given.items())
    return _Page(f"---\n{matter}---\n\n{content.markdown}\n".encode(errors="replace"), record)


def _as_yaml(value: object) -> str:
    if isinstance(value, float):
        return f"{value:f}"  # To YAML 1.1, 1e-05 is a string.
    text = json.dumps(value, ensure_ascii=False)
    return _NOT_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _index_lines(db: sqlite3.Connection, jobs: str) -> Iterator[str]:
    """As llmstxt.org has it. One site is named by its first page, and several by their jobs."""
    [(pages, origins)] = db.execute("SELECT count(*), count(DISTINCT origin) FROM listed")
    first = "SELECT title, summary FROM listed ORDER BY depth, importance DESC, path LIMIT 1"
    title, summary = db.execute(first).fetchone() if origins == 1 else (jobs, "")
    yield _line("h1", Text(title[:_LONGEST_TITLE]))
    yield "\n" + _line("blockquote", Text(summary or f"{pages:,} pages as Markdown."))
    rows = db.execute(
        "SELECT origin, path, title, summary FROM listed ORDER BY origin, importance DESC, path"
    )
    for origin, listed in itertools.groupby(rows, lambda row: row[0]):
        yield "\n" + _line("h2", Text(origin)) + "\n"
        for _, path, title, summary in listed:
            link = Element("a", {"href": quote(path)}, children=[Text(title[:_LONGEST_TITLE])])
            yield "- " + _line("p", link, Text(f": {summary}" if summary else ""))


def _line(tag: str, *parts: Element | Text) -> str:
    return tidy(markdown_of(Element(tag, children=list(parts))))
