"""The feed files that this worker holds."""

import fcntl
import os
from pathlib import Path
from typing import IO

from crawler.store.appender import StorageError


class LockedFiles(dict[Path, IO[bytes]]):
    """The kernel frees a lock however its worker ends."""

    def lock(self, path: Path, is_shared: bool = False) -> IO[bytes] | None:
        """Makes the file if need be. None if another worker, or this one, has it."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            file = path.open("a+b", buffering=0)
            try:
                fcntl.flock(file, (fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
                is_ours = os.fstat(file.fileno()).st_nlink > 0  # Its holder may have removed it.
            except BlockingIOError:
                is_ours = False
        except OSError as error:
            raise StorageError(path, error) from None
        if not is_ours:
            file.close()
            return None
        self[path] = file
        return file

    def release(self, path: Path) -> None:
        self.pop(path).close()

    def remove(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        self.release(path)
