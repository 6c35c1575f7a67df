"""One worker's files in a job's folder. No two workers, and no two runs, share a file."""

import itertools
import time
from pathlib import Path

from crawler.store.appender import Appender
from crawler.store.page_log import PageLog
from crawler.store.warc import WarcWriter


class Store:
    def __init__(self, folder: Path, worker: str, max_warc_bytes: int) -> None:
        stem = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{worker}"
        self.warc = WarcWriter(folder, stem, max_warc_bytes)
        self.page_log = PageLog(folder, stem)
        self._later_logs = (PageLog(folder, f"{stem}_{n:05}") for n in itertools.count(2))
        self._reported = {self.page_log.file: 0}
        self.warc.on_new_file = self._watch

    def grown(self) -> dict[Appender, int]:
        """The size of each file that has grown since the last call."""
        sizes = {file: file.size for file, size in self._reported.items() if file.size > size}
        self._reported = {file: file.size for file in (self.warc.file, self.page_log.file) if file}
        return sizes

    def _watch(self, file: Appender) -> None:
        self._reported[file] = 0

    def is_ripe(self, most_bytes: float, most_seconds: float) -> bool:
        now = time.monotonic()
        return any(
            file.size >= most_bytes or now - file.begun_at >= most_seconds for file in self._open()
        )

    def rotate(self) -> list[Appender]:
        """Goes on in new files. Returns the old ones, which are still to be closed."""
        for file in (files := self._open()):
            file.release()
        self.warc.file, self.page_log = None, next(self._later_logs)
        self._watch(self.page_log.file)
        return files

    def _open(self) -> list[Appender]:
        return [file for file in (self.warc.file, self.page_log.file) if file and file.begun_at]

    def close(self) -> None:
        self.warc.close()
        self.page_log.close()
