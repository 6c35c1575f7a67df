"""Feeds that can be flushed before a commit, and appended to after a stop or a kill."""

import contextlib
import inspect
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter, FeedSlot, FileFeedStorage
from scrapy.utils.misc import build_from_crawler

from crawler.console.display import WORKER_NUMBER
from crawler.errors import CrawlError
from crawler.frontier.job import SyncRecord
from crawler.frontier.roster import Roster
from crawler.scheduling.feed_exporters import IN_PLACE_OF
from crawler.scheduling.feed_files import LINE_FORMATS, check_can_grow, continue_in, mode_of
from crawler.scheduling.feed_history import FeedHistory, history_for
from crawler.scheduling.feed_locks import LockedFiles
from crawler.scheduling.feed_remote import RemoteFeeds, SpoolStorage, is_remote, without_secrets
from crawler.scheduling.feed_series import Series, is_series
from crawler.store.appender import StorageError
from crawler.store.syncing import SyncedFiles


class DurableFeeds(FeedExporter):
    """Scrapy's feeds, with each item flushed as it comes, and no error passed over."""

    def __init__(self, crawler: Crawler) -> None:
        with warnings.catch_warnings():
            # What becomes of a file that exists is decided here, whatever Scrapy's default.
            warnings.filterwarnings("ignore", "The default value of the FEED_MODE")
            super().__init__(crawler)
        self._unwritten: dict[int, tuple[object, Exception]] = {}
        self._error: CrawlError | None = None
        self._files = LockedFiles()
        self._history: FeedHistory | None = None
        self._sync: SyncRecord | None = None
        self._remote: RemoteFeeds | None = None
        self._has_reported = False
        self._series = {
            template: Series(template, options, self._files)
            for template, options in self.feeds.items()
            if is_series(template)
        }
        for template, series in self._series.items():
            self.feeds[template]["uri_params"] = series
        self.exporters = {name: IN_PLACE_OF.get(it, it) for name, it in self.exporters.items()}
        crawler.signals.connect(self._on_slot_closed, signals.feed_slot_closed)
        self._on_disk = SyncedFiles()

    def open_spider(self, spider: Spider) -> None:
        try:
            super().open_spider(spider)
        except Exception as error:  # Scrapy would log it, and crawl on into no feed.
            self._error = CrawlError(f"Cannot open the feeds: {error!r}")
        else:
            if len(self.slots) < len(self.feeds):
                self._error = CrawlError("Cannot open the feeds: see above.")
            else:
                self._series = {uri: it for uri, it in self._series.items() if it.has_many_names}

    def lock_files(self) -> None:
        """Only a file of JSON lines can take items from several workers. Changes no content."""
        self.check()
        for slot, path in self._single_files():
            if path in self._files:
                continue
            is_shared = slot.format in LINE_FORMATS and "postprocessing" not in slot.feed_options
            if not (file := self._files.lock(path, is_shared)):
                raise CrawlError(
                    f"Another worker is writing {path}. Give each its own file, or use .jsonl."
                )
            if mode_of(slot.feed_options) == "append":
                check_can_grow(slot, file)

    def note_sync(self, sync: SyncRecord | None) -> None:
        """Before `begin`."""
        self._sync = sync

    async def begin(self, roster: Roster, spools: Path) -> None:
        """-O empties a feed only when the job or the sync first uses it: a resume loses nothing."""
        self.lock_files()
        self._history = history = await history_for(roster, self._sync)
        remote = [slot for slot in self.slots if is_remote(slot.storage)]
        self._remote = RemoteFeeds(self.crawler, remote, spools, self._files, history)
        with _naming(spools):
            await self._remote.resume(remote, self.storages)
        for slot, path in self._single_files():
            with _naming(path):
                self._begin_file(slot, path, is_ours=await history.note_file(path))
                is_numbered = self.settings.getint(WORKER_NUMBER) > 0
                if is_numbered and mode_of(slot.feed_options) == "overwrite":
                    for stale in history.stale_beside(path):
                        if self._files.lock(stale):
                            self._files.remove(stale)
        for slot in self.slots:
            if series := self._series.get(slot.uri_template):
                with _naming(without_secrets(slot.uri)):
                    await self._begin_series(slot, series, history, is_spooled=slot in remote)

    async def send_leftovers(self, roster: Roster, spools: Path) -> None:
        """For a job that is over: the items that an earlier run could not upload."""
        if not spools.is_dir():
            return
        remote = [slot for slot in self.slots if is_remote(slot.storage)]
        feeds = RemoteFeeds(self.crawler, remote, spools, self._files, await FeedHistory.of(roster))
        with _naming(spools):
            await feeds.send_leftovers()

    async def close_spider(self, spider: Spider) -> None:
        await super().close_spider(spider)
        with self._keeping_error():
            for series in self._series.values():
                series.drop_unused()
            if self._remote and not self._remote.error:
                await self._remote.send_leftovers()  # A worker may have been killed meanwhile.

    def _single_files(self) -> Iterator[tuple[FeedSlot, Path]]:
        for slot in self.slots:
            if slot.uri_template not in self._series and (path := _local_file(slot)):
                yield slot, path

    def _begin_file(self, slot: FeedSlot, path: Path, is_ours: bool) -> None:
        assert isinstance(slot.storage, FileFeedStorage)
        file, mode = self._files[path], mode_of(slot.feed_options)
        if mode == "create" and not is_ours and file.seek(0, os.SEEK_END):
            raise CrawlError(f"{path} exists, and its feed's mode is `create`.")
        slot.storage.write_mode = "ab"
        if mode == "overwrite" and not is_ours:
            file.truncate(0)
        elif "postprocessing" not in slot.feed_options:
            continue_in(slot, file, is_ours)

    async def _begin_series(
        self, slot: FeedSlot, series: Series, history: FeedHistory, is_spooled: bool
    ) -> None:
        """Scrapy named the first file before the job was known."""
        maker: Any
        if is_spooled:
            series.begin_remote(lambda uri: history.has_remote(without_secrets(uri)))
            maker = self._remote
        elif _local_file(slot):
            await series.begin_local(history)
            maker = type(slot.storage)
        else:
            return
        slot.uri = series.next_uri()
        slot.batch_id = series.number
        options = slot.feed_options
        slot.storage = build_from_crawler(maker, self.crawler, slot.uri, feed_options=options)

    async def _on_slot_closed(self, slot: FeedSlot) -> None:
        if self._history and _local_file(slot) and (series := self._series.get(slot.uri_template)):
            with self._keeping_error():
                await series.finish_file(slot.uri, self._history)

    @contextlib.contextmanager
    def _keeping_error(self) -> Iterator[None]:
        """Scrapy would only log it."""
        try:
            with _naming("a feed"):
                yield
        except CrawlError as error:
            self._error = self._error or error

    def leave_untouched(self) -> None:
        """For a run that has not begun to crawl."""
        self.slots = []

    def item_scraped(self, item: Any, spider: Spider) -> Any:
        """Since Scrapy 2.20 its result must be awaited."""
        if self._error:
            return None
        if inspect.iscoroutinefunction(super().item_scraped):
            return self._export(item, spider)
        with self._flushing(item):
            return super().item_scraped(item, spider)

    async def _export(self, item: Any, spider: Spider) -> None:
        with self._flushing(item):
            await super().item_scraped(item, spider)

    @contextlib.contextmanager
    def _flushing(self, item: Any) -> Iterator[None]:
        """After each item, so that a buffer never spills half a line."""
        slots = self.slots
        try:
            yield
            for slot in {*slots, *self.slots}:  # A batch may just have ended.
                if slot.file and not slot.file.closed:
                    slot.file.flush()
                if slot.file and isinstance(slot.storage, FileFeedStorage | SpoolStorage):
                    self._on_disk.note_change(slot.storage.path)
        except OSError as error:
            uris = ", ".join(without_secrets(slot.uri) for slot in slots)
            self._error = StorageError(error.filename or uris, error)
        except CrawlError as error:
            self._error = error
        except Exception as error:
            self._unwritten[id(item)] = item, error
            raise

    def sync(self) -> None:
        try:
            self._on_disk.sync()
        except OSError as error:
            self._error = StorageError(error.filename or "a feed", error)
            raise self._error from None

    def error_in(self, item: object) -> Exception | None:
        """Why it was not written. Raises CrawlError once nothing more can be."""
        self.check()
        return self._unwritten.pop(id(item), (None, None))[1]

    def check(self) -> None:
        """Raises unless items can still be written."""
        if self._error:
            self.slots = []
        if error := self._error or (self._remote and self._remote.error):
            self._has_reported = True
            raise error

    def check_stored(self) -> None:
        """Once the feeds are closed. Raises what `check` has not."""
        if self._has_reported:
            return
        self.check()
        stats = self.crawler.stats.get_stats()
        if any(name.startswith("feedexport/failed_count/") for name in stats):
            raise CrawlError("A feed could not be stored: see above.")


def durable_feeds(crawler: Crawler) -> DurableFeeds | None:
    """None if there are no feeds, or if the project exports them in its own way."""
    if crawler.settings.getdict("FEEDS") and not crawler.get_extension(FeedExporter):
        raise CrawlError("The feed cannot be written: see above. Try -o pages.jsonl.")
    return crawler.get_extension(DurableFeeds)


@contextlib.contextmanager
def _naming(place: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(error.filename or place, error) from None


def _local_file(slot: FeedSlot) -> Path | None:
    """None for a remote feed, a pipe or a device."""
    path = Path(slot.storage.path) if isinstance(slot.storage, FileFeedStorage) else None
    return path if path and (path.is_file() or path.is_dir() or not path.exists()) else None
