"""Sends a worker's files to CRAWL_STORE_URL while it crawls, and once it has left the job."""

import asyncio
import contextlib
import os
import shlex
import signal
import time
from collections.abc import Callable
from pathlib import Path

from scrapy.settings import BaseSettings

from crawler.config import values
from crawler.config.settings import crawl_dir, given_bucket
from crawler.errors import CrawlError
from crawler.store.bucket import Bucket
from crawler.store.folder import MARKER, bucket_of, job_id_of, lives_of, read_marker
from crawler.store.shipping import finished_files, ship
from crawler.store.storage import Storage, announce
from crawler.store.writer import Store
from crawler.worker.shutdown import awaits_first_signal, handle_signals

UPLOAD_DEFAULTS = {
    "CRAWL_STORE_URL": "",
    "UPLOAD_BYTES": 64_000_000,
    "UPLOAD_SECONDS": 60,
    "UPLOAD_BACKLOG_BYTES": 1_000_000_000,
    "UPLOAD_OUTAGE_SECONDS": 3600,
}
TICK_SECONDS = 0.25
# How long a worker that has been told to stop goes on trying.
STOPPING_SECONDS = 3
_VARIABLES = {"AWS_ENDPOINT_URL": "AWS_ENDPOINT_URL", "AWS_REGION_NAME": "AWS_DEFAULT_REGION"}


def storage_for(settings: BaseSettings) -> Storage:
    # Scrapy's settings for the same things. In the environment, child processes have them too.
    for name, variable in _VARIABLES.items():
        if settings[name]:
            os.environ[variable] = str(settings[name])
    return Storage(crawl_dir(settings), given_bucket(settings))


async def check_bucket(settings: BaseSettings) -> None:
    """That it can be written, read and listed, if there is one."""

    def check(bucket: Bucket) -> None:
        bucket.write(".check/written", b"Crawlrank can write here.\n")
        bucket.read(".check/written")
        (bucket / ".check").files()

    if bucket := storage_for(settings).bucket:
        await asyncio.to_thread(check, bucket)


class Uploads:
    def __init__(
        self,
        settings: BaseSettings,
        job: tuple[str, str],
        store: Store,
        note: Callable[[str], None],
        fail: Callable[[Exception], None],
    ) -> None:
        """`job` is its name and its id."""

        def read(name: str, parser: Callable[[str], float]) -> float:
            return values.parse(name, settings.get(name, UPLOAD_DEFAULTS[name]), parser)

        storage = storage_for(settings)
        assert storage.bucket
        self._bucket, (self._name, self._id) = storage.bucket, job
        self.place = self._bucket / self._name / self._id
        self.is_behind = False
        """So much waits on the disk that the crawl should wait too."""
        self._folder = storage.crawl_dir / self._name
        self._store, self._note, self._fail = store, note, fail
        self._most_bytes = read("UPLOAD_BYTES", values.whole(1))
        self._most_seconds = read("UPLOAD_SECONDS", values.duration(0.001))
        self._most_backlog = read("UPLOAD_BACKLOG_BYTES", values.whole(1))
        self._patience = read("UPLOAD_OUTAGE_SECONDS", values.duration())
        self._tasks: list[asyncio.Task[None]] = []
        self._is_due, self._is_ending = asyncio.Event(), asyncio.Event()
        self._failing_since: float | None = None
        self._sent_marker = b""
        self._has_given_up = False

    async def begin(self) -> None:
        marker, known = read_marker(self._folder) or {}, bucket_of(self._folder)
        if marker.get("id") == self._id and known not in (None, self.place):
            raise CrawlError(
                f"The files of job {self._name} are in {known}, so CRAWL_STORE_URL cannot change. "
                f"If you have moved them, delete {self._folder / MARKER}."
            )
        await asyncio.to_thread(announce, self._bucket, self._name, self._id)

    def wake(self) -> None:
        """Whenever the job's marker has been written. Uploads start with the first."""
        if not self._tasks:
            self._tasks = [asyncio.create_task(self._rotate()), asyncio.create_task(self._send())]
        self._is_due.set()

    async def finish(self, is_hurried: bool) -> None:
        """Once the worker has written its last."""
        if not self._tasks:
            return
        if is_hurried:
            self._hurry()
        if awaits_first_signal():
            handle_signals(self._on_signal)
        self._is_ending.set()
        self._is_due.set()
        await asyncio.wait(self._tasks)
        await asyncio.to_thread(self._store.close)
        while not (self._has_given_up or await self._try()):
            await asyncio.sleep(1)

    def _hurry(self) -> None:
        self._patience = min(self._patience, STOPPING_SECONDS)

    def _on_signal(self, *_: object) -> None:
        """Scrapy's answer to a second one would be to exit with 0."""
        handle_signals(signal.SIG_DFL)
        self._hurry()

    async def _rotate(self) -> None:
        while not self._is_ending.is_set():
            try:
                if self._store.is_ripe(self._most_bytes, self._most_seconds):
                    for file in self._store.rotate():
                        await asyncio.to_thread(file.close)
                    await self._weigh_backlog()
                    self._is_due.set()
            except (CrawlError, OSError) as error:
                self._fail(error)
                return
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._is_ending.wait(), TICK_SECONDS)

    async def _send(self) -> None:
        while True:
            # Also unasked, for what a killed worker has left.
            with contextlib.suppress(TimeoutError):
                pause = 1 if self._failing_since or self.is_behind else self._most_seconds
                await asyncio.wait_for(self._is_due.wait(), pause)
            if self._is_ending.is_set():
                return
            self._is_due.clear()
            try:
                await self._try()
                await self._weigh_backlog()
            except (CrawlError, OSError) as error:
                if not self._is_ending.is_set():  # Or else `finish` reports it.
                    self._has_given_up = True
                    self._fail(error)
                return

    async def _weigh_backlog(self) -> None:
        waiting = sum((await asyncio.to_thread(finished_files, self._folder)).values())
        if waiting > self._most_backlog and not self.is_behind:
            self._note(f"The crawl waits for {waiting / 1e6:,.0f} MB to be uploaded.")
        self.is_behind = waiting > self._most_backlog

    async def _try(self) -> bool:
        """Raises once it has failed for too long."""
        try:
            await asyncio.to_thread(self._ship)
        except (CrawlError, OSError) as error:
            is_new, now = self._failing_since is None, time.monotonic()
            self._failing_since = self._failing_since or now
            if now - self._failing_since >= self._patience:
                where = shlex.quote(f"CRAWL_DIR={self._folder.parent.absolute()}")
                raise CrawlError(
                    f"{error} What has not been uploaded is safe in {self._folder}. To finish, "
                    f"run on this machine: crawlrank upload -s {where}"
                ) from None
            if is_new:
                self._note(f"{error} Trying again; the files wait in {self._folder}.")
            return False
        if self._failing_since:
            self._note(f"Uploads to {self._bucket} work again.")
        self._failing_since = None
        return True

    def _ship(self) -> None:
        if job_id_of(self._folder) == self._id:
            marker = (self._folder / MARKER).read_bytes()
            if marker != self._sent_marker:
                self.place.write(MARKER, marker)
                self._sent_marker = marker
        for folder in lives_of(self._folder):
            if self._is_ours(folder):
                ship(folder)

    def _is_ours(self, folder: Path) -> bool:
        """An earlier life may have had another bucket, which our keys need not open."""
        return str(bucket_of(folder)).startswith(f"{self._bucket / self._name}/")
