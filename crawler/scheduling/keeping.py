"""A worker's share of the job's folder: its files, the job's description, and their uploads."""

from collections.abc import Callable

import msgspec
from scrapy.settings import BaseSettings

from crawler.config.settings import Config
from crawler.frontier.frontier import Frontier
from crawler.jobs.scope import CrawlScope
from crawler.scheduling.uploads import Uploads, storage_for
from crawler.store.folder import BUCKET, claim_folder
from crawler.store.writer import Store

_DESCRIBED = "identity topic ignored_parameters refresh_pages politeness safeguards".split()


class Keeping:
    def __init__(
        self,
        settings: BaseSettings,
        config: Config,
        frontier: Frontier,
        bounds: CrawlScope,
        note: Callable[[str], None],
        fail: Callable[[Exception], None],
    ) -> None:
        job, bucket = frontier.job, storage_for(settings).bucket
        self._frontier, self._bounds, self._note = frontier, bounds, note
        self._folder = config.crawl_dir / job.name
        self._described: object = None
        self.store: Store | None = None
        self._uploads: Uploads | None = None
        if config.store or bucket:
            self.store = Store(self._folder, frontier.worker, config.max_warc_bytes)
            if bucket:
                self._uploads = Uploads(settings, (job.name, job.id), self.store, note, fail)

    @property
    def place(self) -> str:
        """Where the results are."""
        return str(self._uploads.place if self._uploads else self._folder) if self.store else ""

    @property
    def is_behind(self) -> bool:
        return bool(self._uploads and self._uploads.is_behind)

    async def begin(self) -> None:
        if self._uploads:
            await self._uploads.begin()

    async def take_up_leftovers(self) -> None:
        """Of a job that is over, there may still be an earlier worker's files to upload."""
        if self._uploads:
            await self._bounds.catch_up()
            self.describe_job()

    async def finish(self, is_hurried: bool) -> None:
        if self._uploads:
            await self._uploads.finish(is_hurried=is_hurried)

    def describe_job(self) -> None:
        """Keeps in the job's folder what its readers need, with no Redis."""
        job, networks = self._frontier.job, sorted(self._bounds.guard.seed_networks)
        if not self.store or self._described == (job.revision, networks):
            return
        self._described = job.revision, networks
        description = {name: msgspec.to_builtins(getattr(job, name)) for name in _DESCRIBED}
        description |= {BUCKET: self.place} if self._uploads else {}
        if old := claim_folder(self._folder, job.id, description | {"seed_networks": networks}):
            self._note(f"Moved the earlier results to {old}.")
        if self._uploads:
            self._uploads.nudge()
