"""A job's wanted pages as a tree of the folders in their URLs."""

import re
import sqlite3
from urllib.parse import unquote

from crawler.results.entries import Entry, State
from crawler.results.exports.order import Order, Receipt, writing
from crawler.results.exports.scratch import scratch_database
from crawler.text import printable
from crawler.web.urls import origin_of

# Below every character of a URL, so that a folder's contents sort straight after it.
_STEP = "\x01"
_SCHEMA = """
CREATE TABLE branches (path TEXT PRIMARY KEY, parent TEXT, title TEXT) WITHOUT ROWID;
CREATE INDEX branches_by_parent ON branches (parent, path);
"""
_IN_ORDER = """
SELECT path, title, path = (SELECT max(path) FROM branches WHERE parent = branch.parent)
FROM branches AS branch ORDER BY path
"""


def export_tree(order: Order) -> Receipt:
    pages = 0
    with scratch_database(_SCHEMA) as db, writing(order.to) as file:
        for entry in order.catalog.entries(State.PAGE, label="Sorting"):
            if entry.is_wanted:
                _add(db, entry)
                pages += 1
        rails: list[str] = []
        for path, title, is_last in db.execute(_IN_ORDER):
            *above, name = path.split(_STEP)
            rails[len(above) :] = ["    " if is_last else "│   "]
            lead = "".join(rails[1:-1]) + ("└── " if is_last else "├── ") if above else ""
            line = f"{lead}{_readable(name)}  {title or ''}".rstrip()
            file.write(f"{printable(line)}\n".encode())
    text = f"Wrote a tree of {pages:,} pages{f' to {order.to}' if order.to else ''}."
    return Receipt(text, {"pages": pages})


def _add(db: sqlite3.Connection, entry: Entry) -> None:
    root = origin_of(entry.url) + "/"
    path, mark, query = entry.url[len(root) :].partition("?")
    names = [root, *re.findall(r"[^/]*/|[^/]+", path), *filter(None, [mark + query])]
    row = (_STEP.join(names), _STEP.join(names[:-1]), entry.line.title)
    db.execute("REPLACE INTO branches VALUES (?, ?, ?)", row)
    for depth in range(len(names) - 1, 0, -1):
        folder = (_STEP.join(names[:depth]), _STEP.join(names[: depth - 1]))
        if not db.execute("INSERT OR IGNORE INTO branches VALUES (?, ?, NULL)", folder).rowcount:
            break


def _readable(name: str) -> str:
    """With the letters of other scripts unescaped. An escaped slash or line break stays."""

    def letters(escapes: re.Match[str]) -> str:
        text = unquote(escapes[0])
        return text if text.isprintable() and "\ufffd" not in text else escapes[0]

    return re.sub(r"(?i)(?:%[89a-f][0-9a-f])+", letters, name)
