"""What the scripts must know of the job's record. Each partition keeps a copy, in JSON."""

import re

from msgspec import Struct, json

from crawler.frontier.job import AutoThrottle, Job, Recrawl, SlotRules, SyncRecord
from crawler.redis_io.scripts import Script
from crawler.strategies.base import Merge


class ConfigureScript(Script[None], frozen=True):
    file = "frontier/lua/configure.lua"

    rules: bytes
    revision: int
    create: bool
    """Whether a missing partition is to be made, and is not lost."""
    run: int


# None is left out of both, since JSON's null would count as true in Lua.
class RecrawlRules(Struct, frozen=True, kw_only=True, omit_defaults=True):
    policy: str
    rate: float | None = None
    usual_interval: float
    least: float
    once: bool
    run: int
    """In which a single pass began."""
    is_sync: bool = False


class PartitionRules(Struct, frozen=True, kw_only=True, omit_defaults=True):
    partition: int
    partitions: int
    merge: Merge
    paused: bool
    affinity: bool
    pins: list[tuple[str, str]]
    """Lua patterns of hosts, each with its lane."""
    lanes: list[str]
    max_waiting: int
    learns_groups: bool = False
    recrawl: RecrawlRules | None = None

    max_pages: int | None = None
    max_host_pages: int | None = None
    max_depth: int | None = None
    max_time: float | None = None
    min_score: float | None = None
    form_queries: int | None = None
    until_dry: bool | None = None

    delay: float
    host_delays: dict[str, float]
    offsite_delay: float
    jitter: float
    concurrency: int
    site_concurrency: int
    obey_robots: bool
    reads_robots: bool
    max_delay: float
    patience: float
    slots: dict[str, SlotRules] | None = None
    slots_concurrency: int | None = None
    """The sum of theirs."""
    autothrottle: AutoThrottle | None = None


def stored_rules_of(job: Job, partition: int) -> bytes:
    """From format 2 on, the JSON comes after the format's number.

    Every script of version 0.1.0 fails on that before its first write. So a worker of that version
    stops even if it was in the middle of the job, and cannot misread what format 2 adds.
    """
    rules = json.encode(rules_of(job, partition))
    return rules if job.format == 1 else b"format %d %b" % (job.format, rules)


def rules_of(job: Job, partition: int) -> PartitionRules:
    limits, politeness = job.limits, job.politeness
    widths = (slot.concurrency or politeness.concurrency for slot in politeness.slots.values())
    return PartitionRules(
        partition=partition,
        partitions=job.partitions,
        merge=job.merge,
        paused=job.paused or job.is_rebuilding,
        affinity=job.affinity,
        pins=[(_as_lua_pattern(pattern), label) for pattern, label in job.pins],
        lanes=[*dict.fromkeys(["", *(label for _, label in job.pins)])],
        max_waiting=job.safeguards.max_waiting,
        recrawl=_recrawl_rules_of(job.recrawl, job.sync),
        learns_groups=job.learns_groups,
        until_dry=limits.until_dry,
        max_pages=limits.max_pages,
        max_host_pages=limits.max_host_pages,
        max_depth=limits.max_depth,
        max_time=limits.max_time,
        min_score=limits.min_score,
        form_queries=limits.form_queries,
        delay=politeness.delay,
        host_delays=job.host_delays,
        offsite_delay=politeness.offsite_delay,
        jitter=politeness.jitter,
        concurrency=politeness.concurrency,
        site_concurrency=politeness.site_concurrency,
        obey_robots=politeness.obey_robots,
        reads_robots=job.reads_robots,
        max_delay=politeness.max_delay,
        patience=politeness.patience,
        slots=politeness.slots or None,
        slots_concurrency=sum(widths) or None,
        autothrottle=politeness.autothrottle,
    )


def _recrawl_rules_of(recrawl: Recrawl, sync: SyncRecord | None) -> RecrawlRules | None:
    if not recrawl.policy:
        return None
    return RecrawlRules(
        policy=recrawl.policy,
        rate=recrawl.rate,
        usual_interval=recrawl.usual_interval,
        least=recrawl.least,
        once=recrawl.once,
        run=sync.number if sync else recrawl.run,
        is_sync=bool(sync),
    )


def _as_lua_pattern(hosts: str) -> str:
    """For a dot and a host's name: a domain stands for all under it, and `*` for anything."""
    escaped = re.sub(r"[^\w*]", r"%\g<0>", hosts.removeprefix("*.").lstrip("."))
    return f"%.{escaped.replace('*', '.*')}$"
