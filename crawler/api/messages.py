"""What a caller and its worker say over the socket between them.

The caller sends an `Order`, then a byte for each page that it has had, and hangs up to stop the
worker. The worker sends `Joined`, then a `Held` for each page. Its progress and its errors go by
its standard error, and how it ended by its exit status.
"""

import io
import pickle
import socket
import struct
from collections.abc import Mapping
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

RECEIPT = b"."
ENDPOINT = "AWS_ENDPOINT_URL"
STOPPED = 3
"""The exit status of a worker that has left its job unfinished, with no fault."""
LEAVING_SECONDS = 15
"""A worker that takes longer than this to stop is killed."""
_SIZE = struct.Struct("<Q")
_READ_BYTES = 100_000


class Order(NamedTuple):
    arguments: dict[str, str]
    settings: list[Mapping[str, Any]]
    """The later overrule the earlier."""


class Joined(NamedTuple):
    job: str
    job_id: str
    folder: Path
    had_ended: bool
    """Whether the job had finished before this worker came."""
    done: int
    rules: list[dict[str, Any]]
    endpoint: str | None
    """That of its bucket."""


class Unimportable(pickle.PicklingError):
    pass


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        if isinstance(value, type | FunctionType):
            import_path(value)
        return NotImplemented


def import_path(value: type | FunctionType) -> str:
    """Raises Unimportable if another process could not find it."""
    if value.__module__ == "__main__" or "<" in value.__qualname__:
        raise Unimportable(
            f"the crawl runs in a process of its own, which cannot import {value.__name__}. "
            "Define it at the top of a module other than your script or notebook"
        )
    return f"{value.__module__}.{value.__qualname__}"


def check_sendable(value: object) -> None:
    """Raises whatever pickling it does."""
    _Pickler(io.BytesIO()).dump(value)


def packed(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return _SIZE.pack(len(data)) + data


class Inbox:
    """It holds at most one message and one read, so a sender cannot get far ahead."""

    def __init__(self, line: socket.socket) -> None:
        self.has_ended = False
        self._line, self._data = line, bytearray()

    def read(self) -> None:
        """Waits for more bytes, or for the end."""
        try:
            data = self._line.recv(_READ_BYTES)
        except ConnectionError:
            data = b""
        self._data += data
        self.has_ended = not data

    def take(self) -> Any:
        """The next message, or None if it has not all been read."""
        if len(self._data) < _SIZE.size:
            return None
        if len(self._data) < (end := _SIZE.size + _SIZE.unpack_from(self._data)[0]):
            return None
        with memoryview(self._data)[_SIZE.size : end] as data:
            message = pickle.loads(data)
        del self._data[:end]
        return message
