"""Finds what a power cut or a careless copy has left of a job's files, and mends them."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PurePath

import msgspec

from crawler.store.appender import is_being_written
from crawler.store.files import LOG_SUFFIX, WARC_SUFFIX, JobFiles, local_files
from crawler.store.page_log import PageLine
from crawler.store.syncing import sync_folder, sync_path
from crawler.store.warc_scan import Record, record_at, scan

# Of a file whose synced size is not known, this much at its end may have missed the disk.
UNSYNCED_BYTES = 64_000_000

# Whatever else a user keeps in the folder is not ours to mend.
_IS_OURS = re.compile(r"\d{8}-\d{6}-[0-9a-f]{8}[^/]*").fullmatch
_decode = msgspec.json.Decoder(PageLine).decode


class Holdings:
    """A job's files as they are now. A record counts as whole if it was synced, or can be read."""

    def __init__(self, folder: Path, synced: Mapping[str, int]) -> None:
        self.files = JobFiles(folder)
        self.logs = {name: each.size for name, each in self.files.listing(LOG_SUFFIX).items()}
        # After the logs, so that they hold every record of those lines.
        self.warcs = {name: each.size for name, each in self.files.listing(WARC_SUFFIX).items()}
        self._sound = {name: self._sound_part(name, synced) for name in self.warcs}
        self._synced = synced

    def lines(self, log: str, start: int = 0) -> Iterator[tuple[int, bytes, PageLine | None]]:
        """Each with its offset and its bytes. None for one that is torn or damaged."""
        return ((offset, raw, _line_in(raw)) for offset, raw in self._raw_lines(log, start))

    def standing_lines(self, logs: Collection[str]) -> Iterator[tuple[str, int, PageLine]]:
        """Each with its log and offset. No retry, and none that has turned out to be a wall's."""
        # A retraction may be in any log. Only the few lines that have the field are decoded for it.
        naming = (raw for log in logs for _, raw in self._raw_lines(log) if b'"retracts"' in raw)
        retracted = {(line.url, line.retracts) for line in map(_line_in, naming) if line}
        for log in logs:
            for offset, _, line in self.lines(log):
                if line and line.result != "retry" and (line.url, line.fetched_at) not in retracted:
                    yield log, offset, line

    def has_records(self, log: str, line: PageLine) -> bool:
        return all(self._has_record(*each) for each in _records_of(log, line))

    def mend(self, name: str, only_its_end: bool) -> None:
        """Leaves of one of the folder's own files only what can be read. Logs go first."""
        path = self.files.folder / name
        if is_being_written(path):
            return
        if name.endswith(LOG_SUFFIX):
            self._mend_log(path, self._synced.get(name, 0) if only_its_end else 0)
        else:
            self._mend_warc(path)

    def _raw_lines(self, log: str, start: int = 0) -> Iterator[tuple[int, bytes]]:
        with self.files.open(log) as file:
            file.seek(start)
            for raw in file:
                if start >= self.logs[log]:
                    return
                yield start, raw
                start += len(raw)

    def _sound_part(self, warc: str, synced: Mapping[str, int]) -> int:
        size = self.warcs[warc]
        if not (self.files.folder / warc).exists():
            return size  # A bucket has a file whole or not at all.
        return min(size, synced.get(PurePath(warc).name, max(size - UNSYNCED_BYTES, 0)))

    def _has_record(self, warc: str, offset: int, length: int) -> bool:
        end = offset + length
        if end <= self._sound.get(warc, 0):
            return True
        if end > self.warcs.get(warc, 0):
            return False
        with self.files.open(warc) as file:
            return isinstance(record_at(file, offset, end), Record)

    def _mend_log(self, path: Path, start: int) -> None:
        log = path.name
        if all(line and self.has_records(log, line) for _, _, line in self.lines(log, start)):
            sync_path(path)
            return
        # Under another name, since a reader goes on in a log from the byte at which it stopped.
        mended = path.with_name(mended_name(log))
        draft = path.with_name(f".{mended.name}")
        with draft.open("wb") as file:
            for _, raw, line in self.lines(log):
                if line and self.has_records(log, line):
                    file.write(raw)
        sync_path(draft)
        if draft.stat().st_size:
            draft.replace(mended)
        else:
            draft.unlink()
        path.replace(path.with_name(f".{log}.damaged"))
        sync_folder(path.parent)

    def _mend_warc(self, path: Path) -> None:
        size, synced = self.warcs[path.name], self._synced.get(path.name, 0)
        end = synced if synced <= size else 0
        with path.open("r+b") as file:
            # From a little before its end, the scan finds its way to the next record.
            start = end or max(size - UNSYNCED_BYTES, 0)
            for found in scan(file, size, start):
                if isinstance(found, Record):
                    end = found.offset + found.length
            if end < size and (end or not start):
                file.truncate(end)
            os.fsync(file.fileno())
        if not path.stat().st_size:
            path.unlink()


def own_files(folder: Path) -> dict[str, int]:
    """The sizes of the logs and WARC files that are in the folder itself, the logs first."""
    found = local_files(folder, LOG_SUFFIX) | local_files(folder, WARC_SUFFIX)
    # An empty file may be one that its writer is about to lock.
    return {name: size for name, (size, _) in found.items() if size and _IS_OURS(name)}


def all_sizes(files: JobFiles) -> dict[str, int]:
    """By their bare names, wherever in the folder or the bucket they are."""
    sizes: dict[str, int] = {}
    for name, (size, _) in (files.listing(LOG_SUFFIX) | files.listing(WARC_SUFFIX)).items():
        bare = PurePath(name).name
        sizes[bare] = max(size, sizes.get(bare, 0))
    return sizes


def mended_name(log: str) -> str:
    return f"{log.removesuffix(LOG_SUFFIX)}m{LOG_SUFFIX}"


def beside(log: str, warc: str) -> str:
    """The name in the job's folder of a WARC file that a log names."""
    return log[: log.rfind("/") + 1] + warc


def _line_in(raw: bytes) -> PageLine | None:
    try:
        return _decode(raw) if raw.endswith(b"\n") else None
    except (msgspec.DecodeError, UnicodeError):
        return None


def _records_of(log: str, line: PageLine) -> Iterator[tuple[str, int, int]]:
    if line.warc:
        yield beside(log, line.warc), line.offset or 0, line.length or 0
    if line.rendering:
        warc, offset, length = line.rendering
        yield beside(log, warc), offset, length
