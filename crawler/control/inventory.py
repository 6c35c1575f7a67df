"""When each job was made and last worked on, and how much room it takes."""

import asyncio
import contextlib
import re
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Any

from crawler.control.status import all_jobs
from crawler.errors import CrawlError
from crawler.frontier.frontier import Frontier
from crawler.frontier.job import Job
from crawler.frontier.jobs import Jobs
from crawler.redis_io.connection import CommandRefused, Connection
from crawler.state.ledger import Ledger
from crawler.store.files import LOG_SUFFIX, WARC_SUFFIX, JobFiles
from crawler.store.folder import job_id_of
from crawler.store.storage import Storage

# A file's name begins with the time at which its worker started.
_STAMP = re.compile(r"\d{8}-\d{6}")


async def inventory(connection: Connection, storage: Storage) -> list[dict[str, Any]]:
    """`all_jobs`, with dates and sizes. One that cannot be told is None."""
    jobs, found = Jobs(connection), await all_jobs(connection)
    readable = {each["job"]: each for each in found if "error" not in each}
    memory = None
    with contextlib.suppress(CommandRefused):  # Some hosted servers forbid MEMORY.
        memory = await jobs.memory(readable)
    for name, status in readable.items():
        if not (job := await jobs.get(name)):
            found.remove(status)
            continue
        dates, files = await jobs.dates(job), await _files_of(Frontier(connection, job), storage)
        beginnings = [dates.created, *map(_begun_at, files or ())]
        status |= {
            "created": iso_date(min(filter(None, beginnings), default=None)),
            "last_active": iso_date(dates.last_active),
            "redis_bytes": None if memory is None else memory[name],
            "stored_bytes": None if files is None else sum(files.values()),
        }
    return found


def iso_date(seconds: float | None) -> str | None:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if seconds else None


async def _files_of(frontier: Frontier, storage: Storage) -> dict[str, int] | None:
    """Their sizes. Those on other machines are known from the ledger."""
    noted = {name: entry.size for name, entry in (await Ledger(frontier).files()).items()}
    try:
        return noted | await asyncio.to_thread(_files_in_reach, frontier.job, storage)
    except (CrawlError, OSError):  # A bucket that does not answer must not hide the jobs.
        return noted or None


def _files_in_reach(job: Job, storage: Storage) -> dict[str, int]:
    if job_id_of(folder := storage.folder_of(job.name, job.id)) != job.id:
        return {}
    files = JobFiles(folder)
    listing = files.listing(WARC_SUFFIX) | files.listing(LOG_SUFFIX)
    return {PurePath(name).name: listed.size for name, listed in listing.items()}


def _begun_at(file: str) -> float | None:
    with contextlib.suppress(ValueError):
        if stamp := _STAMP.match(file):
            return datetime.strptime(stamp[0], "%Y%m%d-%H%M%S").replace(tzinfo=UTC).timestamp()
    return None
