"""Where all that is derived from a job's files is kept. It can be deleted at any time.

It lies beside the job's folder, so that copying several machines' folders into one cannot mix it.
"""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path


def cache_of(folder: Path) -> Path:
    return folder.parent / ".cache" / folder.name


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Waits for any other process or thread that holds the same file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
