"""Feeds that can be flushed before a commit, and appended to after a stop or a kill."""

import json
import os
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exporters import CsvItemExporter
from scrapy.extensions.feedexport import FeedExporter, FeedSlot, FileFeedStorage

from crawler.errors import CrawlError
from crawler.frontier.messages import Result
from crawler.scheduling.visit import current_visit
from crawler.store.appender import StorageError

_LINE_FORMATS = ("jsonlines", "jsonl", "jl")
_WHOLE_FILE_FORMATS = ("json", "xml")


class DurableFeeds(FeedExporter):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._error: CrawlError | None = None

    def open_spider(self, spider: Spider) -> None:
        try:
            super().open_spider(spider)
        except Exception as error:  # Scrapy would log it, and crawl on into no feed.
            self._error = CrawlError(f"Cannot open the feeds: {error!r}")

    def prepare_to_append(self) -> None:
        self.check()
        for slot in self.slots:
            path = _local_path(slot)
            if slot.itemcount or not path or not path.is_file() or not path.stat().st_size:
                continue
            if slot.feed_options.get("overwrite") or "postprocessing" in slot.feed_options:
                continue
            if slot.format in _WHOLE_FILE_FORMATS:
                raise CrawlError(
                    f"{path} exists, and adding to it would spoil its {slot.format.upper()}. "
                    "Name a new file, or use .jsonl, which can grow."
                )
            if slot.format in _LINE_FORMATS:
                _mend_last_line(path)
            elif slot.format == "csv":
                options = {**slot.feed_options["item_export_kwargs"], "include_headers_line": False}
                slot.feed_options = {**slot.feed_options, "item_export_kwargs": options}

    def leave_untouched(self) -> None:
        """A run that crawls nothing must not empty a file, even with -O."""
        self.slots = [slot for slot in self.slots if slot.itemcount]

    def item_scraped(self, item: Any, spider: Spider) -> None:
        visit = current_visit()
        if self._error or (visit and visit.result is Result.RETURNED):
            return
        try:
            super().item_scraped(item, spider)
            self._flush_slots()
        except OSError as error:
            self._error = StorageError(", ".join(slot.uri for slot in self.slots), error)
        except Exception as error:
            if visit:
                visit.end_as(Result.FAILED, f"feed raised {type(error).__name__}")
            raise

    def check(self) -> None:
        """Raises unless all items so far have left the process."""
        if self._error:
            self.slots = []
            raise self._error

    def _flush_slots(self) -> None:
        # After each item, so that the buffer never spills half a line.
        for slot in self.slots:
            if slot.file:
                slot.file.flush()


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
        cell = super().serialize_field(field, name, value)
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_formula else cell


def _local_path(slot: FeedSlot) -> Path | None:
    return Path(slot.storage.path) if isinstance(slot.storage, FileFeedStorage) else None


def _mend_last_line(path: Path) -> None:
    """Cut off half an item: its page was never committed, and will come again."""
    with path.open("r+b") as file:
        start, tail = file.seek(0, os.SEEK_END), b""
        while start and b"\n" not in tail:
            start = file.seek(max(start - max(len(tail), 1 << 16), 0))
            tail = file.read()
        if not (last := tail.rpartition(b"\n")[2]):
            return
        try:
            json.loads(last)
        except ValueError:
            if last.startswith(b"{"):
                file.truncate(file.tell() - len(last))
                return
        file.write(b"\n")
