"""A terminal that is closed while the crawl still has things to say."""

import contextlib
import os
import sys
from collections.abc import Iterator

_STDERR = 2


@contextlib.contextmanager
def unless_closed() -> Iterator[None]:
    """Once a write to the standard error has failed, the rest goes nowhere.

    Not so for the standard output, which may be a feed.
    """
    try:
        yield
    except OSError:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), _STDERR)


def flush_unless_closed() -> None:
    """Python would exit with 120 over what it could not flush."""
    with unless_closed():
        sys.stderr.flush()
