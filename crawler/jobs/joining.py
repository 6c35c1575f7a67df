"""Makes the job that a worker's plan means, or brings it up to date and joins it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from msgspec import structs

from crawler import strategies
from crawler.config.plan import Plan
from crawler.config.settings import Config
from crawler.errors import CrawlError
from crawler.frontier.frontier import Frontier
from crawler.frontier.job import FORMAT, Identity, Job, Limits, Politeness, Safeguards
from crawler.frontier.jobs import Jobs
from crawler.frontier.keys import Keys
from crawler.frontier.roster import Roster
from crawler.jobs.earlier import earlier_job, plan_like, to_rebuild
from crawler.jobs.examples import ExampleFetcher
from crawler.jobs.finding import NO_SEEDS, Finder, difference_of, identity_of, name_for
from crawler.jobs.recrawling import with_recrawl, with_sync
from crawler.jobs.runs import Runs
from crawler.jobs.stricter import no_laxer
from crawler.pages.page import FINGERPRINT_EDITION
from crawler.redis_io.connection import Connection
from crawler.strategies import (
    PLAIN_DEFAULT,
    GraphStrategy,
    Options,
    Strategy,
    load_strategy,
    read_weights,
    strategy_class,
)
from crawler.topics.topic import Topic, TopicRecord
from crawler.web import urls
from crawler.web.scope import AUTO

OWN_REQUESTS = "start"
PARTITIONS_ON_A_CLUSTER, PARTITIONS_WITH_AFFINITY = 16, 64


@dataclass(frozen=True)
class Joined:
    frontier: Frontier
    plan: Plan
    is_new: bool
    loading: str | None
    """The source of seeds that this worker has promised to load."""
    begins_run: bool = False
    """Whether this worker has begun another run of a job that had ended."""


def strategy_for(job: Job) -> Strategy:
    topic = Topic(job.topic) if job.topic else None
    options = Options(topic, job.refresh_pages, read_weights(job.identity.weights))
    return load_strategy(job.identity.strategy, options)


class Joiner:
    def __init__(
        self,
        connection: Connection,
        config: Config,
        examples: ExampleFetcher,
        say: Callable[[str], None],
        launched_at: float,
    ) -> None:
        self._runs = Runs(connection, launched_at, config.run_gap_seconds)
        self._examples = examples
        self._connection = connection
        self._config = config
        self._say = say
        self._jobs = Jobs(connection)
        self._finder = Finder(connection, config, say)

    async def join(self, plan: Plan) -> Joined:
        if plan.fresh and not plan.has_seeds:
            raise CrawlError(f"fresh=true starts over from the seeds. {NO_SEEDS}")
        if (
            plan.seeds_are_implied
            and plan.job
            and not plan.fresh
            and await self._exists(plan.job, plan)
        ):
            plan = replace(plan, seeds=None)  # A stray seeds.txt must not change a named job.
        if plan.has_seeds:
            name = plan.job or await self._begun_under_first_default(plan) or name_for(plan)
        elif plan.job and await self._exists(plan.job, plan):
            name = plan.job
        elif plan.sync:
            name = await self._finder.job_to_sync(plan, partial(self._earlier, plan=plan))
        else:
            name = await self._finder.wait_for_job(plan)
        while not (joined := await self._open(name, plan)):
            pass  # Another worker was quicker.
        return joined

    async def _begun_under_first_default(self, plan: Plan) -> str | None:
        """The job that the same command began under the first release, if it has no newer one."""
        if plan.fresh or "strategy" in plan.identity:
            return None
        name = name_for(replace(plan, identity=plan.identity | {"strategy": PLAIN_DEFAULT}))
        job = await self._jobs.get(name) or await self._earlier(name, plan)
        if not job or job.fingerprint_edition != 1 or await self._exists(name_for(plan), plan):
            return None
        return name

    async def _exists(self, name: str, plan: Plan) -> bool:
        return bool(await self._finder.ready(name) or await self._earlier(name, plan))

    async def _earlier(self, name: str, plan: Plan) -> Job | None:
        return await asyncio.to_thread(earlier_job, name, plan, self._config)

    async def _open(self, name: str, plan: Plan) -> Joined | None:
        stored = await self._jobs.get(name)
        starts_over = plan.fresh and not (stored and await self._has_started_afresh(stored, plan))
        running = bool(stored and await self._workers_on(stored))
        if starts_over and running:
            raise CrawlError(
                f"Job {name} has workers, so it cannot start afresh. Stop them first; a killed "
                "one counts until its LEASE_SECONDS are over."
            )
        is_new, begins_run = not stored or starts_over, False
        if stored and not is_new:
            job = self._updated(stored, plan, running)
            if not running:
                job = await self._runs.continued(stored, job, recurs=plan.takes_settings)
                begins_run = job.run.number > stored.run.number
        elif earlier := await self._earlier(name, plan):
            job, is_new = self._updated(self._rebuilt(earlier, plan), plan, running), False
        else:
            job = self._new(name, plan, await self._topic(plan, identity_of(plan)))
            job = await self._runs.first(job, plan.fresh)
        if job.limits.until_dry and not job.learns_groups:
            raise CrawlError(f"until_dry is for the strategy content, not {job.identity.strategy}.")
        if stored and running and plan.sync != bool(stored.sync):  # The two kinds do not mix.
            running = await self._runs.has_living_workers(stored)
        if plan.sync:
            is_latecomer = bool(stored and stored.sync and await self._runs.overlaps(stored))
            job = with_sync(job, running, is_latecomer, self._config.store)
        else:
            job = with_recrawl(job, plan, running, self._config.store)
        if stored and not is_new and job != stored:
            job = structs.replace(job, revision=stored.revision + 1)
        # Even unchanged: another worker may have begun a run, or a life, since it was read.
        if not await self._jobs.put(job):
            return None
        frontier = Frontier(self._connection, job, self._config.lease_seconds)
        source = _source_of(plan, job)
        # Before the job can be seen, so that no one takes it for finished while it is empty.
        if source and not await frontier.roster.begin_loading(source, self._config.lease_seconds):
            source = None
        frontier.roster.label = frontier.claimer.label = self._config.label
        await frontier.roster.sign_in(frontier.worker, self._config.lease_seconds)
        await self._jobs.publish(job)
        if stored and is_new:
            await self._jobs.sweep(job)
        await frontier.refresh_status()
        await self._take_place(frontier)
        if plan.fresh and not is_new:
            self._say(f"Another worker has started job {name} afresh, and this one joins it.")
        return Joined(frontier, plan, is_new, source, begins_run)

    async def _has_started_afresh(self, job: Job, plan: Plan) -> bool:
        return not difference_of(job, plan) and await self._runs.has_started_afresh(job)

    async def _take_place(self, frontier: Frontier) -> None:
        labels = await frontier.roster.labels()
        if frontier.job.affinity:
            frontier.claimer.divide_among(labels)
        for label in {label for _, label in frontier.job.pins}.difference(labels.values()):
            self._say(f"The hosts that are pinned to {label} wait for -s WORKER_LABEL={label}.")

    def _rebuilt(self, earlier: Job, plan: Plan) -> Job:
        job = to_rebuild(earlier, self._new(earlier.name, plan_like(earlier, plan), earlier.topic))
        if self._config.partitions or self._config.affinity is not None or earlier.partitions == 1:
            return job
        return structs.replace(job, partitions=earlier.partitions, affinity=earlier.affinity)

    def _new(self, name: str, plan: Plan, topic: TopicRecord | None) -> Job:
        identity, limits = identity_of(plan), Limits(**plan.limits)
        if identity.weights and identity.strategy in strategies.BUILT_IN.keys() - {"hybrid"}:
            raise CrawlError(f"weights are for the strategy hybrid, not {identity.strategy}.")
        if (identity.form_words or limits.form_queries) and not identity.forms:
            raise CrawlError("form_words and form_queries need -a forms=true.")
        if identity.markdown and not identity.text:
            raise CrawlError("text=false leaves no text for markdown.")
        if identity.main and not identity.text:
            raise CrawlError("text=false leaves no text for main to choose.")
        if self._config.affinity and self._config.partitions == 1:
            raise CrawlError(
                "HOST_AFFINITY divides partitions, so FRONTIER_PARTITIONS cannot be 1."
            )
        job = Job(
            topic=topic,
            extraction=plan.extraction,
            fingerprint_edition=FINGERPRINT_EDITION,
            name=name,
            identity=identity,
            limits=limits,
            politeness=Politeness(**self._config.politeness),
            safeguards=Safeguards(**self._config.safeguards),
            ignored_parameters=self._config.ignored_parameters,
            url_edition=urls.EDITION,
            implied_scope=plan.seeds.implied_scope if plan.seeds else AUTO,
            partitions=self._config.partitions or self._usual_partitions,
            affinity=bool(self._config.affinity),
            pins=self._config.pins,
            bucket=self._config.bucket,
            refresh_pages=plan.refresh_pages,
            needs_credentials=bool(plan.seeds and plan.seeds.credentials),
        )
        strategy = strategy_for(job)
        if not identity.text and (job.topic or identity.forms or strategy.reads_text):
            raise CrawlError("text=false leaves nothing for a topic, forms or forums to go by.")
        keep_graph = isinstance(strategy, GraphStrategy) or limits.max_depth is not None
        limits = Limits(**{"min_score": strategy.least_score, **plan.limits})
        if strategy.learns_groups and not identity.text:
            raise CrawlError("text=false leaves nothing for the strategy content to go by.")
        return structs.replace(
            job,
            merge=strategy.merge,
            keep_graph=keep_graph,
            learns_groups=strategy.learns_groups,
            limits=limits,
        )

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
        if difference := difference_of(job, plan):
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
            format=FORMAT,
            limits=structs.replace(job.limits, **plan.limits),
            politeness=self._politeness(job.politeness, running),
            safeguards=structs.replace(job.safeguards, **self._config.safeguards),
            refresh_pages=plan.refresh_pages or job.refresh_pages,
            needs_credentials=has_credentials,
            bucket=self._config.bucket,
            affinity=job.affinity if self._config.affinity is None else self._config.affinity,
        )

    def _politeness(self, agreed: Politeness, running: bool) -> Politeness:
        wanted = structs.replace(agreed, **self._config.politeness)
        granted = no_laxer(wanted, agreed) if running else wanted
        if granted != wanted:
            self._say("The job has other workers, so its politeness can only get stricter.")
        return granted

    async def _workers_on(self, job: Job) -> int:
        return (await Roster(self._connection, Keys(job.name, job.id)).presence()).workers


def _source_of(plan: Plan, job: Job) -> str | None:
    """The name under which the roster knows whether the plan's seeds are all in."""
    if plan.seeds:
        return plan.seeds.digest
    if not plan.has_seeds:
        return None
    return OWN_REQUESTS if job.run.number == 1 else f"{OWN_REQUESTS} {job.run.number}"


def _check_layout(job: Job, config: Config) -> None:
    if job.bucket not in (None, config.bucket):
        raise CrawlError(
            f"Job {job.name} keeps its files in a bucket: give -s CRAWL_STORE_URL={job.bucket}"
        )
    if config.pins not in ((), job.pins):
        raise CrawlError(f"Job {job.name} was made with other HOST_PINS, which cannot change.")
    if config.partitions not in (None, job.partitions):
        raise CrawlError(
            f"Job {job.name} was made with FRONTIER_PARTITIONS={job.partitions}, which cannot "
            f"change to {config.partitions}. Leave the setting out to resume it."
        )
    if config.affinity and job.partitions == 1:
        raise CrawlError(f"Job {job.name} has one partition, so it can have no HOST_AFFINITY.")
