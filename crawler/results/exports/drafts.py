"""A file that takes its name only once it is whole, and leaves nothing if its writer is killed."""

import contextlib
import fcntl
import os
import secrets
import stat
from pathlib import Path
from typing import IO

_OPEN_FILES = Path("/proc/self/fd")


class Draft:
    """On Linux it has no name. Elsewhere, the next draft in its folder removes one that is left."""

    def __init__(self, target: Path) -> None:
        self._target = target
        self._path = target.with_name(f".crawlrank-{secrets.token_hex(8)}.part")
        _remove_abandoned(target.parent)
        nameless = _open_nameless(target.parent)
        self._has_name = not nameless
        self.file = nameless or self._path.open("xb")
        # The writer may close `file`.
        self._descriptor = os.dup(self.file.fileno())
        with contextlib.suppress(OSError):  # Where there are no locks, nothing is removed either.
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with contextlib.suppress(FileNotFoundError):
            os.fchmod(self._descriptor, stat.S_IMODE(target.stat().st_mode))

    def publish(self) -> None:
        self.file.close()
        if not self._has_name:
            # Only with a descriptor for the folder does Python follow the link. It is not used.
            source = _OPEN_FILES / str(self._descriptor)
            os.link(source, self._path, src_dir_fd=self._descriptor)
        self._path.replace(self._target)

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        os.close(self._descriptor)
        self.file.close()


def _open_nameless(folder: Path) -> IO[bytes] | None:
    if hasattr(os, "O_TMPFILE") and _OPEN_FILES.is_dir():
        with contextlib.suppress(OSError):  # Not every file system can.
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _remove_abandoned(folder: Path) -> None:
    for path in folder.glob(".crawlrank-[0-9a-f]*.part"):
        if path.is_file():
            with contextlib.suppress(OSError), path.open("r+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()
