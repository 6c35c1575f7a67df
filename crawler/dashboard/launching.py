"""Runs `scrapy workers` for the dashboard. They are stopped when it ends."""

import asyncio
import contextlib
import re
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from crawler.config.plan import FOR_ANY_SPIDER, read_arguments
from crawler.config.settings import settings_of
from crawler.console.display import WORKER_NUMBER
from crawler.console.listening import Listener
from crawler.dashboard.forms import Mistakes, NewJob
from crawler.errors import CrawlError
from crawler.frontier.job import Job
from crawler.frontier.jobs import Jobs
from crawler.jobs.finding import name_for
from crawler.processes import python_environment, scrapy_command
from crawler.web.seeds import write_seeds

START_SECONDS = 60
MOST_TEAMS = 16
# These shape a new job. They would change one that a worker joins, or be refused by it.
_FOR_NEW_JOBS = {"FRONTIER_PARTITIONS", "HOST_AFFINITY", "HOST_PINS"}
_FOR_NEW_JOBS |= {"AUTOTHROTTLE_ENABLED", "DOWNLOAD_SLOTS"}
_FOR_NEW_JOBS |= {f"CRAWL_{name.upper()}" for name in FOR_ANY_SPIDER}


class Launcher:
    def __init__(self, settings: Mapping[str, str]) -> None:
        """`settings` are those that the dashboard was given."""
        self.problems: dict[str, str] = {}
        """By job, why its workers last failed."""
        self._settings = dict(settings)
        self._scratch = tempfile.TemporaryDirectory(prefix="crawlrank-")
        self._teams: dict[asyncio.subprocess.Process, asyncio.Task[None]] = {}
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def start_job(self, new: NewJob, jobs: Jobs) -> str:
        # A job is named after its file of seeds.
        stem = re.sub(r"[^\w.]", "-", new.seeds[0].host.removeprefix("www."))[:60]
        seeds = Path(tempfile.mkdtemp(dir=self._scratch.name), f"{stem}.tsv")
        write_seeds(seeds, new.seeds)
        arguments = new.arguments | {"seeds": str(seeds)}
        name = arguments.get("job") or name_for(read_arguments("generic", arguments))
        if await jobs.get(name):
            raise Mistakes({"job": f"There is a job {name} already. Give this one another name."})
        settings = {} if new.delay is None else {"DOWNLOAD_DELAY": f"{new.delay:f}"}
        await self._start_workers(name, new.workers, arguments, self._settings | settings)
        return name

    async def resume_job(self, job: Job, count: int) -> None:
        """The job keeps its own politeness, whatever the dashboard or the project would set."""
        if (spider := job.identity.spider) != "generic":
            raise CrawlError(f"This job is the spider {spider}'s. Start it from its own project.")
        given = {name: each for name, each in self._settings.items() if name not in _FOR_NEW_JOBS}
        await self._start_workers(job.name, count, {}, given | settings_of(job))

    def turn_of(self, job: Job) -> asyncio.Lock:
        """To hold from seeing that it has no worker until it has one, so that it gets only one."""
        return self._turns[job.id]

    async def _start_workers(
        self, job: str, count: int, arguments: Mapping[str, str], settings: Mapping[str, str]
    ) -> None:
        """Returns once they have begun, or have found nothing to do."""
        if len(self._teams) >= MOST_TEAMS:
            raise CrawlError(f"The dashboard runs {MOST_TEAMS} crawls already. Stop one first.")
        words, arguments = ["workers", str(count), "generic"], {**arguments, "job": job}
        process = await asyncio.create_subprocess_exec(
            *scrapy_command(words, arguments, {**settings, WORKER_NUMBER: 1}),
            env=python_environment(),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
            limit=1 << 26,
            start_new_session=True,
        )
        begun = asyncio.Event()
        self.problems.pop(job, None)
        self._teams[process] = asyncio.create_task(self._watch(job, process, begun))
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(begun.wait(), START_SECONDS)
        if job in self.problems:
            raise CrawlError(self.problems[job])

    async def close(self) -> None:
        for process in self._teams:
            with contextlib.suppress(ProcessLookupError):
                process.terminate()
        await asyncio.gather(*self._teams.values())
        self._scratch.cleanup()

    async def _watch(
        self, job: str, process: asyncio.subprocess.Process, begun: asyncio.Event
    ) -> None:
        assert process.stderr
        listener = Listener()
        async for line in process.stderr:
            if (event := listener.hear(line)) and event.kind == "start":
                begun.set()
        if status := await process.wait():
            self.problems[job] = listener.cause_of(status)
        del self._teams[process]
        begun.set()
