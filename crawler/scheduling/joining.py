"""Finds or makes the job that a worker's plan means."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import msgspec
from msgspec import structs
from xxhash import xxh3_64_hexdigest

from crawler import strategies
from crawler.errors import CrawlError
from crawler.frontier.connection import Connection, JobGone
from crawler.frontier.frontier import Frontier
from crawler.frontier.job import Identity, Job, Limits, Politeness, Safeguards
from crawler.frontier.jobs import Jobs
from crawler.frontier.keys import Keys
from crawler.frontier.roster import Roster
from crawler.frontier.start_urls import StartUrlList
from crawler.scheduling.config import Config
from crawler.scheduling.examples import ExampleFetcher
from crawler.scheduling.plan import Plan
from crawler.scheduling.recrawling import with_recrawl
from crawler.strategies import (
    GraphStrategy,
    Options,
    Strategy,
    load_strategy,
    read_weights,
    strategy_class,
)
from crawler.topics.topic import Topic, TopicRecord
from crawler.web.scope import AUTO

OWN_REQUESTS = "start"
PARTITIONS_ON_A_CLUSTER, PARTITIONS_WITH_AFFINITY = 16, 64
_STRICTER: dict[str, Callable[[Any, Any], Any]] = {
    "delay": max,
    "concurrency": min,
    "site_concurrency": min,
    "obey_robots": max,
}
NO_SEEDS = "Give seeds: -a seeds=https://example.org/ (URLs with commas between, or a file)."


@dataclass(frozen=True)
class Joined:
    frontier: Frontier
    plan: Plan
    is_new: bool
    loading: str | None
    """The source of seeds that this worker has promised to load."""


def strategy_for(job: Job) -> Strategy:
    topic = Topic(job.topic) if job.topic else None
    options = Options(topic, job.refresh_pages, read_weights(job.identity.weights))
    return load_strategy(job.identity.strategy, options)


def identity_of(plan: Plan) -> Identity:
    defaults: dict[str, Any] = {
        "strategy": strategies.DEFAULT,
        "scope": "any" if plan.makes_requests else AUTO,
    }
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
    mark = xxh3_64_hexdigest(digest.encode() + msgspec.json.encode(identity))[:6]
    return "-".join(filter(None, [*words, mark]))


class Joiner:
    def __init__(
        self,
        connection: Connection,
        config: Config,
        examples: ExampleFetcher,
        say: Callable[[str], None],
    ) -> None:
        self._examples = examples
        self._connection = connection
        self._config = config
        self._say = say
        self._jobs = Jobs(connection)

    async def join(self, plan: Plan) -> Joined:
        if plan.fresh and not (plan.seeds or plan.makes_requests):
            raise CrawlError(f"fresh=true starts over from the seeds. {NO_SEEDS}")
        if plan.seeds_are_implied and plan.job and not plan.fresh and await self._ready(plan.job):
            plan = replace(plan, seeds=None)  # A stray seeds.txt must not change a named job.
        if plan.seeds or plan.makes_requests:
            name = plan.job or name_for(plan)
        else:
            name = await self._wait_for_job(plan)
        while not (joined := await self._open(name, plan)):
            plan = replace(plan, fresh=False)  # Another worker was quicker.
        return joined

    async def _open(self, name: str, plan: Plan) -> Joined | None:
        stored = await self._jobs.get(name)
        running = bool(stored and await self._workers_on(stored))
        if plan.fresh and running:
            raise CrawlError(
                f"Job {name} has workers, so it cannot start afresh. Stop them first; a killed "
                "one counts until its LEASE_SECONDS are over."
            )
        is_new = not stored or plan.fresh
        job = (
            self._updated(stored, plan, running)
            if stored and not is_new
            else await self._new(name, plan)
        )
        job = with_recrawl(job, plan, running, self._config.store)
        if stored and not is_new and job != stored:
            job = structs.replace(job, revision=stored.revision + 1)
        if job != stored and not await self._jobs.put(job):
            return None
        frontier = Frontier(self._connection, job, self._config.lease_seconds)
        source = plan.seeds.digest if plan.seeds else OWN_REQUESTS if plan.makes_requests else None
        # Before the job can be seen, so that no one takes it for finished while it is empty.
        if source and not await frontier.roster.begin_loading(source, self._config.lease_seconds):
            source = None
        frontier.roster.label = frontier.claimer.label = self._config.label
        await frontier.roster.sign_in(frontier.worker, self._config.lease_seconds)
        await self._jobs.publish(job)
        if stored and is_new:
            await self._jobs.sweep(job)
        await frontier.look()
        await self._take_place(frontier)
        return Joined(frontier, plan, is_new, source)

    async def _take_place(self, frontier: Frontier) -> None:
        labels = await frontier.roster.labels()
        if frontier.job.affinity:
            frontier.claimer.divide_among(labels)
        for label in {label for _, label in frontier.job.pins}.difference(labels.values()):
            self._say(f"The hosts that are pinned to {label} wait for -s WORKER_LABEL={label}.")

    async def _new(self, name: str, plan: Plan) -> Job:
        identity, limits = identity_of(plan), Limits(**plan.limits)
        if identity.weights and identity.strategy in strategies.BUILT_IN.keys() - {"hybrid"}:
            raise CrawlError(f"weights are for the strategy hybrid, not {identity.strategy}.")
        if (identity.form_words or limits.form_queries) and not identity.forms:
            raise CrawlError("form_words and form_queries need -a forms=true.")
        job = Job(
            topic=await self._topic(plan, identity),
            extraction=plan.extraction,
            name=name,
            identity=identity,
            limits=limits,
            politeness=Politeness(**self._config.politeness),
            safeguards=Safeguards(**self._config.safeguards),
            ignored_parameters=self._config.ignored_parameters,
            implied_scope=plan.seeds.implied_scope if plan.seeds else AUTO,
            partitions=self._config.partitions or self._usual_partitions,
            affinity=bool(self._config.affinity),
            pins=self._config.pins,
            refresh_pages=plan.refresh_pages,
            needs_credentials=bool(plan.seeds and plan.seeds.credentials),
        )
        strategy = strategy_for(job)
        keep_graph = isinstance(strategy, GraphStrategy) or limits.max_depth is not None
        limits = Limits(**{"min_score": strategy.least_score, **plan.limits})
        return structs.replace(job, merge=strategy.merge, keep_graph=keep_graph, limits=limits)

    @property
    def _usual_partitions(self) -> int:
        if self._config.affinity:
            return PARTITIONS_WITH_AFFINITY
        return PARTITIONS_ON_A_CLUSTER if self._connection.address.kind == "cluster" else 1

    async def _topic(self, plan: Plan, identity: Identity) -> TopicRecord | None:
        if not plan.topic.labels:
            for name in plan.identity.keys() & {"threshold", "model", "max_off_topic"}:
                raise CrawlError(f"{name} needs a topic or examples.")
            return None
        fetched = await self._examples.texts_of(plan.topic.urls)
        return plan.topic.record(fetched, identity.model, identity.threshold)

    def _updated(self, job: Job, plan: Plan, running: bool) -> Job:
        if difference := _difference(job, plan):
            raise CrawlError(
                f"Job {job.name} has {difference}. Leave that out to resume it, name another job "
                f"with {plan.spelling('job', 'NAME')}, or start it over with "
                f"{plan.spelling('fresh', 'true')}."
            )
        if job.limits.max_depth is None and plan.limits.get("max_depth") is not None:
            raise CrawlError(
                f"Job {job.name} has run without max_depth, so it does not know its shortest "
                f"paths. Start it over with {plan.spelling('fresh', 'true')}."
            )
        has_credentials = bool(plan.seeds and plan.seeds.credentials)
        if job.needs_credentials and not has_credentials:
            raise CrawlError(
                f"Job {job.name} needs the password that its seeds came with, which is never "
                "stored. Give this worker the same seeds."
            )
        if job.identity.login and not plan.account:
            raise CrawlError(
                f"Job {job.name} logs in, and its secrets are never stored. Give this worker the "
                "same -a login=FILE."
            )
        _check_layout(job, self._config)
        strategy_class(job.identity.strategy)
        return structs.replace(
            job,
            limits=structs.replace(job.limits, **plan.limits),
            politeness=self._politeness(job.politeness, running),
            safeguards=structs.replace(job.safeguards, **self._config.safeguards),
            refresh_pages=plan.refresh_pages or job.refresh_pages,
            needs_credentials=has_credentials,
            affinity=job.affinity if self._config.affinity is None else self._config.affinity,
        )

    def _politeness(self, agreed: Politeness, running: bool) -> Politeness:
        wanted = self._config.politeness
        granted = {
            name: _STRICTER[name](value, getattr(agreed, name))
            for name, value in wanted.items()
            if running and name in _STRICTER
        }
        if any(value != wanted[name] for name, value in granted.items()):
            self._say("The job has other workers, so its politeness can only get stricter.")
        return structs.replace(agreed, **(wanted | granted))

    async def _wait_for_job(self, plan: Plan) -> str:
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

    async def _find_job(self, plan: Plan) -> str | None:
        if plan.job and await self._ready(plan.job):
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

    async def _wants_workers(self, name: str, plan: Plan) -> bool:
        try:
            job = await self._ready(name)
        except CrawlError:
            return False  # Another's job, in a format that we cannot read.
        if not job or _difference(job, plan):
            return False
        frontier = Frontier(self._connection, job)
        try:
            await frontier.look()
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

    async def _ready(self, name: str) -> Job | None:
        job = await self._jobs.get(name)
        return job if job and job.ready else None

    async def _workers_on(self, job: Job) -> int:
        return (await Roster(self._connection, Keys(job.name, job.id)).look()).workers


def start_url_list(connection: Connection, config: Config, plan: Plan, job: str) -> StartUrlList:
    key = config.start_urls_key.replace("%(name)s", plan.spider).replace("%(job)s", job)
    return StartUrlList(connection, key)


def _check_layout(job: Job, config: Config) -> None:
    if config.pins not in ((), job.pins):
        raise CrawlError(f"Job {job.name} was made with other HOST_PINS, which cannot change.")
    if config.affinity and job.partitions == 1:
        raise CrawlError(f"Job {job.name} has one partition, so it can have no HOST_AFFINITY.")


def _difference(job: Job, plan: Plan) -> str | None:
    for name, given in {"spider": plan.spider, **plan.identity}.items():
        actual = getattr(job.identity, name)
        actual = job.implied_scope if (name, actual) == ("scope", AUTO) else actual
        if actual != given:
            return (f"no {name}" if actual is None else f"{name} {actual!r}") + f", not {given!r}"
    return None
