"""Reads parts of files in a bucket with few requests, and with no disk."""

import errno
import io
from collections import OrderedDict
from typing import Any

from crawler.store.bucket import Bucket

BLOCK_BYTES = 2 << 20
MOST_BLOCKS = 64
# Reads that jump about a large job would else fetch a whole block for each page.
MOST_FETCHED_PER_BYTE_USED = 8


class ReadAhead:
    def __init__(self, bucket: Bucket) -> None:
        self._bucket = bucket
        self._blocks: OrderedDict[tuple[str, int], bytes] = OrderedDict()
        self._allowance = BLOCK_BYTES * MOST_BLOCKS

    def read(self, name: str, offset: int, length: int) -> bytes:
        """Up to the end of the block that `offset` is in."""
        number, start = divmod(offset, BLOCK_BYTES)
        length, key = min(length, BLOCK_BYTES - start), (name, number)
        earned = length * MOST_FETCHED_PER_BYTE_USED
        self._allowance = min(self._allowance + earned, BLOCK_BYTES * MOST_BLOCKS)
        if key not in self._blocks:
            if self._allowance < BLOCK_BYTES:
                return self._fetch(name, offset, length)
            self._blocks[key] = self._fetch(name, number * BLOCK_BYTES, BLOCK_BYTES)
            self._allowance -= len(self._blocks[key])
            if len(self._blocks) > MOST_BLOCKS:
                self._blocks.popitem(last=False)
        self._blocks.move_to_end(key)
        return self._blocks[key][start : start + length]

    def _fetch(self, name: str, offset: int, length: int) -> bytes:
        if (found := self._bucket.read(name, offset, length)) is None:
            raise FileNotFoundError(errno.ENOENT, f"Neither on this disk nor in {self._bucket}")
        return found


class RemoteFile(io.RawIOBase):
    def __init__(self, source: ReadAhead, name: str) -> None:
        self._source, self._name, self._at = source, name, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._at = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._at}[whence]
        return self._at

    def readinto(self, buffer: Any, /) -> int:
        found = self._source.read(self._name, self._at, len(buffer))
        buffer[: len(found)] = found
        self._at += len(found)
        return len(found)
