"""Where all that is derived from a job's files is kept. It can be deleted at any time.

It lies beside the job's folder, so that copying several machines' folders into one cannot mix it.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from crawler.store.locks import holding

# The holder may be indexing millions of pages.
LOCK_SECONDS = 6 * 3600


def cache_of(folder: Path) -> Path:
    return folder.parent / ".cache" / folder.name


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Waits for any other process or thread that holds the same file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with holding(path, LOCK_SECONDS):
        yield
