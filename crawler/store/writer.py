"""One worker's files in a job's folder. No two workers, and no two runs, share a file."""

import time
from pathlib import Path

from crawler.store.page_log import PageLog
from crawler.store.warc import WarcWriter


class Store:
    def __init__(self, folder: Path, worker: str, max_warc_bytes: int) -> None:
        stem = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{worker}"
        self.warc = WarcWriter(folder, stem, max_warc_bytes)
        self.page_log = PageLog(folder, stem)

    def close(self) -> None:
        self.warc.close()
        self.page_log.close()
