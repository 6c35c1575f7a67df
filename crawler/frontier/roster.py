"""Who works on a job, whether its seeds are all in, and which feeds it has."""

import os
import socket
from typing import Any

import msgspec

from crawler.frontier.keys import Keys
from crawler.redis_io.connection import Connection

_WHERE = f"{socket.gethostname()}, process {os.getpid()}"


class Presence(msgspec.Struct, frozen=True):
    workers: int
    loading: int
    """Sources of seeds that a living worker is loading."""
    abandoned: int
    """Sources of seeds whose loader has gone."""


class Roster:
    def __init__(self, connection: Connection, keys: Keys) -> None:
        self._connection = connection
        self._keys = keys
        self.label = ""

    async def look(self) -> Presence:
        return await self._presence()

    async def members(self) -> list[dict[str, Any]]:
        """Each living `worker`, its `label`, `where` it runs, and its heartbeat's `seconds_ago`."""
        return sorted(await self._run_presence(lists_members=True), key=lambda m: m["worker"])

    async def labels(self) -> dict[str, str]:
        return {member["worker"]: member["label"] for member in await self.members()}

    async def sign_in(self, worker: str, seconds: float, loading: str | None = None) -> Presence:
        return await self._presence(
            worker=worker, seconds=seconds, loading=loading, where=_WHERE, label=self.label
        )

    async def sign_out(self, worker: str, loading: str | None = None) -> None:
        await self._presence(worker=worker, seconds=0, loading=loading)

    async def begin_loading(self, source: str, seconds: float) -> bool:
        """Returns False if the source has been loaded already."""
        return not await self._load(source=source, seconds=seconds)

    async def end_loading(self, source: str) -> None:
        await self._load(source=source, complete=True)

    async def note_feed(self, path: str) -> bool:
        """Returns whether the job has written to this file before."""
        key, name = self._keys.shared("feeds"), path.encode(errors="replace")
        return not await self._connection.command("SADD", key, name, durably=True)

    async def _load(self, **arguments: object) -> bool:
        keys = [self._keys.shared("loaders"), self._keys.shared("loaded")]
        return bool(await self._connection.run("load", keys, durably=True, **arguments))

    async def _presence(self, **arguments: object) -> Presence:
        return msgspec.convert(await self._run_presence(**arguments), Presence)

    async def _run_presence(self, **arguments: Any) -> Any:
        names = ("workers", "loaders", "refresh_lock", "members")
        return await self._connection.run("presence", [*map(self._keys.shared, names)], **arguments)
