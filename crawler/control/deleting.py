"""Deletes jobs in two steps, so that a person can be asked in between.

`Deletion.of` chooses the jobs, and raises if a name is unknown or its job has workers. Nothing has
gone by then. `carry_out` checks each job again as it deletes it.
"""

import asyncio
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from crawler.control.connecting import NoSuchJob, open_job
from crawler.errors import CrawlError
from crawler.frontier.frontier import Frontier
from crawler.frontier.jobs import Jobs
from crawler.redis_io.connection import Connection, RedisAway
from crawler.results.cache import cache_of
from crawler.store.bucket import BucketError
from crawler.store.folder import MARKER, job_id_of
from crawler.store.storage import Storage, delete_files, mark_deleted

_SECONDS_IN = {"s": 1, "min": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def age(text: str) -> float:
    """Stricter than other times: `30` meant as days, or `6m` as months, would delete every job."""
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) *([a-z]+)", text.lower())
    if not match or match[2] not in _SECONDS_IN or not float(match[1]):
        raise ValueError("an age such as 90min, 12h, 30d or 8w")
    return float(match[1]) * _SECONDS_IN[match[2]]


@dataclass(frozen=True)
class Target:
    name: str
    frontier: Frontier | None
    """None if only its stored pages are left."""
    folder: Path | None
    """None if it has no stored pages within reach."""
    marked_at: int | None = None
    """Without a frontier: when the folder's marker was written, as it is by each new worker."""


@dataclass
class Deletion:
    targets: list[Target]
    with_pages: bool
    older_than: float | None = None

    @classmethod
    async def of(
        cls,
        connection: Connection,
        storage: Storage,
        names: Sequence[str],
        with_pages: bool = False,
        older_than: float | None = None,
    ) -> Self:
        """The named jobs, or the only one. With an age, those of the named or of all that fit."""
        deletion = cls([], with_pages, older_than)
        if older_than and not names:
            found = await _all_readable(connection, storage)
        else:
            found = [
                await _target(connection, storage, name, with_pages and not older_than)
                for name in _wanted(names)
            ]
        for target in found:
            if not (obstacle := await deletion._obstacle_to(target)):
                deletion.targets.append(target)
            elif not older_than:
                raise CrawlError(obstacle)
        return deletion

    @classmethod
    def without_redis(cls, storage: Storage, names: Sequence[str], error: NoSuchJob) -> Self:
        """Of stored pages alone. It raises `error` if a job has none."""
        targets = [_pages_of(storage, name, error) for name in _wanted(names)]
        return cls(targets, with_pages=True)

    async def carry_out(self) -> list[Target]:
        """Returns those that were spared, since a worker has been at them meanwhile."""
        spared: list[Target] = []
        dropped: list[Frontier] = []
        try:
            for target in self.targets:
                if frontier := target.frontier:
                    jobs = Jobs(frontier.connection)
                    if await self._obstacle_to(target) or not await jobs.drop(frontier.job):
                        spared.append(target)
                        continue
                    dropped.append(frontier)
                elif target.folder and _marked_at(target.folder) != target.marked_at:
                    spared.append(target)
                    continue
                if target.folder:
                    discard = _remove if self.with_pages else mark_deleted
                    await asyncio.to_thread(discard, target.folder)
        finally:
            if dropped:
                await Jobs(dropped[0].connection).sweep(*(each.job for each in dropped))
        return spared

    async def _obstacle_to(self, target: Target) -> str | None:
        if not (frontier := target.frontier):
            return None
        if workers := (await frontier.roster.presence()).workers:
            return (
                f"Job {target.name} has {workers} worker{'s' * (workers > 1)}. Stop it first; "
                "a killed worker counts until its LEASE_SECONDS are over."
            )
        if self.older_than:
            idle = await Jobs(frontier.connection).idle_seconds(frontier.job)
            if idle is None or idle < self.older_than:
                return f"Job {target.name} is not that old."
        return None


def _wanted(names: Sequence[str]) -> Sequence[str | None]:
    """None stands for the only job."""
    return list(dict.fromkeys(names)) if names else [None]


async def _target(
    connection: Connection, storage: Storage, name: str | None, pages_suffice: bool
) -> Target:
    try:
        frontier = await open_job(connection, name)
    except NoSuchJob as error:
        if not pages_suffice:
            raise
        return await asyncio.to_thread(_pages_of, storage, name, error)
    job = frontier.job
    folder = await asyncio.to_thread(storage.folder_of, job.name, job.id)
    return Target(job.name, frontier, folder if job_id_of(folder) == job.id else None)


async def _all_readable(connection: Connection, storage: Storage) -> list[Target]:
    targets = []
    for name in await Jobs(connection).names():
        try:
            targets.append(await _target(connection, storage, name, pages_suffice=False))
        except (RedisAway, BucketError):
            raise
        except CrawlError:  # Its age cannot be told, so it stays.
            continue
    return targets


def stored_folder(storage: Storage, name: str | None, error: NoSuchJob) -> Path:
    """Of a job that Redis does not have. It raises `error` if there is none."""
    try:
        return storage.find(name)
    except BucketError:
        raise
    except CrawlError:
        raise error from None


def _pages_of(storage: Storage, name: str | None, error: NoSuchJob) -> Target:
    if name == "":  # As from a variable that is not set.
        raise error
    folder = stored_folder(storage, name, error)
    return Target(folder.name, None, folder, _marked_at(folder))


def _marked_at(folder: Path) -> int:
    return (folder / MARKER).stat().st_mtime_ns


def _remove(folder: Path) -> None:
    shutil.rmtree(cache_of(folder), ignore_errors=True)
    delete_files(folder)
