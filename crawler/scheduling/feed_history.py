"""Which files and remote names a job's feeds have used, as Redis has noted them."""

import itertools
import os
import re
from pathlib import Path, PurePath
from typing import Self

from crawler.frontier.job import SyncRecord
from crawler.frontier.roster import FEEDS_ARE_NOTED, Roster

# Noted for a job that had done pages and knew of no feed, as after Redis was lost.
_ANY_FILE = "any file"
_SYNC = "sync "


class FeedHistory:
    def __init__(self, roster: Roster, notes: set[str], prefix: str = "") -> None:
        self._roster, self._notes, self._prefix = roster, notes, prefix
        self._paths = [PurePath(note) for note in notes if note.startswith("/")]
        self._endings = {path.parts[n:] for path in self._paths for n in range(len(path.parts))}

    @classmethod
    async def of(cls, roster: Roster) -> Self:
        if not (notes := await roster.feeds()):
            await roster.note_feed(_ANY_FILE)
        return cls(roster, notes or {_ANY_FILE})

    def has_file(self, path: Path) -> bool:
        """Also if the working folder has had another name."""
        path, here = path.resolve(), Path.cwd()
        ending = path.relative_to(here) if path.is_relative_to(here) else path
        return ending.parts in self._endings

    async def note(self, name: str) -> bool:
        """Returns whether it has been noted before, or may have been."""
        return await self._roster.note_feed(self._prefix + name) or _ANY_FILE in self._notes

    async def note_file(self, path: Path) -> bool:
        """Returns whether it may hold items of the job. In doubt it does, so that none is lost."""
        path = path.resolve()
        if await self.note(str(path)):
            return True
        namesakes = (each for each in self._paths if each.name == path.name)
        return self.has_file(path) or not all(map(os.path.exists, namesakes))

    async def begins_anew(self, uri: str) -> bool:
        """Whether a remote feed is to lose the items that earlier runs have sent."""
        return False

    def stale_beside(self, path: Path) -> list[Path]:
        """For a numbered worker: what the same `-O` has left under another number, or none."""
        return []

    async def note_batch(self, path: Path) -> None:
        await self._roster.note_feed(str(path.resolve()))

    def has_remote(self, uri: str) -> bool:
        return uri in self._notes

    def is_free(self, uri: str) -> bool:
        """A job that has not always noted its remote feeds may have used any."""
        return FEEDS_ARE_NOTED in self._notes and uri not in self._notes

    async def claim_remote(self, uri: str) -> str:
        """`uri`, or else a name beside it, that no other run or worker of the job has."""
        parts = (numbered(uri, f"part{number}") for number in itertools.count(2))
        name = uri if self.is_free(uri) else next(parts)
        while await self._roster.note_feed(name):
            name = next(parts)
        self._notes.add(name)
        return name


class SyncHistory(FeedHistory):
    """A sync has notes of its own besides the job's, since `-O` is to hold its items alone."""

    async def begin(self, sync: SyncRecord) -> None:
        prefix = f"{_SYNC}{sync.first_unread} "
        own = {note.removeprefix(prefix) for note in self._notes if note.startswith(prefix)}
        self._own = FeedHistory(self._roster, own if sync.knows_its_feeds else {_ANY_FILE}, prefix)
        earlier = [n for n in self._notes if n.startswith(_SYNC) and not n.startswith(prefix)]
        # Only the pass's first worker finds any.
        self._earlier = {Path(note.split(" ", 2)[2]) for note in earlier}
        await self._roster.forget_feeds(earlier)

    async def note_file(self, path: Path) -> bool:
        await super().note_file(path)
        return await self._own.note_file(path)

    async def begins_anew(self, uri: str) -> bool:
        return not await self._own.note(uri)

    def stale_beside(self, path: Path) -> list[Path]:
        path = path.resolve()
        given = _unnumbered(path)
        return [each for each in self._earlier - {path} if given in (each, _unnumbered(each))]


async def history_for(roster: Roster, sync: SyncRecord | None) -> FeedHistory:
    if not sync:
        return await FeedHistory.of(roster)
    history = await SyncHistory.of(roster)
    await history.begin(sync)
    return history


def _unnumbered(path: Path) -> Path:
    return path.with_name(re.sub(r"^([^.]*)-\d+(?=\.|$)", r"\1", path.name) or path.name)


def numbered(uri: object, number: int | str) -> str:
    """pages.jsonl becomes pages-2.jsonl."""
    if str(uri).startswith("stdout:"):
        return str(uri)
    folder, slash, name = str(uri).rpartition("/")
    stem, dot, endings = name.partition(".")
    return f"{folder}{slash}{stem}-{number}{dot}{endings}"
