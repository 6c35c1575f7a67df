"""A job's folder, marked with the job that it belongs to and the format of its files."""

import fcntl
import itertools
import json
import time
from pathlib import Path

from crawler.errors import CrawlError

FORMAT = 1
MARKER = "job.json"


def claim_folder(folder: Path, job_id: str, description: dict[str, object]) -> Path | None:
    """Make `folder` this job's. If it holds an earlier job, move that aside and return where to."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with (folder.parent / ".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            owner = _owner_of(folder)
            if owner == job_id:
                return None
            moved_to = _move_aside(folder) if owner else None
            folder.mkdir(exist_ok=True)
            draft = folder / f".{MARKER}"
            marker = {"format": FORMAT, "id": job_id, **description}
            draft.write_text(json.dumps(marker, indent=2, ensure_ascii=False) + "\n", "utf-8")
            draft.replace(folder / MARKER)
            return moved_to
    except OSError as error:
        raise CrawlError(f"Cannot write to {folder}: {error.strerror}.") from None


def _owner_of(folder: Path) -> str | None:
    try:
        marker = json.loads((folder / MARKER).read_bytes())
        if marker["format"] != FORMAT:
            raise CrawlError(
                f"{folder} is in format {marker['format']}, and this Crawlrank reads format "
                f"{FORMAT}. Upgrade Crawlrank."
            )
        return str(marker["id"])
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise CrawlError(f"{folder / MARKER} is damaged, or is not Crawlrank's.") from None


def _move_aside(folder: Path) -> Path:
    name = f"{folder.name}.old-{time.strftime('%Y%m%d-%H%M%S')}"
    names = itertools.chain([name], (f"{name}-{n}" for n in itertools.count(2)))
    return folder.rename(next(p for p in map(folder.with_name, names) if not p.exists()))
