"""Who works on a job, whether its seeds are all in, and which feeds it has."""

import os
import socket
import sys
from collections.abc import Collection
from functools import cache
from pathlib import PurePath
from typing import Any

import msgspec

from crawler import __version__
from crawler.frontier.keys import Keys
from crawler.redis_io.connection import Connection
from crawler.redis_io.scripts import Script

_WHERE = f"{socket.gethostname()}, process {os.getpid()}"
FEEDS_ARE_NOTED = "all noted"
"""Among the feeds of a job that has noted each one, remote ones too, since its first page."""


class Presence(msgspec.Struct, frozen=True):
    workers: int
    loading: int
    """Sources of seeds that a living worker is loading."""
    abandoned: int
    """Sources of seeds whose loader has gone."""


class WorkerView(msgspec.Struct, frozen=True):
    worker: str
    where: str
    label: str
    seconds_ago: float
    version: str = "an earlier Crawlrank"


class PresenceScript(Script[Presence], frozen=True):
    """Its keys: workers, members, loaders, the refresh lock."""

    file = "frontier/lua/presence.lua"

    worker: str | None = None
    seconds: float = 0
    """Until it counts as dead."""
    loading: str | None = None
    where: str = ""
    label: str = ""
    version: str = ""


class ListWorkersScript(Script[list[WorkerView]], frozen=True):
    """Its keys: workers, members."""

    file = "frontier/lua/list_workers.lua"


class LoadScript(Script[bool], frozen=True):
    """Its keys: loaders, loaded."""

    file = "frontier/lua/load.lua"

    source: str
    seconds: float = 0
    is_complete: bool = False


class Roster:
    """A worker is on it, and keeps what it holds, for as long as it goes on signing in."""

    def __init__(self, connection: Connection, keys: Keys) -> None:
        self._connection = connection
        self._keys = keys
        self.label = ""

    async def presence(self) -> Presence:
        return await self._presence(PresenceScript())

    async def members(self) -> list[dict[str, Any]]:
        """Each living worker, as a WorkerView."""
        views = await self._connection.run(ListWorkersScript(), self._shared("workers", "members"))
        return [msgspec.structs.asdict(each) for each in sorted(views, key=lambda v: v.worker)]

    async def labels(self) -> dict[str, str]:
        return {member["worker"]: member["label"] for member in await self.members()}

    async def sign_in(self, worker: str, seconds: float, loading: str | None = None) -> Presence:
        script = PresenceScript(worker, seconds, loading, _WHERE, self.label, _version())
        return await self._presence(script)

    async def sign_out(self, worker: str, loading: str | None = None) -> None:
        await self._presence(PresenceScript(worker, seconds=0, loading=loading))

    async def begin_loading(self, source: str, seconds: float) -> bool:
        """Returns False if the source has been loaded already."""
        return not await self._load(LoadScript(source, seconds))

    async def end_loading(self, source: str) -> None:
        await self._load(LoadScript(source, is_complete=True))

    async def feeds(self) -> set[str]:
        names = await self._connection.command("SMEMBERS", self._keys.shared("feeds"))
        return set(map(os.fsdecode, names))

    async def note_feed(self, path: str) -> bool:
        """Returns whether the job has written to this file before."""
        key, name = self._keys.shared("feeds"), os.fsencode(path)
        return not await self._connection.command("SADD", key, name, durably=True)

    async def forget_feeds(self, names: Collection[str]) -> None:
        if names:
            key = self._keys.shared("feeds")
            await self._connection.command("SREM", key, *map(os.fsencode, names))

    async def _load(self, script: LoadScript) -> bool:
        return await self._connection.run(script, self._shared("loaders", "loaded"), durably=True)

    async def _presence(self, script: PresenceScript) -> Presence:
        keys = self._shared("workers", "members", "loaders", "refresh_lock")
        return await self._connection.run(script, keys)

    def _shared(self, *names: str) -> list[str]:
        return [self._keys.shared(name) for name in names]


@cache
def _version() -> str:
    """Also the project's, if it runs from an egg, which scrapyd names after its version."""
    settings = sys.modules.get(os.environ.get("SCRAPY_SETTINGS_MODULE", ""))
    folders = PurePath(getattr(settings, "__file__", None) or "").parents
    eggs = (f", egg {folder.stem}" for folder in folders if folder.suffix == ".egg")
    return f"Crawlrank {__version__}{next(eggs, '')}"
