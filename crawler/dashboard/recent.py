"""A job's latest pages. The page asks every second, and a bucket is slow and charges for it."""

import asyncio
import time

from crawler.dashboard.threads import in_thread
from crawler.errors import CrawlError
from crawler.store.folder import bucket_of, job_id_of
from crawler.store.page_log import PageLine, latest_lines
from crawler.store.storage import Storage

BUCKET_SECONDS, WAIT_SECONDS = 15, 1


class Recent:
    def __init__(self, storage: Storage, name: str, job_id: str, count: int) -> None:
        self.lines: list[PageLine] = []
        self.problem: str | None = None
        self._storage, self._name, self._id, self._count = storage, name, job_id, count
        self._reading: asyncio.Future[None] | None = None
        self._due_at = 0.0

    async def update(self) -> None:
        if (not self._reading or self._reading.done()) and time.monotonic() >= self._due_at:
            self._reading = asyncio.ensure_future(in_thread(self._read))
            await asyncio.wait([self._reading], timeout=WAIT_SECONDS)

    def _read(self) -> None:
        is_remote = True
        try:
            folder = self._storage.folder_of(self._name, self._id)
            is_remote = bool(self._storage.bucket or bucket_of(folder))
            if job_id_of(folder) == self._id:
                self.lines = latest_lines(folder, self._count)
            self.problem = None
        except (CrawlError, OSError) as error:
            self.problem = str(error)
        self._due_at = time.monotonic() + BUCKET_SECONDS * is_remote
