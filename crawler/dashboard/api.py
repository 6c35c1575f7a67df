"""The JSON API: docs/dashboard.md describes it. Each method takes a form and returns plain data."""

import asyncio
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from crawler.config import values
from crawler.config.plan import LIMITS
from crawler.control import blocking, explaining, steering
from crawler.control.connecting import open_job
from crawler.control.status import all_jobs, brief_status, full_status
from crawler.dashboard import exploring
from crawler.dashboard.forms import Form, Mistakes, read_new_job, read_workers, seed_urls
from crawler.dashboard.launching import Launcher
from crawler.dashboard.recent import Recent
from crawler.dashboard.threads import in_thread
from crawler.errors import CrawlError
from crawler.frontier import views
from crawler.frontier.frontier import Frontier
from crawler.frontier.jobs import Jobs
from crawler.processes import piped
from crawler.redis_io.connection import Connection, RedisAway
from crawler.scheduling.resolver import Resolver
from crawler.state.chart import read_chart
from crawler.store.folder import job_id_of
from crawler.store.storage import Storage
from crawler.strategies import BUILT_IN, DEFAULT
from crawler.web.blocks import Block
from crawler.web.scope import SCOPES
from crawler.web.seeds import Seeds, write_seeds

T = TypeVar("T")
Data = dict[str, Any]
ROWS, MOST_FAILURES = 10, 100
READS = ("live", "search", "page", "failures", "graph", "comparison")
ACTIONS = "pause resume stop retry seeds block unblock delay budget workers".split()


class Api:
    def __init__(
        self, connection: Connection, storage: Storage, launcher: Launcher, resolver: Resolver
    ) -> None:
        self.connection, self.storage = connection, storage
        self.launcher, self.resolver = launcher, resolver
        self.comparing = asyncio.Lock()
        self.recent: dict[str, Recent] = {}

    async def jobs(self) -> Data:
        choices = {"strategies": [*dict.fromkeys([DEFAULT, *BUILT_IN])], "scopes": SCOPES}
        return {"jobs": await all_jobs(self.connection), **choices}

    async def start(self, form: Form) -> Data:
        return {"job": await self.launcher.start_job(read_new_job(form), Jobs(self.connection))}

    async def statuses(self) -> list[Data]:
        names = [job["job"] for job in await all_jobs(self.connection) if "error" not in job]
        return [await full_status(await open_job(self.connection, name), 1) for name in names]

    async def job(self, name: str) -> "JobApi":
        return JobApi(self, await open_job(self.connection, name))


class JobApi:
    def __init__(self, api: Api, frontier: Frontier) -> None:
        self._api, self._frontier, self._job = api, frontier, frontier.job

    async def live(self, form: Form) -> Data:
        frontier, job = self._frontier, self._job
        new = Recent(self._api.storage, job.name, job.id, ROWS)
        await (recent := self._api.recent.setdefault(job.id, new)).update()
        shown = ("url", "title", "result", "status", "reason", "fetched_at")
        return await full_status(frontier, ROWS) | {
            "topic": self._job.identity.topic,
            "problem": self._api.launcher.problems.get(job.name) or recent.problem,
            "roster": await frontier.roster.members(),
            "next": [each._asdict() for each in await views.best_waiting(frontier, ROWS)],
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
        return await explaining.explain(self._frontier, stored) | content

    async def failures(self, form: Form) -> Data:
        reason, failed = form.optional("reason", str), {}
        form.check()
        async for view in views.failed_urls(self._frontier, reason or ""):
            failed[view.href] = {"url": view.href, "reason": view.reason, "links_in": 0}
            if len(failed) == MOST_FAILURES:
                break
        links = {}
        if failed and self._is_ours(await self._folder()):
            links = await self._from_store(exploring.pages_linking_to, failed)
        return {
            "reasons": dict((await self._frontier.tally("failures")).most_common()),
            "urls": [failed[url] | links.get(url, {"linked_from": []}) for url in sorted(failed)],
        }

    async def graph(self, form: Form) -> Data:
        size = form.optional("size", values.whole(1, 200))
        form.check()
        return await self._from_store(exploring.core_of_graph, size or 50)

    async def comparison(self, form: Form) -> Data:
        """In a process of its own, since a replay holds the job in memory."""
        await self._require_files()
        storage = self._api.storage
        command = ["compare", f"--job={self._job.name}", "--json", "--plot=none"]
        command += ["-s", f"CRAWL_DIR={storage.crawl_dir}"]
        command += ["-s", f"CRAWL_STORE_URL={storage.bucket or ''}"]
        async with self._api.comparing, piped("scrapy.cmdline", *command) as process:
            output, problem = await process.communicate()
        if process.returncode:
            last = problem.decode(errors="replace").strip().rpartition("\n")[2]
            raise CrawlError(last.removeprefix("Error: "))
        data: Data = json.loads(output)
        return data

    async def pause(self, form: Form) -> Data:
        await steering.set_paused(self._frontier, True)
        return {}

    async def resume(self, form: Form) -> Data:
        await steering.set_paused(self._frontier, False)
        return {}

    async def stop(self, form: Form) -> Data:
        await steering.stop_workers(self._frontier)
        return {}

    async def retry(self, form: Form) -> Data:
        reason = form.optional("reason", str)
        form.check()
        return {"retried": await steering.retry(self._frontier, reason=reason or "")}

    async def seeds(self, form: Form) -> Data:
        urls = form.required("seeds", seed_urls)
        form.check()
        with tempfile.TemporaryDirectory() as scratch:
            write_seeds(path := Path(scratch, "seeds.tsv"), urls)
            seeds = Seeds(str(path))
            return {"added": await steering.add_seeds(self._frontier, seeds, self._api.resolver)}

    async def block(self, form: Form) -> Data:
        await steering.block(self._frontier, [await self._block_in(form)])
        return {}

    async def unblock(self, form: Form) -> Data:
        return {"returned": await steering.unblock(self._frontier, [await self._block_in(form)])}

    async def delay(self, form: Form) -> Data:
        host = form.required("host", steering.read_host)
        seconds = form.required("delay", values.or_none(values.duration()))
        form.check()
        await steering.set_delay(self._frontier, host, seconds)
        return {}

    async def budget(self, form: Form) -> Data:
        max_pages = form.required("max_pages", LIMITS["max_pages"])
        form.check()
        await steering.set_budget(self._frontier, max_pages)
        return {}

    async def workers(self, form: Form) -> Data:
        count = read_workers(form)
        form.check()
        if (spider := self._job.identity.spider) != "generic":
            raise CrawlError(f"This job is the spider {spider}'s. Start it from its own project.")
        await self._api.launcher.start_workers(self._job.name, count, {}, {})
        await self._frontier.refresh_status()
        return {}

    async def status(self) -> Data:
        return await brief_status(self._frontier)

    async def _block_in(self, form: Form) -> Block:
        what, is_pattern = form.required("what", str), form.optional("pattern", values.flag)
        form.check()
        try:
            return await blocking.read_block(self._frontier, what, bool(is_pattern))
        except RedisAway:
            raise
        except CrawlError as error:
            raise Mistakes({"what": str(error).replace("give --pattern", "say so")}) from None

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
