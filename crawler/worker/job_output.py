"""A worker's share of a job's output: its files, the job's description, uploads and feeds."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import msgspec
from scrapy.settings import BaseSettings

from crawler.config.settings import Config
from crawler.console.display import Display
from crawler.frontier.frontier import Frontier
from crawler.frontier.partition import together
from crawler.frontier.roster import FEEDS_ARE_NOTED
from crawler.jobs.earlier import DESCRIBED
from crawler.jobs.scope import CrawlScope
from crawler.state.ledger import FileEntry
from crawler.store.folder import BUCKET, RECORD, claim_folder
from crawler.store.writer import Store
from crawler.web.robots import product_token
from crawler.worker.archive import Archive
from crawler.worker.output import Feeds
from crawler.worker.shutdown import Shutdown
from crawler.worker.uploads import Uploads, storage_for


class JobOutput:
    def __init__(
        self,
        settings: BaseSettings,
        config: Config,
        frontier: Frontier,
        scope: CrawlScope,
        feeds: Feeds | None,
        display: Display,
        shutdown: Shutdown,
    ) -> None:
        job, bucket = frontier.job, storage_for(settings).bucket
        self._frontier, self._scope, self._feeds, self._display = frontier, scope, feeds, display
        self._folder = config.crawl_dir / job.name
        self._spools = self._folder / ".feeds" / job.id
        self._agent = product_token(config.robots_agent)
        self._described: object = None
        self._store: Store | None = None
        self._uploads: Uploads | None = None
        if config.store or bucket:
            self._store = Store(self._folder, frontier.worker, config.max_warc_bytes)
            if bucket:
                self._uploads = Uploads(
                    settings, (job.name, job.id), self._store, display.note, shutdown.fail
                )
        self.archive = Archive(self._store)
        self.location: int | None = None
        # Its own, since name lookups can fill the loop's. Syncs at one time share the disk's wait.
        self._threads = ThreadPoolExecutor(3, "sync")

    @property
    def has_files(self) -> bool:
        return bool(self._store or self._feeds)

    async def sync(self) -> dict[str, bytes]:
        sizes = self._store.grown() if self._store else {}
        loop, location = asyncio.get_running_loop(), self.location or 0
        syncs = [file.sync for file in sizes] + ([self._feeds.sync] if self._feeds else [])
        await together(loop.run_in_executor(self._threads, sync) for sync in syncs)
        return {
            f.path.name: FileEntry(size, location, location).pack() for f, size in sizes.items()
        }

    @property
    def place(self) -> str:
        """Where the results are."""
        return str(self._uploads.place if self._uploads else self._folder) if self._store else ""

    @property
    def is_behind(self) -> bool:
        return bool(self._uploads and self._uploads.is_behind)

    async def begin(self) -> None:
        if self._uploads:
            await self._uploads.begin()

    async def open(self) -> None:
        """Once it is known that the worker will crawl."""
        self.describe_job()
        if not (self._frontier.counts.done or self._frontier.job.was_rebuilt):
            await self._frontier.roster.note_feed(FEEDS_ARE_NOTED)
        if self._feeds:
            await self._feeds.begin(self._frontier.roster, self._spools)

    def close(self) -> None:
        self._threads.shutdown(wait=False)
        if self._store:
            self._store.close()

    def check(self) -> None:
        """An item of `start()` has no page that would learn of a feed's failure."""
        if self._feeds:
            self._feeds.check()

    async def take_up_leftovers(self) -> None:
        """Of a job that is over, there may still be an earlier worker's files to upload."""
        if self._uploads:
            await self._scope.catch_up()
            self.describe_job()
        if self._feeds:
            await self._feeds.send_leftovers(self._frontier.roster, self._spools)

    async def finish(self, is_hurried: bool) -> None:
        if self._uploads:
            await self._uploads.finish(is_hurried=is_hurried)
        if self._feeds:
            self._feeds.check_stored()

    def describe_job(self) -> None:
        """Keeps in the job's folder what its readers need, with no Redis."""
        job, networks = self._frontier.job, sorted(self._scope.guard.seed_networks)
        if not self._store or self._described == (job.revision, networks):
            return
        self._described = job.revision, networks
        record = msgspec.to_builtins(job)
        description = {name: record[name] for name in DESCRIBED} | {RECORD: record}
        description["agent"] = self._agent
        description |= {BUCKET: self.place} if self._uploads else {}
        if old := claim_folder(self._folder, job.id, description | {"seed_networks": networks}):
            self._display.note(f"Moved the earlier results to {old}.")
        if self._uploads:
            self._uploads.wake()
