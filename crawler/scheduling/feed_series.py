"""A feed of many files: one whose URI has a batch's number or a time in it."""

import contextlib
import itertools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.extensions.feedexport import FileFeedStorage, apply_uri_params
from scrapy.utils.misc import load_object

from crawler.errors import CrawlError
from crawler.scheduling.feed_files import mode_of, seal
from crawler.scheduling.feed_history import FeedHistory
from crawler.scheduling.feed_locks import LockedFiles

_TIMES = ("time", "batch_time")


def is_series(template: str) -> bool:
    return bool(re.search(r"%\((?:batch_id|batch_time|time)\)", template))


class Series:
    """Gives each file a name that no earlier run and no other worker has used.

    Scrapy asks it for every name, as the feed's `uri_params`.
    """

    def __init__(self, template: str, options: dict[str, Any], files: LockedFiles) -> None:
        self.number = 0
        """Of the latest batch."""
        self._template, self._options, self._files = template, options, files
        self._mode = mode_of(options)
        self._users_params = options["uri_params"] and load_object(options["uri_params"])
        self._is_timed = False
        self._take: Callable[[str], bool] | None = None
        self._given: tuple[dict[str, Any], Spider]
        self._taken: set[Path] = set()

    def __call__(self, params: dict[str, Any], spider: Spider) -> dict[str, Any]:
        self._given = params, spider
        return self._next_params() if self._take else self._params(params["batch_id"])

    @property
    def has_many_names(self) -> bool:
        """Not if the time is cut down to a date, say. Once Scrapy has asked for a name."""
        return self._uri(1) != self._uri(2, suffix="-2")

    def next_uri(self) -> str:
        return apply_uri_params(self._template, self._next_params())

    def begin_remote(self, is_used: Callable[[str], bool]) -> None:
        self._begin(lambda uri: not is_used(uri))

    async def begin_local(self, history: FeedHistory) -> None:
        self._begin(lambda uri: self._take_file(_path_of(uri), history))
        # Each file is empty and locked by the time that Scrapy opens it.
        self._options |= {"mode": "append", "overwrite": False}
        # Before the note, after which other workers begin to write theirs.
        earlier = [] if self._is_timed else self._earlier_files(history)
        is_ours = self._is_timed or await history.note_file(_path_of(self._uri(1)))
        for path in earlier:
            if self._mode == "create" and not is_ours:
                raise CrawlError(f"{path} exists, and its feed's mode is `create`.")
            if not (file := self._files.lock(path)):
                continue
            if self._mode == "overwrite" and not is_ours:
                self._files.remove(path)
                continue
            if is_ours and (path == earlier[0] or not history.has_file(path)):
                seal(file, self._options)
            self._files.release(path)

    async def finish_file(self, uri: str, history: FeedHistory) -> None:
        """Its name is noted, so that it is not used again even if the file is taken away."""
        if (path := _path_of(uri)) in self._taken:
            self._taken.remove(path)
            os.fsync(self._files[path].fileno())
            self._files.release(path)
            with contextlib.suppress(CrawlError):  # The worker reports a fault of Redis.
                await history.note_batch(path)

    def drop_unused(self) -> None:
        for path in self._taken:
            if not self._files[path].seek(0, os.SEEK_END):
                self._files.remove(path)
        self._taken.clear()

    def _begin(self, take: Callable[[str], bool]) -> None:
        self._take = take
        self._is_timed = self._uri(1) != self._uri(1, suffix="-2")

    def _next_params(self) -> dict[str, Any]:
        assert self._take
        tried = None
        self.number += 1
        for attempt in itertools.count(1):
            params = self._params(self.number, suffix=f"-{attempt}" if attempt > 1 else "")
            if (uri := apply_uri_params(self._template, params)) == tried:
                break
            if self._take(tried := uri):
                return params
            if not self._is_timed:
                self.number += 1
        raise CrawlError("A feed's `uri_params` gives a name that has been used, and no other.")

    def _params(self, number: int, suffix: str = "") -> dict[str, Any]:
        given, spider = self._given
        params = given | {name: given[name] + suffix for name in _TIMES} | {"batch_id": number}
        return (self._users_params and self._users_params(params, spider)) or params

    def _uri(self, number: int, suffix: str = "") -> str:
        return apply_uri_params(self._template, self._params(number, suffix))

    def _earlier_files(self, history: FeedHistory) -> list[Path]:
        paths: dict[Path, bool] = {}
        for path in map(_path_of, map(self._uri, itertools.count(1))):
            if path in paths or not (path.exists() or history.has_file(path)):
                break
            paths[path] = path.exists()
        return [path for path, exists in paths.items() if exists]

    def _take_file(self, path: Path, history: FeedHistory) -> bool:
        if history.has_file(path) or not (file := self._files.lock(path)):
            return False
        if file.seek(0, os.SEEK_END):
            self._files.release(path)
            return False
        self._taken.add(path)
        return True


def _path_of(uri: str) -> Path:
    return Path(FileFeedStorage(uri).path)
