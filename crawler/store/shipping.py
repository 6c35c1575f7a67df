"""Moves the finished files of a job's folder to its bucket."""

from pathlib import Path

from crawler.store.appender import is_being_written
from crawler.store.files import LOG_SUFFIX, WARC_SUFFIX, local_files
from crawler.store.folder import MARKER, bucket_of
from crawler.store.locks import holding


def finished_files(folder: Path) -> dict[str, int]:
    """Their sizes, in an order in which a log follows the WARC files that it names."""
    # Looked at in the other order: by the time a log is finished, so are its WARC files.
    logs = _finished(folder, LOG_SUFFIX)
    return _finished(folder, WARC_SUFFIX) | logs


def ship(folder: Path) -> int:
    """Returns how many files went. Processes that share the folder take turns."""
    with holding(folder / ".upload.lock", seconds=3600):
        names = finished_files(folder)
        # Only now: while we waited, a new life of the job may have taken the folder's name.
        if not (bucket := bucket_of(folder)):
            return 0
        if names and bucket.read(MARKER) is None:
            bucket.upload(MARKER, folder / MARKER)
        for name in names:
            bucket.upload(name, folder / name)
            (folder / name).unlink()
    return len(names)


def _finished(folder: Path, suffix: str) -> dict[str, int]:
    # An empty file may be one that its writer is about to lock.
    return {
        name: size
        for name, (size, _) in local_files(folder, suffix).items()
        if size and not is_being_written(folder / name)
    }
