"""The JSON API: docs/dashboard.md describes it. Each method takes a form and returns plain data.

What changes a job is in actions.py.
"""

import asyncio
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from crawler.config import values
from crawler.control import blocking, explaining, steering
from crawler.control.connecting import open_job
from crawler.control.inventory import inventory
from crawler.control.status import all_jobs, brief_status, full_status
from crawler.dashboard import exploring
from crawler.dashboard.choices import choices
from crawler.dashboard.commands import run_command
from crawler.dashboard.downloads import Downloads
from crawler.dashboard.failures import some_failures
from crawler.dashboard.forms import Form, read_block, read_new_job
from crawler.dashboard.launching import Launcher
from crawler.dashboard.recent import Recent
from crawler.dashboard.threads import in_thread
from crawler.errors import CrawlError
from crawler.frontier import views
from crawler.frontier.frontier import Frontier
from crawler.frontier.jobs import Jobs
from crawler.redis_io.connection import Connection
from crawler.scheduling.resolver import Resolver
from crawler.state.chart import read_chart
from crawler.store.folder import job_id_of
from crawler.store.storage import Storage
from crawler.web.urls import parse_url

T = TypeVar("T")
Data = dict[str, Any]
ROWS = 10
READS = ("live", "search", "page", "failures", "graph", "comparison", "matches", "exports")


@dataclass
class Api:
    connection: Connection
    storage: Storage
    launcher: Launcher
    downloads: Downloads
    resolver: Resolver
    usual_delay: float
    comparing: asyncio.Lock = field(default_factory=asyncio.Lock)
    recent: dict[str, Recent] = field(default_factory=dict)

    async def jobs(self, form: Form) -> Data:
        with_sizes = form.optional("sizes", values.flag)
        form.check()
        connection = self.connection
        jobs = await (inventory(connection, self.storage) if with_sizes else all_jobs(connection))
        return {"jobs": jobs, **choices(self.usual_delay)}

    async def start(self, form: Form) -> Data:
        return {"job": await self.launcher.start_job(read_new_job(form), Jobs(self.connection))}

    async def statuses(self) -> list[Data]:
        names = [job["job"] for job in await all_jobs(self.connection) if "error" not in job]
        return [await full_status(await open_job(self.connection, name), 1) for name in names]


class JobApi:
    def __init__(self, api: Api, frontier: Frontier) -> None:
        self._api, self._frontier, self._job = api, frontier, frontier.job

    async def live(self, form: Form) -> Data:
        frontier, job = self._frontier, self._job
        new = Recent(self._api.storage, job.name, job.id, ROWS)
        await (recent := self._api.recent.setdefault(job.id, new)).update()
        shown = ("url", "title", "result", "status", "reason", "fetched_at")
        status = await full_status(frontier, ROWS)
        return status | {
            "topic": job.identity.topic,
            "delay": job.politeness.delay,
            "signposts": frontier.counts.signposts,
            "with_assets": job.identity.assets,
            "standstill": explaining.standstill(job, status),
            "problem": self._api.launcher.problems.get(job.name) or recent.problem,
            "roster": await frontier.roster.members(),
            "next": [self._next(each) for each in await views.best_waiting(frontier, ROWS)],
            "recent": [{name: getattr(line, name) for name in shown} for line in recent.lines],
            "chart": [point._asdict() for point in await read_chart(frontier)],
        }

    async def search(self, form: Form) -> Data:
        query, offset = form.required("q", str), form.optional("offset", values.whole(0, 10_000))
        form.check()
        return await self._from_store(exploring.search, query, offset or 0)

    async def page(self, form: Form) -> Data:
        href = form.required("url", steering.read_url)
        form.check()
        folder = await self._folder()
        stored = await in_thread(explaining.stored_facts, folder, self._job.id, href.href, 50)
        has_files = self._is_ours(folder)
        content = await in_thread(exploring.content_of, folder, href.href) if has_files else {}
        facts = await explaining.explain(self._frontier, stored)
        return facts | content | {"job": await brief_status(self._frontier)}

    async def failures(self, form: Form) -> Data:
        reason, offset = form.optional("reason", str), form.optional("offset", values.whole(0))
        form.check()
        total, failed = await some_failures(self._frontier, reason or "", offset or 0)
        links = {}
        if failed and self._is_ours(await self._folder()):
            links = await self._from_store(exploring.pages_linking_to, failed)
        unlinked = {"links_in": 0, "linked_from": []}
        return {
            "reasons": dict((await self._frontier.tally("failures")).most_common()),
            "total": total,
            "offset": offset or 0,
            "urls": [
                {"url": u, "reason": why} | links.get(u, unlinked) for u, why in failed.items()
            ],
        }

    async def graph(self, form: Form) -> Data:
        size = form.optional("size", values.whole(1, 200))
        form.check()
        return await self._from_store(exploring.core_of_graph, size or 50)

    async def comparison(self, form: Form) -> Data:
        """In a process of its own, since a replay holds the job's links in memory."""
        await self._require_files()
        words = ["compare", f"--job={self._job.name}", "--json", "--plot=none"]
        async with self._api.comparing:
            data: Data = json.loads(await run_command(self._api.storage, *words))
        return data

    async def matches(self, form: Form) -> Data:
        block = await read_block(form, self._frontier, blocking.read_block)
        found = await blocking.waiting_matches(self._frontier, [block])
        return {"block": block._asdict(), "note": str(found), **asdict(found)}

    async def exports(self, form: Form) -> Data:
        downloads = self._api.downloads
        made = [each.as_data() for each in downloads.of_job(self._job)]
        return {"kinds": downloads.offers(), "downloads": made}

    def _next(self, waiting: views.Waiting) -> Data:
        url = parse_url(waiting.url) if self._job.blocks else None
        is_blocked = bool(url and any(block.covers(url) for block in self._job.blocks))
        return waiting._asdict() | {"blocked": is_blocked}

    async def _folder(self) -> Path:
        return await in_thread(self._api.storage.folder_of, self._job.name, self._job.id)

    def _is_ours(self, folder: Path) -> bool:
        return job_id_of(folder) == self._job.id

    async def _require_files(self) -> Path:
        if not self._is_ours(folder := await self._folder()):
            where = self._api.storage.bucket or self._api.storage.crawl_dir
            raise CrawlError(f"Job {self._job.name} has stored no page in {where}.")
        return folder

    async def _from_store(self, read: Callable[..., T], *arguments: object) -> T:
        return await in_thread(read, await self._require_files(), *arguments)
