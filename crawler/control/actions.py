"""The actions of `scrapy frontier`. Each gives data for `--json`, and text for a person."""

import argparse
import sys
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack
from typing import Any

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from crawler.config import values
from crawler.config.plan import LIMITS
from crawler.console import reports
from crawler.control import blocking, printing, steering
from crawler.control.connecting import NoSuchJob, connect, open_job
from crawler.control.deleting import Deletion, age, stored_folder
from crawler.control.inventory import inventory
from crawler.control.status import brief_status, full_status
from crawler.errors import CrawlError
from crawler.frontier import views
from crawler.frontier.frontier import Frontier
from crawler.text import printable
from crawler.web.seeds import Seeds
from crawler.worker.uploads import storage_for

Said = AsyncGenerator[tuple[Any, str], None]
MOST_RANKED = 500


class Actions:
    frontier: Frontier

    def __init__(self, settings: BaseSettings, words: list[str], opts: argparse.Namespace) -> None:
        self._settings, self._words, self._opts = settings, words, opts

    async def perform(self, action: str) -> Said:
        if action in ("jobs", "delete"):  # These are not about one frontier.
            async for said in getattr(self, action)():
                yield said
            return
        try:
            async with connect(self._settings) as connection:
                self.frontier = await open_job(connection, self._opts.job)
                async for said in getattr(self, action)():
                    yield said
        except NoSuchJob as error:
            if action != "why":
                raise
            yield self._why_without_redis(error)

    async def jobs(self) -> Said:
        try:
            async with connect(self._settings) as connection:
                jobs = await inventory(connection, storage_for(self._settings))
        except NoSuchJob as error:
            yield None, str(error)
            return
        for job in jobs:
            yield job, ""
        yield None, printing.jobs_text(jobs)

    async def status(self) -> Said:
        status = await full_status(self.frontier, self._limit(10, MOST_RANKED))
        yield status, printing.status_text(status)

    async def top(self) -> Said:
        best = await views.best_waiting(self.frontier, self._limit(20, MOST_RANKED))
        for each in best:
            yield each._asdict(), ""
        rows = [(float(each.score), each.depth, each.url) for each in best]
        waiting = self.frontier.counts.waiting + self.frontier.counts.too_deep
        none = f"A limit holds back the {waiting:,} waiting." if waiting else "Nothing is waiting."
        yield None, printing.columns("Score,Depth,URL", rows) if rows else none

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
        frontier, pattern = self.frontier, self._opts.pattern
        blocks = [await blocking.read_block(frontier, word, pattern) for word in self._words]
        matches = await blocking.waiting_matches(frontier, blocks)
        await steering.block(frontier, blocks)
        text = f"Blocked {'; '.join(map(str, blocks))}. {matches}"
        yield await self._changed(text, matching=matches.matching, examined=matches.examined)

    async def unblock(self) -> Said:
        frontier, pattern = self.frontier, self._opts.pattern
        blocks = [await blocking.stored_block(frontier, word, pattern) for word in self._words]
        count = await steering.unblock(frontier, blocks)
        yield await self._changed(f"Unblocked. URLs put back: {count:,}.", count, returned=count)

    async def delete(self) -> Said:
        async with AsyncExitStack() as stack:
            deletion = await self._deletion(stack)
            if not deletion.targets:
                yield None, f"No job has been idle for {self._opts.older_than}."
                return
            # Before the folders go, since their markers say where the pages are.
            endings = [printing.deleted_text(t, deletion.with_pages) for t in deletion.targets]
            self._confirm(printing.deletion_question(deletion))
            spared = await deletion.carry_out()
        for target, text in zip(deletion.targets, endings, strict=True):
            if target not in spared:
                pages = deletion.with_pages and bool(target.folder)
                yield {"job": target.name, "state": "deleted", "pages_deleted": pages}, text
        if spared:
            names = ", ".join(target.name for target in spared)
            raise CrawlError(f"Not deleted, since a worker has come meanwhile: {names}.")

    async def _deletion(self, stack: AsyncExitStack) -> Deletion:
        opts, storage = self._opts, storage_for(self._settings)
        names, older_than = [*self._words, *opts.jobs], None
        if opts.older_than is not None:
            older_than = values.parse("--older-than", opts.older_than, age)
        try:
            connection = await stack.enter_async_context(connect(self._settings))
        except NoSuchJob as error:
            if older_than or not opts.pages:
                raise
            return Deletion.without_redis(storage, names, error)
        return await Deletion.of(connection, storage, names, opts.pages, older_than)

    def _why_without_redis(self, error: NoSuchJob) -> tuple[Any, str]:
        from crawler.control.explaining import stored_facts

        folder = stored_folder(storage_for(self._settings), self._opts.job, error)
        facts = stored_facts(folder, None, self._words[0], self._limit(10, 10**6))
        return facts, printing.why_text(facts)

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
        print(printable(f"{question} [y/N] "), end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise CrawlError("Nothing was deleted. Answer y, or give --yes.")
