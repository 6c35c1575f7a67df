"""Exports as files to download.

`scrapy export` writes each in a process of its own, to the job's cache on the disk, and it is sent
from there. So its size costs the dashboard no memory, and one that fails is never half sent.
"""

import asyncio
import contextlib
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crawler.config import values
from crawler.dashboard.commands import run_command
from crawler.dashboard.forms import Form
from crawler.dashboard.threads import in_thread
from crawler.errors import CrawlError
from crawler.frontier.job import Job
from crawler.results.cache import cache_of
from crawler.store.storage import Storage

KEPT_SECONDS = 3600
# What a killed dashboard has left is removed at this age.
LITTER_SECONDS = 86400
MOST_UNFINISHED = 16
# The others name files or make requests, and are for the command line.
_SWITCHES, _TEXTS = ("all", "nodes"), ("since",)


@dataclass(frozen=True)
class ExportKind:
    summary: str
    endings: Mapping[str, str]
    """By format. The first is the default."""
    options: tuple[str, ...]
    is_folder: bool


@dataclass
class Download:
    job_id: str
    kind: str
    words: list[str]
    """Its options, for the command."""
    name: str
    secret: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    """It stands in for the token, since a browser keeps a download's address with the file."""
    file: Path | None = None
    size: int | None = None
    text: str | None = None
    error: str | None = None

    def as_data(self) -> dict[str, Any]:
        state = "ready" if self.file else "failed" if self.error else "working"
        facts = {name: getattr(self, name) for name in ("kind", "name", "size", "text", "error")}
        return facts | {"state": state, "path": f"/downloads/{self.secret}"}


class Downloads:
    def __init__(self, kinds: Mapping[str, ExportKind], storage: Storage) -> None:
        self._kinds, self._storage = kinds, storage
        self._kept: dict[str, tuple[Download, asyncio.Task[None]]] = {}
        self._exporting = asyncio.Lock()

    def offers(self) -> list[dict[str, Any]]:
        return [
            {
                "kind": name,
                "summary": kind.summary,
                "formats": list(kind.endings),
                "options": [each for each in kind.options if each in _SWITCHES + _TEXTS],
            }
            for name, kind in self._kinds.items()
        ]

    def of_job(self, job: Job) -> list[Download]:
        return [each for each, _ in self._kept.values() if each.job_id == job.id]

    def find(self, secret: str) -> Download | None:
        return self._kept[secret][0] if secret in self._kept else None

    async def begin(self, job: Job, folder: Path, form: Form) -> Download:
        """It takes the place of the job's last export of that kind."""
        download = self._read(job, form)
        await self.discard(each for each in self.of_job(job) if each.kind == download.kind)
        if sum(not (each.file or each.error) for each, _ in self._kept.values()) >= MOST_UNFINISHED:
            raise CrawlError(f"{MOST_UNFINISHED} exports are waiting already.")
        task = asyncio.create_task(self._keep(download, job.name, cache_of(folder) / "downloads"))
        self._kept[download.secret] = download, task
        task.add_done_callback(lambda _: self._kept.pop(download.secret))
        return download

    async def discard(self, downloads: Iterable[Download]) -> None:
        tasks = [self._kept[each.secret][1] for each in downloads]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def close(self) -> None:
        await self.discard(each for each, _ in self._kept.values())

    def _read(self, job: Job, form: Form) -> Download:
        name = form.required("kind", values.one_of(*self._kinds))
        if name not in self._kinds:
            form.check()
        kind, words = self._kinds[name], []
        ending = "" if kind.is_folder else f".{name}"
        if kind.endings:
            chosen = form.optional("format", values.one_of(*kind.endings))
            ending = kind.endings[chosen or next(iter(kind.endings))]
        for option in kind.options:
            if option in _SWITCHES and form.optional(option, values.flag):
                words.append(f"--{option}")
            elif option in _TEXTS and (text := form.optional(option, str)):
                words.append(f"--{option}={text}")
        form.check()
        stem = job.name if ending == f".{name}" else f"{job.name}-{name}"
        return Download(job.id, name, words, stem + ending)

    async def _keep(self, download: Download, job: str, place: Path) -> None:
        """Its whole life. A transfer that is under way at the end goes on from the open file."""
        with contextlib.ExitStack() as stack:
            try:
                async with self._exporting:
                    await in_thread(_prepare, place)
                    scratch = tempfile.TemporaryDirectory(dir=place, ignore_cleanup_errors=True)
                    await self._export(download, job, Path(stack.enter_context(scratch)))
            except (CrawlError, OSError) as error:
                download.error = str(error)
                stack.close()
            await asyncio.sleep(KEPT_SECONDS)

    async def _export(self, download: Download, job: str, scratch: Path) -> None:
        (made := scratch.absolute() / "made").mkdir()
        words = [download.kind, f"--job={job}", f"--to={made / download.name}", *download.words]
        said = await run_command(self._storage, "export", *words)
        file = await in_thread(_as_one_file, made, download.name)
        download.text = said.replace(f"{made}/", "").strip()
        download.name, download.size, download.file = file.name, file.stat().st_size, file


def _prepare(place: Path) -> None:
    place.mkdir(parents=True, exist_ok=True)
    for each in place.iterdir():
        if each.stat().st_mtime < time.time() - LITTER_SECONDS:
            shutil.rmtree(each, ignore_errors=True)


def _as_one_file(made: Path, name: str) -> Path:
    """A folder, or an index with its sitemaps, becomes a ZIP file."""
    if list(made.iterdir()) == [made / name] and (made / name).is_file():
        return made / name
    stem = name.removesuffix(".xml")
    archive = shutil.make_archive(str(made.with_name(stem)), "zip", made)
    shutil.rmtree(made)
    return Path(archive)
