"""An export's folder. A list in it names the files that are ours; all others are left alone."""

import contextlib
import fcntl
import os
import sqlite3
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from crawler.errors import CrawlError

_DRAFT = ".crawlrank-mirror.part"
_HEADING = "# The files that `export {}` wrote, and may replace or remove. Format 1.\n"


@contextlib.contextmanager
def open_folder(
    path: Path, db: sqlite3.Connection, kind: str = "mirror"
) -> Iterator["ExportFolder"]:
    if path.exists() and not path.is_dir():
        raise CrawlError(f"{path} is a file, and the {kind} export needs a folder.")
    (root := path.resolve()).mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        stack.callback(os.close, handle := os.open(root, os.O_RDONLY))
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CrawlError(f"Another export is writing to {path}.") from None
        stack.callback((root / _DRAFT).unlink, missing_ok=True)
        yield ExportFolder(root, db, kind)


class ExportFolder:
    def __init__(self, root: Path, db: sqlite3.Connection, kind: str) -> None:
        self.root, self._db = root, db
        self._list, self._heading = root / f".crawlrank-{kind}", _HEADING.format(kind)
        db.execute("CREATE TABLE ours (path PRIMARY KEY, is_wanted) WITHOUT ROWID")
        db.executemany("INSERT OR IGNORE INTO ours VALUES (?, 0)", zip(self._listed()))

    def is_free(self, path: str, is_folder: bool) -> bool:
        """A symbolic link is never free, so no path leads out of the folder."""
        try:
            mode = os.lstat(f"{self.root}/{path}").st_mode
        except (FileNotFoundError, NotADirectoryError):
            return True
        if stat.S_ISDIR(mode):
            return is_folder
        is_ours = self._db.execute("SELECT 1 FROM ours WHERE path = ?", (path,)).fetchone()
        return stat.S_ISREG(mode) and bool(is_ours)

    def begin(self, paths: Iterable[str]) -> int:
        """Removes our files that are not among `paths`, and returns how many.

        `paths` are listed before they are written, so an export that breaks off disowns none.
        """
        self._db.execute("UPDATE ours SET is_wanted = 0")
        self._db.executemany("REPLACE INTO ours VALUES (?, 1)", zip(paths))
        gone = self._db.execute("SELECT path FROM ours WHERE NOT is_wanted")
        removed = sum(self._remove(self.root / path) for (path,) in gone)
        wanted = self._db.execute("SELECT path || char(10) FROM ours WHERE is_wanted")
        with self._draft().open("x", encoding="utf-8") as file:
            file.write(self._heading)
            file.writelines(line for (line,) in wanted)
        (self.root / _DRAFT).replace(self._list)
        return removed

    def write(self, path: str, contents: bytes | Iterable[bytes]) -> None:
        target, draft = self.root / path, self._draft()
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            file.writelines([contents] if isinstance(contents, bytes) else contents)
        draft.replace(target)

    def _draft(self) -> Path:
        (draft := self.root / _DRAFT).unlink(missing_ok=True)
        return draft

    def _listed(self) -> Iterator[str]:
        if not os.path.lexists(path := self._list):
            return
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            if lines.readline(len(self._heading)) != self._heading:
                raise CrawlError(
                    f"{path} is not a list of an export's files. Choose another folder."
                )
            yield from (line.removesuffix("\n") for line in lines if "\0" not in line)

    def _remove(self, path: Path) -> bool:
        is_inside = os.path.realpath(path) == str(path) and path.is_relative_to(self.root)
        if not is_inside or not path.is_file():
            return False
        path.unlink()
        with contextlib.suppress(OSError):
            while (path := path.parent) != self.root:
                path.rmdir()
        return True
