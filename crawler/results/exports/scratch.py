"""A database for an export to sort in, so that its memory does not grow with the job."""

import contextlib
import sqlite3
from collections.abc import Iterator

from crawler.errors import CrawlError


@contextlib.contextmanager
def scratch_database(schema: str = "") -> Iterator[sqlite3.Connection]:
    """Its file has no name, so nothing is left of it even if the process is killed.

    Give a type to each column that is joined to a node, or SQLite will use no index on it.
    """
    try:
        with contextlib.closing(sqlite3.connect("")) as db:
            db.executescript(f"PRAGMA cache_size = -16000; PRAGMA journal_mode = OFF; {schema}")
            yield db
    except sqlite3.OperationalError as error:
        raise CrawlError(
            f"Cannot sort on disk: {error}. Set TMPDIR to a folder with more room."
        ) from None
