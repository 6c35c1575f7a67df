"""Feeds that Scrapy uploads when they are closed, as to S3, GCS or FTP.

Their items go into a spool in the job's folder, which outlives a failed upload or a killed worker.
"""

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlparse

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import BlockingFeedStorage, FeedSlot, FTPFeedStorage
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.misc import build_from_crawler

from crawler.errors import CrawlError
from crawler.scheduling.feed_files import can_grow, continue_in, mode_of, seal
from crawler.scheduling.feed_history import FeedHistory
from crawler.scheduling.feed_locks import LockedFiles
from crawler.scheduling.feed_series import is_series
from crawler.scheduling.feed_spools import Label, Spool

logger = logging.getLogger(__name__)

_URI = re.compile(r"([^/]*//)?([^/]*@)?([^?]*)(.*)", re.DOTALL)


class NotSent(CrawlError):
    pass


def is_remote(storage: object) -> bool:
    """Whether it writes to a temporary file, in whose place it can be given a spool."""
    return getattr(type(storage), "open", None) is BlockingFeedStorage.open


def without_secrets(uri: str) -> str:
    return _URI.sub(r"\1\3", uri, count=1)


class RemoteFeeds:
    def __init__(
        self,
        crawler: Crawler,
        slots: list[FeedSlot],
        folder: Path,
        files: LockedFiles,
        history: FeedHistory,
    ) -> None:
        self.error: CrawlError | None = None
        self._crawler, self._folder, self._files, self._history = crawler, folder, files, history
        self._feeds = [_Feed(slot) for slot in slots]

    async def resume(self, slots: list[FeedSlot], storages: dict[str, Any]) -> None:
        """Takes the place of the feeds' storages, and goes on from what earlier runs have left."""
        for slot, feed in zip(slots, self._feeds, strict=True):
            storages[urlparse(slot.uri).scheme] = self
            feed.spool = self._earlier_spool(feed) if feed.keeps_spool else None
            if await self._history.begins_anew(feed.uri):
                self._empty_spool_of(feed)
        await self.send_leftovers()
        for slot, feed in zip(slots, self._feeds, strict=True):
            slot.storage = self.from_crawler(self._crawler, slot.uri, feed.options)
            if feed.spool:
                continue_in(slot, self._files[feed.spool.path], is_ours=True)
                slot.store_empty = True
            elif not self._history.is_free(feed.uri):
                slot.store_empty = False
        for life in self._folder.parent.glob("*"):  # Those before `fresh`.
            for spool in Spool.all_in(life) if life != self._folder else ():
                if spool.is_sent:
                    spool.remove()

    def from_crawler(self, crawler: Crawler, uri: str, feed_options: dict[str, Any]) -> Any:
        """Scrapy calls it for each batch's storage, and names its stats after the class."""
        feed = next(each for each in self._feeds if each.options is feed_options)
        return type(feed.storage_class.__name__, (SpoolStorage,), {})(self, feed, uri)

    async def send_leftovers(self) -> None:
        """Of workers that were killed, or could not send. Raises CrawlError."""
        for spool in Spool.all_in(self._folder):
            if spool.is_sent or not self._lock(spool):
                continue
            if not (feed := self._feed_for(spool)):
                text = "%s holds items for %s that were never sent. Give that feed to send them."
                logger.warning(text, spool.path, spool.label.uri)
                self._files.release(spool.path)
                continue
            seal(self._files[spool.path], feed.options)
            if spool.size > (spool.label.sent_size or 0):
                await self.send(spool, feed)
            else:
                self._files.release(spool.path)

    def open(self, feed: "_Feed", uri: str) -> Spool:
        if spool := feed.spool:
            feed.spool = None
            return spool
        label = Label(feed.name, without_secrets(uri), feed.kind, feed.keeps_spool)
        self._files.lock((spool := Spool.new(self._folder, label)).path)
        spool.save()
        return spool

    async def send(self, spool: Spool, feed: "_Feed") -> None:
        label = spool.label
        try:
            os.fsync(self._files[spool.path].fileno())
            if not (label.claimed or feed.appends):
                label.claimed = await self._history.claim_remote(label.uri)
                spool.save()
            storage = feed.storage_for(self._crawler, label)
            with spool.path.open("rb") as file:
                await ensure_awaitable(storage.store(file))
        except Exception as error:
            problem = (str(error) or type(error).__name__).rstrip(".")
            failure = NotSent(
                f"Cannot write the feed {label.claimed or label.uri}: {problem}. Its items are "
                f"kept in {spool.path}; mend this and run the command again to send them."
            )
            self.error = self.error or failure
            raise failure from None
        if label.claimed not in (None, label.uri):
            logger.warning("The job has used %s, so it has written %s.", label.uri, label.claimed)
        if label.is_kept:
            label.sent_size = spool.size
            spool.save()
        else:
            spool.remove()
        self._files.release(spool.path)

    def _empty_spool_of(self, feed: "_Feed") -> None:
        """So that the upload replaces the last one. Items that were never sent stay."""
        if (spool := feed.spool) and spool.is_sent and mode_of(feed.options) == "overwrite":
            spool.label.sent_size = 0
            spool.save()
            self._files[spool.path].truncate(0)

    def _earlier_spool(self, feed: "_Feed") -> Spool | None:
        for spool in self._candidates(feed):
            if not self._lock(spool):
                continue
            if self._feed_for(spool) is feed and spool.label.uri == feed.uri:
                seal(self._files[spool.path], feed.options)
                # One that was cut short would replace more items than it has.
                if spool.size >= (spool.label.sent_size or 0):
                    return spool
            self._files.release(spool.path)
        return None

    def _candidates(self, feed: "_Feed") -> Iterator[Spool]:
        for spool in Spool.all_in(self._folder):
            label = spool.label
            if label.kind == feed.kind and (label.uri == feed.uri or not spool.is_sent):
                yield spool

    def _lock(self, spool: Spool) -> bool:
        if not self._files.lock(spool.path):
            return False
        if not spool.reload():
            self._files.remove(spool.path)
        return spool.path in self._files

    def _feed_for(self, spool: Spool) -> "_Feed | None":
        """Its own; one beside it, as another worker's is; or else one that has taken its place."""
        label = spool.label
        feeds = [feed for feed in self._feeds if feed.kind == label.kind]
        own = [feed for feed in feeds if feed.name == label.feed]
        own += [feed for feed in feeds if _folder_of(feed.name) == _folder_of(label.feed)]
        if own or not feeds:
            return own[0] if own else None
        spool.label = Label(feeds[0].name, feeds[0].uri, label.kind, feeds[0].keeps_spool)
        spool.save()
        return feeds[0]


class _Feed:
    def __init__(self, slot: FeedSlot) -> None:
        self.name, self.uri = without_secrets(slot.uri_template), without_secrets(slot.uri)
        self.options, self.storage_class = slot.feed_options, type(slot.storage)
        self.kind = slot.format + " processed" * ("postprocessing" in self.options)
        can_append = isinstance(slot.storage, FTPFeedStorage)
        can_append |= "append" in getattr(slot.storage, "supported_modes", ())
        self.appends = can_append and mode_of(self.options, "overwrite") == "append"
        self.keeps_spool = can_grow(self.options) and not (self.appends or is_series(self.name))
        self.spool: Spool | None = None
        """An earlier run's, until this one adds to it."""
        self._with_secrets = slot.uri

    def storage_for(self, crawler: Crawler, label: Label) -> Any:
        ours, theirs = _URI.match(self._with_secrets), _URI.match(label.claimed or label.uri)
        assert ours and theirs
        uri = "".join(filter(None, [theirs[1], ours[2], theirs[3], ours[4]]))
        options = self.options
        if label.sent_size is not None:  # What is there is this spool, as it was.
            options = options | {"mode": "overwrite", "overwrite": True}
        storage_class: Any = self.storage_class
        return build_from_crawler(storage_class, crawler, uri, feed_options=options)


class SpoolStorage:
    path: str
    """Of the spool, once it is open."""

    def __init__(self, feeds: RemoteFeeds, feed: _Feed, uri: str) -> None:
        self._feeds, self._feed, self._uri = feeds, feed, uri

    def open(self, spider: Spider) -> IO[bytes]:
        self._spool = self._feeds.open(self._feed, self._uri)
        self.path = str(self._spool.path)
        return Path(self.path).open("ab")

    async def store(self, file: IO[bytes]) -> None:
        file.close()
        await self._feeds.send(self._spool, self._feed)


def _folder_of(uri: str) -> str:
    return uri.rpartition("/")[0]


def _is_not_ours(record: logging.LogRecord) -> bool:
    """The worker reports a failed upload, with no traceback and without the URI's password."""
    return not (record.exc_info and isinstance(record.exc_info[1], NotSent))


logging.getLogger(FeedSlot.__module__).addFilter(_is_not_ours)
