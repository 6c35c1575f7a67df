"""Which files and remote names a job's feeds have used, as Redis has noted them."""

import itertools
import os
from pathlib import Path, PurePath
from typing import Self

from crawler.frontier.roster import FEEDS_ARE_NOTED, Roster

# Noted for a job that had done pages and knew of no feed, as after Redis was lost.
_ANY_FILE = "any file"


class FeedHistory:
    def __init__(self, roster: Roster, notes: set[str]) -> None:
        self._roster, self._notes = roster, notes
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

    async def note_file(self, path: Path) -> bool:
        """Returns whether it may hold items of the job. In doubt it does, so that none is lost."""
        path = path.resolve()
        if await self._roster.note_feed(str(path)) or _ANY_FILE in self._notes:
            return True
        namesakes = (each for each in self._paths if each.name == path.name)
        return self.has_file(path) or not all(map(os.path.exists, namesakes))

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


def numbered(uri: object, number: int | str) -> str:
    """pages.jsonl becomes pages-2.jsonl."""
    if str(uri).startswith("stdout:"):
        return str(uri)
    folder, slash, name = str(uri).rpartition("/")
    stem, dot, endings = name.partition(".")
    return f"{folder}{slash}{stem}-{number}{dot}{endings}"
