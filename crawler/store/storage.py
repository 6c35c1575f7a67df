"""Finds a job's files, in CRAWL_DIR and in the bucket, and deletes them.

In the bucket, `JOB/ID/` is a job's folder, and `JOB/latest` holds the ID of its newest life.
"""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from crawler.errors import CrawlError
from crawler.store.bucket import Bucket
from crawler.store.folder import (
    BUCKET,
    DELETED,
    MARKER,
    bucket_of,
    claim_folder,
    job_folder,
    job_id_of,
    job_names,
    parse_marker,
    read_marker,
)

LATEST = "latest"
_PLAIN_NAME = re.compile(r"(?!\.\.?$)[^/\0]+")


@dataclass(frozen=True)
class Storage:
    crawl_dir: Path
    bucket: Bucket | None = None

    def find(self, name: str | None) -> Path:
        """The folder of the named job, or else of the only one. `NAME/ID` is an earlier life."""
        if not self.bucket:
            return job_folder(self.crawl_dir, name)
        if name is None and len(names := self._names()) == 1:
            name = names[0]
        job, _, job_id = (name or "").partition("/")
        if job and (job_id := job_id or _latest(self.bucket / job)):
            if (folder := self.folder_of(job, job_id)) and job_id_of(folder) == job_id:
                return folder
        elif job and read_marker(self.crawl_dir / job):
            return self.crawl_dir / job
        where = f"in {self.bucket} or {self.crawl_dir}"
        if not (names := self._names()):
            raise CrawlError(f"There is no job {where}.")
        problem = f"There is no job {name}" if name else "There are several jobs"
        raise CrawlError(f"{problem} {where}. Give one of these with --job: {', '.join(names)}.")

    def newest(self, name: str) -> Path:
        """The folder of the named job's newest life. It has no marker if there is no such job."""
        job_id = self.bucket and _latest(self.bucket / name)
        return self.folder_of(name, job_id) if job_id else self.crawl_dir / name

    def folder_of(self, name: str, job_id: str) -> Path:
        """If that life has stored nothing, the folder has no marker, or another life's."""
        own = self.crawl_dir / name
        if not (self.bucket and all(map(_PLAIN_NAME.fullmatch, (name, job_id)))):
            return own
        place, marker = self.bucket / name / job_id, read_marker(own) or {}
        is_here = marker.get("id") == job_id
        if (is_here and bucket_of(own) == place) or (text := place.read(MARKER)) is None:
            return own
        # A stand-in, since `own` may hold another job, whose workers are writing to it.
        folder = own if is_here else self.crawl_dir / ".remote" / job_id / name
        marker = marker if is_here else parse_marker(text, str(place))
        claim_folder(folder, job_id, marker | {BUCKET: str(place)})
        return folder

    def _names(self) -> list[str]:
        assert self.bucket
        remote = [name for name in self.bucket.folders() if _latest(self.bucket / name)]
        return sorted({*remote, *job_names(self.crawl_dir)})


def announce(bucket: Bucket, name: str, job_id: str) -> None:
    """Makes this life the one that the job's name stands for."""
    (bucket / name).write(LATEST, json.dumps({"id": job_id}).encode())


def whereabouts(folder: Path) -> str:
    return str(bucket_of(folder) or folder)


def mark_deleted(folder: Path) -> None:
    """So that the job's command starts it over, and does not rebuild it from these files."""
    if marker := read_marker(folder):
        claim_folder(folder, marker["id"], marker | {DELETED: True})
        if place := bucket_of(folder):
            place.write(MARKER, (folder / MARKER).read_bytes())


def is_marked_deleted(folder: Path) -> bool:
    """Another machine may have done that, in the bucket."""
    place = bucket_of(folder)
    remote = parse_marker(text, str(place)) if place and (text := place.read(MARKER)) else {}
    return DELETED in remote or DELETED in (read_marker(folder) or {})


def delete_files(folder: Path) -> None:
    """Of this life alone. The markers go last, so that it can be tried again."""
    if place := bucket_of(folder):
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(place.delete, place.files().keys() - {MARKER}))
        job = Bucket.at(str(place).rpartition("/")[0])
        if _latest(job) == job_id_of(folder):
            job.delete(LATEST)
        place.delete(MARKER)
    shutil.rmtree(folder)


def _latest(job: Bucket) -> str:
    try:
        return str(json.loads(job.read(LATEST) or b"")["id"])
    except (ValueError, KeyError, TypeError):  # None, or another program's file.
        return ""
