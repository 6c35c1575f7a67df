"""The part of the JSON API that changes a job."""

import asyncio
import contextlib
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path

from crawler.config import values
from crawler.config.plan import LIMITS
from crawler.control import blocking, printing, steering
from crawler.control.deleting import Deletion
from crawler.control.explaining import standstill
from crawler.control.status import brief_status
from crawler.dashboard.api import Data, JobApi
from crawler.dashboard.forms import Form, read_block, read_workers, seed_urls
from crawler.errors import CrawlError
from crawler.redis_io.connection import RedisAway
from crawler.web.seeds import Seeds, write_seeds

ACTIONS = "pause resume stop retry seeds block unblock delay budget workers exports delete".split()
LEAVING_SECONDS = 3


class JobActions(JobApi):
    async def perform(self, action: str, form: Form) -> Data:
        if action == "delete":
            return await self.delete(form)
        said: Data = await getattr(self, "export" if action == "exports" else action)(form)
        return await brief_status(self._frontier) | said

    async def pause(self, form: Form) -> Data:
        await steering.set_paused(self._frontier, True)
        return {}

    async def resume(self, form: Form) -> Data:
        async with self._bringing_work(form) as said:
            await steering.set_paused(self._frontier, False)
        return said

    async def stop(self, form: Form) -> Data:
        await steering.stop_workers(self._frontier)
        return {}

    async def retry(self, form: Form) -> Data:
        reason = form.optional("reason", str)
        async with self._bringing_work(form) as said:
            said["retried"] = await steering.retry(self._frontier, reason=reason or "")
        return said

    async def seeds(self, form: Form) -> Data:
        urls = form.required("seeds", seed_urls)
        async with self._bringing_work(form) as said:
            with tempfile.TemporaryDirectory() as scratch:
                write_seeds(path := Path(scratch, "seeds.tsv"), urls)
                seeds = Seeds(str(path))
                said["added"] = await steering.add_seeds(self._frontier, seeds, self._api.resolver)
        return said

    async def block(self, form: Form) -> Data:
        block = await read_block(form, self._frontier, blocking.read_block)
        found = await blocking.waiting_matches(self._frontier, [block])
        await steering.block(self._frontier, [block])
        return {"block": block._asdict(), "matching": found.matching, "note": str(found)}

    async def unblock(self, form: Form) -> Data:
        is_started = form.optional("start", values.flag)
        block = await read_block(form, self._frontier, blocking.stored_block)
        async with self._bringing_work(Form({"start": is_started})) as said:
            said["returned"] = await steering.unblock(self._frontier, [block])
        return said

    async def delay(self, form: Form) -> Data:
        host = form.required("host", steering.read_host)
        seconds = form.required("delay", values.or_none(values.duration()))
        form.check()
        await steering.set_delay(self._frontier, host, seconds)
        return {}

    async def budget(self, form: Form) -> Data:
        max_pages = form.required("max_pages", LIMITS["max_pages"])
        async with self._bringing_work(form) as said:
            await steering.set_budget(self._frontier, max_pages)
        return said

    async def workers(self, form: Form) -> Data:
        count = read_workers(form)
        form.check()
        await self._api.launcher.resume_job(self._job, count)
        await self._frontier.refresh_status()
        return {}

    async def export(self, form: Form) -> Data:
        download = await self._api.downloads.begin(self._job, await self._require_files(), form)
        return {"download": download.as_data()}

    async def delete(self, form: Form) -> Data:
        api, job, pages = self._api, self._job, bool(form.optional("pages", values.flag))
        form.check()
        deletion = await Deletion.of(api.connection, api.storage, [job.name], pages)
        [target] = deletion.targets
        note = printing.deleted_text(target, pages)  # While the folder can say where the pages are.
        await api.downloads.discard(api.downloads.of_job(job))
        if await deletion.carry_out():
            raise CrawlError("Not deleted, since a worker has come meanwhile.")
        api.recent.pop(job.id, None)
        api.launcher.problems.pop(job.name, None)
        is_gone = pages and bool(target.folder)
        return {"job": job.name, "state": "deleted", "pages_deleted": is_gone, "note": note}

    @contextlib.asynccontextmanager
    async def _bringing_work(self, form: Form) -> AsyncIterator[Data]:
        """Around a change that may give the job work. With `start`, it is sure of a worker.

        The `note` of the answer says whether one was started, or why the job stands still.
        """
        may_start = form.optional("start", values.flag)
        form.check()
        was_over = bool(await self._frontier.ending())
        said: Data = {}
        yield said
        if may_start and was_over:
            await self._let_workers_leave()
        async with self._api.launcher.turn_of(self._job):
            await self._frontier.refresh_status()
            status = await brief_status(self._frontier)
            if may_start and status["state"] == "stopped":
                said["note"] = await self._start_a_worker()
            elif reason := standstill(self._frontier.job, status):
                said["note"] = f"Nothing is being fetched: {reason}."

    async def _let_workers_leave(self) -> None:
        """Those that saw the job end will not see its new work."""
        deadline = time.monotonic() + LEAVING_SECONDS
        while (await self._frontier.roster.presence()).workers and time.monotonic() < deadline:
            await asyncio.sleep(0.05)

    async def _start_a_worker(self) -> str:
        try:
            await self._api.launcher.resume_job(self._frontier.job, 1)
        except RedisAway:
            raise
        except CrawlError as error:  # The change itself has been made.
            return f"No worker could be started. {error}"
        await self._frontier.refresh_status()
        return "A worker has been started."
