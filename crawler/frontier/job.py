"""The job record: what all of a job's workers must agree on."""

import secrets
from typing import Literal

from msgspec import Struct, field

from crawler.pages.extraction import Field
from crawler.strategies.base import Merge
from crawler.topics.topic import TopicRecord
from crawler.web.blocks import Block

# Of what Redis holds. Format 2 only adds to format 1, so a job is migrated by its number alone:
# first in its record, and then in each partition's rules, when a worker joins it.
FORMAT = 2


class Identity(Struct, frozen=True):
    """What makes a job this job. It never changes."""

    spider: str
    strategy: str
    scope: str
    topic: str | None = None
    examples: str | None = None
    model: str | None = None
    threshold: float | None = None
    max_off_topic: int = 2
    weights: str | None = None
    allow: str | None = None
    deny: str | None = None
    sitemaps: str = "robots"
    assets: bool = False
    types: str | None = None
    cut_traps: bool = True
    text: bool = True
    extract: str | None = None
    """A digest of the rules."""
    forms: bool = False
    form_words: str | None = None
    render: str | None = None
    login: str | None = None
    """How, and where. Never a secret."""
    main: str | None = None
    """A CSS selector for each page's content."""
    markdown: bool = False
    """Whether items have the costly fields."""
    nofollow: str = "obey"


class Limits(Struct, frozen=True):
    max_pages: int | None = None
    max_host_pages: int | None = None
    max_depth: int | None = None
    max_time: float | None = None
    min_score: float | None = None
    form_queries: int | None = None
    until_dry: bool | None = None


class SlotRules(Struct, frozen=True, omit_defaults=True):
    """Of one of Scrapy's download slots. What it leaves out is as for any host."""

    delay: float | None = None
    concurrency: int | None = None
    jitter: float | None = None


class AutoThrottle(Struct, frozen=True):
    start_delay: float
    max_delay: float
    target_concurrency: float


class Politeness(Struct, frozen=True):
    delay: float = 1.0
    jitter: float = 0.0
    concurrency: int = 1
    site_concurrency: int = 8
    obey_robots: bool = True
    max_delay: float = 3600.0
    patience: float = 300.0
    offsite_delay: float = 1.0
    """The least delay of a host outside the scope."""
    slots: dict[str, SlotRules] = {}
    autothrottle: AutoThrottle | None = None


class Safeguards(Struct, frozen=True):
    max_waiting: int = 20_000_000
    allow_networks: tuple[str, ...] = ()


class Recrawl(Struct, frozen=True):
    policy: str | None = None
    rate: float | None = None
    """Revisits a second. None is one for each page in `usual_interval` seconds."""
    usual_interval: float = 86400.0
    least: float = 60.0
    once: bool = False
    queries: tuple[tuple[str, float], ...] = ()
    """A query log: each query with its frequency."""
    run: int = 0
    """How often the job has been started with a policy."""


class SyncRecord(Struct, frozen=True):
    """A pass of `sync`, which lends the job its own `Recrawl`: see jobs/recrawling.py."""

    number: int
    """The `run` of that in which it began."""
    usual: Recrawl
    """What the job has without it."""
    first_unread: int
    """The number of the first pass since one has succeeded. `-O` keeps the items from there on."""
    unread_since: str
    """When that began, as the page log writes times."""
    state: Literal["open", "failed", "done"] = "open"
    knows_its_feeds: bool = True
    """Not once Redis has lost the job in the middle of it."""


class RunRecord(Struct, frozen=True):
    """The job's latest run: see jobs/runs.py."""

    number: int = 1
    began_at: float = 0.0
    """On Redis's clock."""
    ended_before: int = 0
    """The fetches of the earlier runs."""
    is_fresh: bool = False
    """Whether `fresh` began it, and it has had workers ever since."""
    is_closed: bool = False
    """Whether its spider has closed it, though URLs may be waiting."""


class Job(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    revision: int = 1
    ready: bool = False
    """Whether all partitions have been made. After that, a missing one means lost data."""
    identity: Identity
    topic: TopicRecord | None = None
    extraction: tuple[Field, ...] = ()
    limits: Limits = Limits()
    recrawl: Recrawl = Recrawl()
    sync: SyncRecord | None = None
    run: RunRecord = RunRecord()
    politeness: Politeness = Politeness()
    safeguards: Safeguards = Safeguards()
    ignored_parameters: tuple[str, ...] = ()
    """URLs' keys depend on these, so they never change."""
    url_edition: int = 1
    """Of the canonical form, on which they depend too. The first was stored without this field."""
    implied_scope: str = "auto"
    """What the default scope came to for the first seeds."""
    fingerprint_edition: int = 1
    """Records of the first were stored without this field."""
    partitions: int = 1
    affinity: bool = False
    pins: tuple[tuple[str, str], ...] = ()
    """Patterns of hosts, each with the label of the workers that may fetch from them."""
    merge: Merge = Merge.MAX
    keep_graph: bool = False
    learns_groups: bool = False
    refresh_pages: int | None = None
    bucket: str | None = None
    """Where its workers send their files."""
    needs_credentials: bool = False
    """Whether a seed came with a password. The password itself is never stored."""
    is_rebuilding: bool = False
    """Whether its frontier is still being made from its page logs. No URL is given out."""
    was_rebuilt: bool = False
    paused: bool = False
    stops: int = 0
    """How often its workers have been told to stop. A worker leaves when this grows."""
    blocks: tuple[Block, ...] = ()
    host_delays: dict[str, float] = {}

    @property
    def reads_robots(self) -> bool:
        return self.politeness.obey_robots or self.identity.sitemaps == "guess"
