"""A job's folder, marked with the job that it belongs to and the format of its files."""

import fcntl
import itertools
import json
import time
from pathlib import Path
from typing import Any

from crawler.errors import CrawlError

FORMAT = 1
MARKER = "job.json"
_ASIDE = ".old-"


def claim_folder(folder: Path, job_id: str, description: dict[str, object]) -> Path | None:
    """Make `folder` this job's. If it holds an earlier job, move that aside and return where to."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with (folder.parent / ".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            owner = (read_marker(folder) or {}).get("id")
            moved_to = _move_aside(folder) if owner not in (None, job_id) else None
            folder.mkdir(exist_ok=True)
            draft = folder / f".{MARKER}"
            marker = {"format": FORMAT, "id": job_id, **description}
            draft.write_text(json.dumps(marker, indent=2, ensure_ascii=False) + "\n", "utf-8")
            draft.replace(folder / MARKER)
            return moved_to
    except OSError as error:
        raise CrawlError(f"Cannot write to {folder}: {error.strerror}.") from None


def read_marker(folder: Path) -> dict[str, Any] | None:
    """What `claim_folder` wrote; None if the folder is no job's."""
    try:
        marker: dict[str, Any] = json.loads((folder / MARKER).read_bytes())
        if marker["format"] != FORMAT:
            raise CrawlError(
                f"{folder} is in format {marker['format']}, and this Crawlrank reads format "
                f"{FORMAT}. Upgrade Crawlrank."
            )
        return marker | {"id": str(marker["id"])}
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError):
        raise CrawlError(f"{folder / MARKER} is damaged, or is not Crawlrank's.") from None


def _move_aside(folder: Path) -> Path:
    name = f"{folder.name}{_ASIDE}{time.strftime('%Y%m%d-%H%M%S')}"
    names = itertools.chain([name], (f"{name}-{n}" for n in itertools.count(2)))
    return folder.rename(next(p for p in map(folder.with_name, names) if not p.exists()))


def job_folder(crawl_dir: Path, name: str | None) -> Path:
    """The folder of the named job, or else of the only one."""
    folders = sorted(marker.parent for marker in crawl_dir.glob(f"*/{MARKER}"))
    current = [folder for folder in folders if _ASIDE not in folder.name]
    if name is None and len(current) == 1:
        return current[0]
    if name and crawl_dir / name in folders:
        return crawl_dir / name
    if not current:
        raise CrawlError(f"There is no job in {crawl_dir}.")
    problem = f"There is no job {name}" if name else "There are several jobs"
    names = ", ".join(folder.name for folder in current)
    raise CrawlError(f"{problem} in {crawl_dir}. Give one of these with --job: {names}.")
