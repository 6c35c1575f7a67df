"""Feeds that can be flushed before a commit, and appended to after a stop or a kill."""

import contextlib
import fcntl
import inspect
import os
import warnings
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import IO, Any

import msgspec
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exporters import CsvItemExporter, JsonItemExporter, JsonLinesItemExporter
from scrapy.extensions.feedexport import FeedExporter, FeedSlot, FileFeedStorage

from crawler.errors import CrawlError
from crawler.scheduling.feed_files import mend_lines, reopen_array
from crawler.store.appender import StorageError
from crawler.store.syncing import SyncedFiles
from crawler.text import as_cell

_LINE_FORMATS = ("jsonlines", "jsonl", "jl")
_FLAT = frozenset({str, int, float, bool, type(None)})


class DurableFeeds(FeedExporter):
    """Scrapy's feeds, with each item flushed as it comes, and no error passed over."""

    def __init__(self, crawler: Crawler) -> None:
        with warnings.catch_warnings():
            # What becomes of a file that exists is decided here, whatever Scrapy's default.
            warnings.filterwarnings("ignore", "The default value of the FEED_MODE")
            super().__init__(crawler)
        self._unwritten: dict[int, tuple[object, Exception]] = {}
        self._error: CrawlError | None = None
        self._files: dict[FeedSlot, IO[bytes]] = {}
        self._on_disk = SyncedFiles()

    def open_spider(self, spider: Spider) -> None:
        try:
            super().open_spider(spider)
        except Exception as error:  # Scrapy would log it, and crawl on into no feed.
            self._error = CrawlError(f"Cannot open the feeds: {error!r}")
        else:
            if len(self.slots) < len(self.feeds):
                self._error = CrawlError("Cannot open the feeds: see above.")

    def lock_files(self) -> None:
        """Only a file of JSON lines can take items from several workers. Changes no content."""
        self.check()
        for slot in self.slots:
            if slot in self._files or not (path := _local_file(slot)):
                continue
            shared = slot.format in _LINE_FORMATS and "postprocessing" not in slot.feed_options
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                file = self._files[slot] = path.open("a+b", buffering=0)
                fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
            except BlockingIOError:
                raise CrawlError(
                    f"Another worker is writing {path}. Give each its own file, or use .jsonl."
                ) from None
            except OSError as error:
                raise StorageError(path, error) from None
            if _mode_of(slot) == "append":
                _check_can_grow(slot, file)

    async def begin(self, was_used_by_job: Callable[[str], Awaitable[bool]]) -> None:
        """-O empties a file only when the job first uses it, so that resuming loses no item."""
        self.lock_files()
        for slot, file in self._files.items():
            assert isinstance(slot.storage, FileFeedStorage)
            is_ours = await was_used_by_job(str(Path(file.name).resolve()))
            if _mode_of(slot) == "create" and not is_ours and file.seek(0, os.SEEK_END):
                raise CrawlError(f"{file.name} exists, and its feed's mode is `create`.")
            slot.storage.write_mode = "ab"
            if _mode_of(slot) == "overwrite" and not is_ours:
                file.truncate(0)
            elif "postprocessing" not in slot.feed_options:
                _continue(slot, file)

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
                if isinstance(slot.storage, FileFeedStorage):
                    self._on_disk.note_change(slot.storage.path)
        except OSError as error:
            self._error = StorageError(", ".join(slot.uri for slot in slots), error)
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
            raise self._error


def durable_feeds(crawler: Crawler) -> DurableFeeds | None:
    """None if there are no feeds, or if the project exports them in its own way."""
    if crawler.settings.getdict("FEEDS") and not crawler.get_extension(FeedExporter):
        raise CrawlError("The feed cannot be written: see above. Try -o pages.jsonl.")
    return crawler.get_extension(DurableFeeds)


def numbered(uri: object, number: int) -> str:
    """pages.jsonl becomes pages-2.jsonl."""
    if str(uri).startswith("stdout:"):
        return str(uri)
    folder, slash, name = str(uri).rpartition("/")
    stem, dot, endings = name.partition(".")
    return f"{folder}{slash}{stem}-{number}{dot}{endings}"


class CsvExporter(CsvItemExporter):
    """Keeps crawled text from becoming a formula in a spreadsheet."""

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        return as_cell(super().serialize_field(field, name, value))


class JsonLinesExporter(JsonLinesItemExporter):
    """Several times quicker for a flat item, such as those of `generic`."""

    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(file, **options)
        self._is_usual = self.encoding == "utf-8" and self.fields_to_export is None
        self._is_usual &= self._kwargs.keys() <= {"ensure_ascii"} and not self.encoder.ensure_ascii

    def export_item(self, item: Any) -> None:
        if self._is_usual and type(item) is dict and _FLAT.issuperset(map(type, item.values())):
            self.file.write(msgspec.json.encode(item) + b"\n")
        else:
            super().export_item(item)


class _ContinuedJsonExporter(JsonItemExporter):
    def start_exporting(self) -> None:
        self.first_item = False


def _mode_of(slot: FeedSlot) -> str:
    """Of a local file. Before Scrapy 2.20 there was only `overwrite`."""
    options = slot.feed_options
    return options.get("mode") or ("overwrite" if options.get("overwrite") else "append")


def _local_file(slot: FeedSlot) -> Path | None:
    """None for a remote feed, a pipe or a device."""
    path = Path(slot.storage.path) if isinstance(slot.storage, FileFeedStorage) else None
    return path if path and (path.is_file() or path.is_dir() or not path.exists()) else None


def _check_can_grow(slot: FeedSlot, file: IO[bytes]) -> None:
    if slot.format == "xml" and file.seek(0, os.SEEK_END):
        raise _cannot_grow(file)


def _continue(slot: FeedSlot, file: IO[bytes]) -> None:
    _check_can_grow(slot, file)
    if not file.seek(0, os.SEEK_END):
        return
    if slot.format in _LINE_FORMATS:
        mend_lines(file)
    elif slot.format == "csv":
        options = {**slot.feed_options["item_export_kwargs"], "include_headers_line": False}
        slot.feed_options = {**slot.feed_options, "item_export_kwargs": options}
    elif slot.format == "json":
        if not reopen_array(file):
            raise _cannot_grow(file)
        if file.seek(0, os.SEEK_END):
            slot.exporters = {**slot.exporters, "json": _ContinuedJsonExporter}
        slot.store_empty = True  # The array must be closed again, even with no new item.


def _cannot_grow(file: IO[bytes]) -> CrawlError:
    return CrawlError(f"Adding to {file.name} would spoil it. Name a new file, or use .jsonl.")
