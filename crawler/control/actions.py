"""The actions of `scrapy frontier`. Each gives data for `--json`, and text for a person."""

import argparse
import asyncio
import shutil
import sys
from collections.abc import AsyncGenerator
from pathlib import Path
from typing import Any

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from crawler.config import values
from crawler.config.plan import LIMITS
from crawler.console import reports
from crawler.control import printing, steering
from crawler.control.connecting import NoSuchJob, connect, open_job
from crawler.control.status import all_jobs, brief_status, full_status
from crawler.errors import CrawlError
from crawler.frontier import views
from crawler.frontier.frontier import Frontier
from crawler.frontier.jobs import Jobs
from crawler.results.cache import cache_of
from crawler.store.bucket import BucketError
from crawler.store.folder import job_id_of
from crawler.store.storage import delete_files, mark_deleted, whereabouts
from crawler.web.blocks import Block
from crawler.web.seeds import Seeds
from crawler.worker.uploads import storage_for

Said = AsyncGenerator[tuple[Any, str], None]
MOST_RANKED = 500


class Actions:
    frontier: Frontier

    def __init__(self, settings: BaseSettings, words: list[str], opts: argparse.Namespace) -> None:
        self._settings, self._words, self._opts = settings, words, opts

    async def perform(self, action: str) -> Said:
        try:
            async with connect(self._settings) as connection:
                if action == "jobs":
                    jobs = await all_jobs(connection)
                    for job in jobs:
                        yield job, ""
                    yield None, printing.jobs_text(jobs)
                    return
                self.frontier = await open_job(connection, self._opts.job)
                async for said in getattr(self, action)():
                    yield said
        except NoSuchJob as error:
            yield self._without_redis(action, error)

    async def status(self) -> Said:
        status = await full_status(self.frontier, self._limit(10, MOST_RANKED))
        yield status, printing.status_text(status)

    async def top(self) -> Said:
        best = await views.best_waiting(self.frontier, self._limit(20, MOST_RANKED))
        for each in best:
            yield each._asdict(), ""
        rows = [(float(each.score), each.depth, each.url) for each in best]
        yield None, printing.columns("Score,Depth,URL", rows) if rows else "Nothing is waiting."

    async def errors(self) -> Said:
        reason, left = self._opts.reason or "", self._limit(10**12, 10**12)
        tally = await self.frontier.tally("failures")
        fitting = [(n, name) for name, n in tally.most_common() if reason.lower() in name.lower()]
        async for view in views.failed_urls(self.frontier, reason):
            yield {"url": view.href, "reason": view.reason}, f"{view.reason}  {view.href}"
            if not (left := left - 1):
                break
        none = f"No URL has failed{f' with {reason!r}' if reason else ''}."
        yield None, "\n" + printing.columns("Failed,Reason", fitting) if fitting else none

    async def why(self) -> Said:
        from crawler.control.explaining import explain, stored_facts

        job = self.frontier.job
        folder = storage_for(self._settings).folder_of(job.name, job.id)
        facts = stored_facts(folder, job.id, self._words[0], self._limit(10, 10**6))
        facts = await explain(self.frontier, facts)
        yield facts, printing.why_text(facts)

    async def retry(self) -> Said:
        count = await steering.retry(self.frontier, self._words, self._opts.reason or "")
        yield await self._changed(f"Failed URLs put back: {count:,}.", count, retried=count)

    async def add(self) -> Said:
        sources = [Seeds(word) for word in self._words]
        resolver, added = load_object(self._settings["HOST_RESOLVER"])(), 0
        for seeds in sources:
            if seeds.file and seeds.skipped_lines:
                print(reports.skipped_lines(seeds.file, seeds.skipped_lines), file=sys.stderr)
            added += await steering.add_seeds(self.frontier, seeds, resolver)
        known = sum(seeds.count for seeds in sources) - added
        text = f"Seeds added: {added:,}." + f" Known already: {known:,}." * bool(known)
        yield await self._changed(text, added, added=added, known=known)

    async def pause(self) -> Said:
        await steering.set_paused(self.frontier, True)
        yield await self._changed("Paused. Requests under way will end, and no others begin.")

    async def resume(self) -> Said:
        await steering.set_paused(self.frontier, False)
        yield await self._changed("Resumed.", brings_work=True)

    async def stop(self) -> Said:
        workers = (await self.frontier.roster.presence()).workers
        await steering.stop_workers(self.frontier)
        text = f"Workers told to stop: {workers}. Their command, run again, resumes the job."
        yield await self._changed(text)

    async def delay(self) -> Said:
        host = steering.read_host(self._words[0])
        seconds = values.parse("The delay", self._words[1], values.or_none(values.duration()))
        await steering.set_delay(self.frontier, host, seconds)
        yield await self._changed(f"Set the delay of {host.host}.")

    async def budget(self) -> Said:
        max_pages = values.parse("The budget", self._words[0], LIMITS["max_pages"])
        await steering.set_budget(self.frontier, max_pages)
        yield await self._changed("Set max_pages.", brings_work=True)

    async def block(self) -> Said:
        await steering.block(self.frontier, blocks := await self._blocks())
        yield await self._changed(f"Blocked {'; '.join(map(str, blocks))}.")

    async def unblock(self) -> Said:
        count = await steering.unblock(self.frontier, await self._blocks())
        yield await self._changed(f"Unblocked. URLs put back: {count:,}.", count, returned=count)

    async def delete(self) -> Said:
        job, counts = self.frontier.job, self.frontier.counts
        folder = storage_for(self._settings).folder_of(job.name, job.id)
        has_pages = job_id_of(folder) == job.id
        await steering.require_no_workers(self.frontier)
        where = whereabouts(folder)
        pages = f", and its stored pages in {where}" if self._opts.pages and has_pages else ""
        queues = f"{counts.done:,} done, {counts.waiting:,} waiting"
        self._confirm(f"Delete the frontier of job {job.name} ({queues}){pages}?")
        await steering.require_no_workers(self.frontier)
        await Jobs(self.frontier.connection).delete(job)
        if pages:
            await asyncio.to_thread(_remove, folder)
        elif has_pages:
            await asyncio.to_thread(mark_deleted, folder)
        kept = f" Its stored pages stay in {where}." if has_pages and not pages else ""
        data = {"job": job.name, "state": "deleted", "pages_deleted": bool(pages)}
        yield data, f"Deleted job {job.name}{pages}.{kept}"

    def _without_redis(self, action: str, error: NoSuchJob) -> tuple[Any, str]:
        """What can still be done with the folder of a job that Redis does not have."""
        if action == "jobs":
            return None, str(error)
        if not (action == "why" or (action == "delete" and self._opts.pages)):
            raise error
        storage = storage_for(self._settings)
        try:
            folder = storage.find(self._opts.job)
        except BucketError:
            raise
        except CrawlError:
            raise error from None
        if action == "why":
            from crawler.control.explaining import stored_facts

            facts = stored_facts(folder, None, self._words[0], self._limit(10, 10**6))
            return facts, printing.why_text(facts)
        where = whereabouts(folder)
        self._confirm(f"{error} Delete the stored pages in {where}?")
        _remove(folder)
        return {"job": folder.name, "state": "deleted", "pages_deleted": True}, f"Deleted {where}."

    async def _blocks(self) -> list[Block]:
        pattern = self._opts.pattern
        return [await steering.read_block(self.frontier, word, pattern) for word in self._words]

    async def _changed(self, text: str, brings_work: object = 0, **figures: int) -> tuple[Any, str]:
        status = await brief_status(self.frontier)
        if brings_work and status["ending"] not in (None, "complete"):
            text += f" The job has reached its {status['ending']}: raise that to go on."
        elif brings_work and status["state"] == "paused":
            text += " The job is paused."
        elif brings_work and status["state"] == "stopped":
            job = self.frontier.job
            own = f" -a job={job.name}" if job.identity.spider == "generic" else ""
            text += f" The job has no worker; start one: crawlrank crawl {job.identity.spider}{own}"
        return status | figures, text

    def _limit(self, default: int, most: int) -> int:
        return values.parse("--limit", self._opts.limit or default, values.whole(1, most))

    def _confirm(self, question: str) -> None:
        if self._opts.yes:
            return
        print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise CrawlError("Nothing was deleted. Answer y, or give --yes.")


def _remove(folder: Path) -> None:
    shutil.rmtree(cache_of(folder), ignore_errors=True)
    delete_files(folder)
