"""A job's folder, marked with the job that it belongs to and the format of its files."""

import itertools
import json
import time
from pathlib import Path
from typing import Any

from crawler.errors import CrawlError
from crawler.store.bucket import Bucket
from crawler.store.locks import holding
from crawler.store.syncing import sync_path, sync_way_to
from crawler.web.urls import UrlCanonicalizer

FORMAT = 1
MARKER = "job.json"
BUCKET = "bucket"
"""In a marker: where the job's finished files are."""
RECORD = "record"
"""In a marker: the job's record, from which it can be rebuilt."""
DELETED = "deleted"
"""In a marker: its frontier was deleted on purpose, and is not to be rebuilt."""
_ASIDE = ".old-"


def claim_folder(folder: Path, job_id: str, description: dict[str, object]) -> Path | None:
    """Make `folder` this job's. If it holds an earlier job, move that aside and return where to."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with holding(folder.parent / ".lock", seconds=30):
            before = read_marker(folder) or {}
            owner = before.get("id")
            moved_to = _move_aside(folder) if owner not in (None, job_id) else None
            folder.mkdir(exist_ok=True)
            draft = folder / f".{MARKER}"
            # A worker that does not upload must not hide what the others have uploaded.
            kept = {BUCKET: before[BUCKET]} if owner == job_id and BUCKET in before else {}
            marker = {"format": FORMAT, "id": job_id, **kept, **description}
            draft.write_text(json.dumps(marker, indent=2, ensure_ascii=False) + "\n", "utf-8")
            sync_path(draft)
            sync_way_to(draft.replace(folder / MARKER))
            return moved_to
    except OSError as error:
        raise CrawlError(f"Cannot write to {folder}: {error.strerror}.") from None


def read_marker(folder: Path) -> dict[str, Any] | None:
    """What `claim_folder` wrote; None if the folder is no job's."""
    try:
        return parse_marker((folder / MARKER).read_bytes(), str(folder))
    except (FileNotFoundError, NotADirectoryError):
        return None


def canonicalizer_of(marker: dict[str, Any]) -> UrlCanonicalizer:
    """It gives URLs the keys that the job has given them."""
    edition = marker.get(RECORD, {}).get("url_edition", 1)
    renders = bool(marker.get("identity", {}).get("render"))
    return UrlCanonicalizer(marker["ignored_parameters"], edition, renders)


def job_id_of(folder: Path) -> str | None:
    return (read_marker(folder) or {}).get("id")


def parse_marker(text: bytes, folder: str) -> dict[str, Any]:
    try:
        marker: dict[str, Any] = json.loads(text)
        if marker["format"] != FORMAT:
            raise CrawlError(
                f"{folder} is in format {marker['format']}, and this Crawlrank reads format "
                f"{FORMAT}. Upgrade Crawlrank."
            )
        return marker | {"id": str(marker["id"])}
    except (ValueError, KeyError, TypeError):
        raise CrawlError(f"{folder}/{MARKER} is damaged, or is not Crawlrank's.") from None


def bucket_of(folder: Path) -> Bucket | None:
    url = (read_marker(folder) or {}).get(BUCKET)
    return Bucket.at(url) if url else None


def lives_of(folder: Path) -> list[Path]:
    """The folder, and those that were moved aside for it."""
    start = folder.name + _ASIDE
    return [folder, *sorted(p for p in folder.parent.iterdir() if p.name.startswith(start))]


def job_names(crawl_dir: Path) -> list[str]:
    names = (marker.parent.name for marker in crawl_dir.glob(f"*/{MARKER}"))
    return sorted(name for name in names if _ASIDE not in name)


def _move_aside(folder: Path) -> Path:
    name = f"{folder.name}{_ASIDE}{time.strftime('%Y%m%d-%H%M%S')}"
    names = itertools.chain([name], (f"{name}-{n}" for n in itertools.count(2)))
    return folder.rename(next(p for p in map(folder.with_name, names) if not p.exists()))


def job_folder(crawl_dir: Path, name: str | None) -> Path:
    """The folder of the named job, or else of the only one."""
    names = job_names(crawl_dir)
    if name is None and len(names) == 1:
        return crawl_dir / names[0]
    if name and crawl_dir / name / MARKER in crawl_dir.glob(f"*/{MARKER}"):
        return crawl_dir / name
    if not names:
        raise CrawlError(f"There is no job in {crawl_dir}.")
    problem = f"There is no job {name}" if name else "There are several jobs"
    raise CrawlError(f"{problem} in {crawl_dir}. Give one of these with --job: {', '.join(names)}.")
