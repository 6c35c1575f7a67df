"""Keeps what a replay has read in a temporary file, so that a large job need not fit in memory."""

import os
import pickle
import tempfile
import weakref
from array import array
from collections.abc import Callable
from typing import Generic, TypeVar

from isal import isal_zlib

from crawler.errors import CrawlError

T = TypeVar("T")


class Spool(Generic[T]):
    """A list that only grows. Each look-up gives a new copy."""

    def __init__(self) -> None:
        # Unbuffered, since it is read by its descriptor.
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts = array("q", [0])

    def append(self, value: T) -> int:
        """Returns its position."""
        packed = isal_zlib.compress(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), 1)
        self._starts.append(self._starts[-1] + len(packed))
        try:
            while packed:
                packed = packed[self._file.write(packed) :]
        except OSError as error:
            place = f"{tempfile.gettempdir()}, which TMPDIR chooses"
            raise CrawlError(f"Cannot write to {place}: {error.strerror}.") from None
        return len(self._starts) - 2

    def __getitem__(self, position: int) -> T:
        start, end = self._starts[position : position + 2]
        packed = os.pread(self._file.fileno(), end - start, start)
        value: T = pickle.loads(isal_zlib.decompress(packed))
        return value


def spooled(read: Callable[[int], T], nodes: int) -> Callable[[int], T]:
    """As `functools.cache`, for a function of the numbers below `nodes`."""
    spool, positions = Spool[T](), array("q", [-1]) * nodes

    def look_up(node: int) -> T:
        if positions[node] >= 0:
            return spool[positions[node]]
        value = read(node)
        positions[node] = spool.append(value)
        return value

    return look_up
