"""Which job a worker's plan means: by its name, its seeds, or what there is to join."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
from msgspec import structs
from xxhash import xxh3_64_hexdigest

from crawler import strategies
from crawler.config.plan import Plan
from crawler.config.settings import Config
from crawler.errors import CrawlError
from crawler.frontier.frontier import Frontier
from crawler.frontier.job import Identity, Job
from crawler.frontier.jobs import Jobs
from crawler.frontier.start_urls import StartUrlList
from crawler.redis_io.connection import Connection, JobGone
from crawler.store.folder import job_names
from crawler.web.scope import AUTO

NO_SEEDS = "Give seeds: -a seeds=https://example.org/ (URLs with commas between, or a file)."
# Jobs were named before there were these fields, and must be found under those names.
_UNNAMED = (("main", None), ("markdown", False), ("nofollow", "obey"))


def _default_strategy(plan: Plan) -> str:
    if plan.topic.labels:
        return strategies.TOPICAL_DEFAULT
    # Another project's spider chooses its own links, and its pages need not be read.
    if plan.takes_settings or not plan.identity.get("text", True):
        return strategies.PLAIN_DEFAULT
    return strategies.DEFAULT


def identity_of(plan: Plan) -> Identity:
    defaults: dict[str, Any] = {"strategy": _default_strategy(plan), "scope": plan.default_scope}
    return Identity(plan.spider, **(defaults | plan.identity))


def name_for(plan: Plan) -> str:
    """A readable name that differs whenever the seeds or the identity do."""
    identity, label, digest = identity_of(plan), "start-urls", ""
    if seeds := plan.seeds:
        first = seeds.first.href.partition("://")[2].partition("?")[0].removeprefix("www.")
        if identity.scope == AUTO:
            identity = structs.replace(identity, scope=seeds.implied_scope)
        label, digest = seeds.file.stem if seeds.file else first, seeds.digest
    strategy = identity.strategy.rpartition(".")[2].lower()
    words = [re.sub(r"[^\w.]+", "-", word)[:40].strip("-.") for word in (label, strategy)]
    fields = {k: v for k, v in structs.asdict(identity).items() if (k, v) not in _UNNAMED}
    mark = xxh3_64_hexdigest(digest.encode() + msgspec.json.encode(fields))[:6]
    return "-".join(filter(None, [*words, mark]))


def difference_of(job: Job, plan: Plan) -> str | None:
    for name, given in {"spider": plan.spider, **plan.identity}.items():
        actual = getattr(job.identity, name)
        actual = job.implied_scope if (name, actual) == ("scope", AUTO) else actual
        if actual != given:
            return (f"no {name}" if actual is None else f"{name} {actual!r}") + f", not {given!r}"
    return None


def start_url_list(connection: Connection, config: Config, plan: Plan, job: str) -> StartUrlList:
    key = config.start_urls_key.replace("%(name)s", plan.spider).replace("%(job)s", job)
    return StartUrlList(connection, key)


class Finder:
    def __init__(self, connection: Connection, config: Config, say: Callable[[str], None]) -> None:
        self._connection, self._config, self._say = connection, config, say
        self._jobs = Jobs(connection)

    async def wait_for_job(self, plan: Plan) -> str:
        told = False
        while not (name := await self._find_job(plan)):
            if self._config.private_redis:
                raise CrawlError(await self._nothing_to_join(plan))
            if not told:
                wanted = f"job {plan.job}" if plan.job else "a job"
                self._say(f"Waiting for {wanted} on {self._connection.address}. {NO_SEEDS}")
                told = True
            await asyncio.sleep(0.2)
        return name

    async def job_to_sync(
        self, plan: Plan, in_folder: Callable[[str], Awaitable[Job | None]]
    ) -> str:
        """The only one that fits, finished or not. Redis may have lost it."""
        names = await self._jobs.names()
        fitting = [name for name in names if await self._fitting(name, plan)]
        if not fitting:
            folders = [name for name in job_names(self._config.crawl_dir) if name not in names]
            fitting = [name for name in folders if await in_folder(name)]
            names += folders
        if len(fitting) == 1 and not plan.job:
            return fitting[0]
        if fitting and not plan.job:
            raise CrawlError(
                f"Several jobs fit: {', '.join(fitting)}. Choose one with -a job=NAME."
            )
        others = f" (-a job= can name one of: {', '.join(names)})" if names else ""
        missing = f"job {plan.job}" if plan.job else "job that fits" if names else "job"
        raise CrawlError(f"There is no {missing} to sync{others}. {NO_SEEDS}")

    async def _find_job(self, plan: Plan) -> str | None:
        if plan.job and await self.ready(plan.job):
            return plan.job
        names = [] if plan.job else await self._jobs.names()
        fitting = [name for name in names if await self._wants_workers(name, plan)]
        if len(fitting) > 1:
            raise CrawlError(
                f"Several unfinished jobs fit: {', '.join(fitting)}. Choose one with -a job=NAME."
            )
        if fitting:
            return fitting[0]
        name = plan.job or name_for(plan)
        return (
            name
            if await start_url_list(self._connection, self._config, plan, name).peek()
            else None
        )

    async def _fitting(self, name: str, plan: Plan) -> Job | None:
        try:
            job = await self.ready(name)
        except CrawlError:
            return None  # Another's job, in a format that we cannot read.
        return None if not job or difference_of(job, plan) else job

    async def _wants_workers(self, name: str, plan: Plan) -> bool:
        if not (job := await self._fitting(name, plan)):
            return False
        if job.sync and job.sync.state == "open":
            return False
        if job.sync and job.sync.usual.policy and not job.sync.usual.once:
            return True
        frontier = Frontier(self._connection, job)
        try:
            await frontier.refresh_status()
            ending = await frontier.ending()
            queries = job.limits.form_queries
            if plan.limits.get("form_queries", queries) != queries:
                return True
            limit = getattr(job.limits, ending or "", None)
            return not ending or bool(plan.recrawl) or plan.limits.get(ending, limit) != limit
        except JobGone:
            return False

    async def _nothing_to_join(self, plan: Plan) -> str:
        missing = f"job {plan.job}" if plan.job else "unfinished job that fits"
        names = ", ".join(await self._jobs.names())
        others = f" (-a job= can name one of: {names})" if names else ""
        return f"There is no {missing} in {self._config.crawl_dir}{others}. {NO_SEEDS}"

    async def ready(self, name: str) -> Job | None:
        job = await self._jobs.get(name)
        return job if job and job.ready else None
