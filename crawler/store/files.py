"""A job's WARC files and page logs by name. Only here is it decided where one is read from."""

import contextlib
import io
from pathlib import Path, PurePath
from typing import IO

from crawler.store.bucket import Listed
from crawler.store.folder import bucket_of
from crawler.store.read_ahead import ReadAhead, RemoteFile

LOG_SUFFIX, WARC_SUFFIX = ".pages.jsonl", ".warc.gz"


class JobFiles:
    """Those in the job's folder, and those in the bucket that its marker names."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._bucket = folder, bucket_of(folder)
        self._remote = ReadAhead(self._bucket) if self._bucket else None

    def listing(self, suffix: str) -> dict[str, Listed]:
        # The folder first: a file leaves it only once it is in the bucket.
        found = local_files(self.folder, suffix)
        for name, listed in self._bucket.files().items() if self._bucket else ():
            if name.endswith(suffix) and not PurePath(name).name.startswith("."):
                found[name] = listed
        return dict(sorted(found.items()))

    def open(self, name: str) -> IO[bytes]:
        try:
            return (self.folder / name).open("rb")
        except FileNotFoundError:
            if not self._remote:
                raise
            return io.BufferedReader(RemoteFile(self._remote, name))

    def place_of(self, name: str) -> str:
        """For messages."""
        path = self.folder / name
        return f"{self._bucket}/{name}" if self._bucket and not path.exists() else str(path)


def local_files(folder: Path, suffix: str) -> dict[str, Listed]:
    """Also in folders within it, as another machine's files may be."""
    found = {}
    for path in sorted(folder.rglob(f"[!.]*{suffix}")):
        with contextlib.suppress(FileNotFoundError):  # Uploaded just now.
            status = path.stat()
            found[str(path.relative_to(folder))] = Listed(status.st_size, status.st_mtime)
    return found
