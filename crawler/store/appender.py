"""A file that grows by whole records."""

import contextlib
import fcntl
import os
import time
from pathlib import Path

from crawler.errors import CrawlError


class StorageError(CrawlError):
    def __init__(self, where: object, error: OSError) -> None:
        super().__init__(
            f"Cannot write to {where}: {error.strerror or error}. No page that was not stored "
            "counts as done; mend this and run the same command to resume."
        )


class Appender:
    """Unbuffered: once `append` returns, the record outlives the process. Locked while open."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = 0
        self.begun_at = 0.0
        self._descriptor: int | None = None

    def append(self, record: bytes) -> int:
        """Returns the record's offset."""
        try:
            if self._descriptor is None:
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND
                self._descriptor = os.open(self.path, flags, 0o666)
                fcntl.flock(self._descriptor, fcntl.LOCK_EX)
                self.begun_at = time.monotonic()
            rest = memoryview(record)
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
        except OSError as error:
            with contextlib.suppress(OSError):
                if self._descriptor is not None:
                    os.ftruncate(self._descriptor, self.size)
            raise StorageError(self.path, error) from None
        self.size += len(record)
        return self.size - len(record)

    def release(self) -> None:
        """Says that it is finished, without waiting for the disk as `close` does."""
        if self._descriptor is not None:
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)

    def close(self) -> None:
        if self._descriptor is not None:
            descriptor, self._descriptor = self._descriptor, None
            try:
                os.fsync(descriptor)
            except OSError as error:
                raise StorageError(self.path, error) from None
            finally:
                os.close(descriptor)


def is_being_written(path: Path) -> bool:
    """The kernel frees a writer's lock however the writer ends."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
