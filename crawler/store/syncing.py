"""Gets files, and the names that lead to them, onto the disk."""

import contextlib
import errno
import os
from pathlib import Path


def sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sync_folder(folder: Path) -> None:
    """Without this a power cut can take a new file's name, however well the file is synced."""
    try:
        sync_path(folder)
    except OSError as error:
        # Some file systems cannot sync a folder, and one that we may not read is none of ours.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EACCES, errno.EROFS):
            raise


def sync_way_to(path: Path) -> None:
    """For a file whose folders may be new too."""
    for folder in path.resolve().parents:
        sync_folder(folder)


class SyncedFiles:
    """Files that others write. One thread notes their changes, and another syncs them."""

    def __init__(self) -> None:
        self._changed: set[str] = set()
        self._named: set[str] = set()

    def note_change(self, path: str) -> None:
        self._changed.add(path)

    def sync(self) -> None:
        for name in tuple(self._changed):
            self._changed.discard(name)
            # Not a pipe or a device, and not a batch that has had no item yet.
            if (path := Path(name)).is_file():
                with contextlib.suppress(FileNotFoundError):  # A spool that has just been sent.
                    sync_path(path)
                if name not in self._named:
                    sync_way_to(path)
                    self._named.add(name)
