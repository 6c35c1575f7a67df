"""A file that grows by whole records."""

import contextlib
import errno
import fcntl
import os
import threading
import time
from pathlib import Path

from crawler.errors import CrawlError
from crawler.store.syncing import sync_folder


class StorageError(CrawlError):
    def __init__(self, where: object, error: OSError) -> None:
        super().__init__(
            f"Cannot write to {where}: {error.strerror or error}. No page that was not stored "
            "counts as done; mend this and run the same command to resume."
        )


class Appender:
    """Unbuffered: once `append` returns, the record outlives the process. Locked while open.

    Once `sync` returns, it outlives a power cut too. Another thread may call that.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = 0
        self.synced = 0
        self.begun_at = 0.0
        self._descriptor: int | None = None
        self._is_released = False
        self._syncing = threading.RLock()
        self._failure: OSError | None = None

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
            self._is_released = True
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)

    def sync(self) -> None:
        with self._syncing:
            try:
                if self._descriptor is not None and self.synced < self.size and not self._failure:
                    self._sync(self._descriptor)
            except OSError as error:
                # For good: the system drops what it could not write, and a second try would pass.
                self._failure = error
        if self._failure:
            raise StorageError(self.path, self._failure)

    def close(self) -> None:
        with self._syncing:
            if self._descriptor is None:
                return
            try:
                self.sync()
            finally:
                os.close(self._descriptor)
                self._descriptor = None

    def _sync(self, descriptor: int) -> None:
        size = self.size
        os.fsync(descriptor)
        if not self.synced:
            sync_folder(self.path.parent)
        status = os.fstat(descriptor)
        if status.st_size < size or not (status.st_nlink or self._is_released):
            raise OSError(errno.ESTALE, "it was deleted or cut short while it was being written")
        self.synced = size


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
