"""What a worker has been asked to do, from a spider's arguments or a project's settings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
from scrapy import Spider
from xxhash import xxh3_64_hexdigest

from crawler.config import values
from crawler.config.arguments import GROUPS, SPIDER_ARGUMENTS, Group, argument_name, argument_named
from crawler.errors import CrawlError
from crawler.frontier.job import Identity, Limits
from crawler.pages.extraction import Field, read_rules
from crawler.strategies import strategy_name
from crawler.topics.sources import TopicSource
from crawler.web.accounts import Account, read_account
from crawler.web.scope import AUTO
from crawler.web.seeds import Seeds

DEFAULT_SEED_FILE = Path("seeds.txt")

LIMITS = {each.name: each.kind.parse for each in GROUPS[Group.LIMITS] if not each.setting}
# Each with its field of the job's `Recrawl`.
_RECRAWL = {
    "recrawl": "policy",
    "recrawl_rate": "rate",
    "recrawl_min": "least",
    "recrawl_once": "once",
    "recrawl_queries": "queries",
}
# Another project's spider chooses its own start and its own links.
FOR_ANY_SPIDER = ("job", "fresh", "strategy", "topic", "weights", *LIMITS, "refresh_pages")


@dataclass(frozen=True)
class Plan:
    spider: str
    has_start_requests: bool = False
    """Whether the spider's `start()` gives seeds."""
    takes_settings: bool = False
    """Whether its user writes our arguments as settings, having `-a` for the spider's own."""
    default_scope: str = AUTO
    job: str | None = None
    fresh: bool = False
    sync: bool = False
    seeds: Seeds | None = None
    seeds_are_implied: bool = False
    identity: dict[str, Any] = field(default_factory=dict)
    """Only what was given; the rest is the job's, or the default. So too for `limits`."""
    limits: dict[str, Any] = field(default_factory=dict)
    recrawl: dict[str, Any] = field(default_factory=dict)
    refresh_pages: int | None = None
    topic: TopicSource = field(default_factory=TopicSource)
    extraction: tuple[Field, ...] = ()
    account: Account | None = None

    @property
    def has_seeds(self) -> bool:
        return bool(self.seeds) or self.has_start_requests

    def spelling(self, argument: str, value: object) -> str:
        """How this spider's user sets an argument."""
        if self.takes_settings:
            return f"-s CRAWL_{argument.upper()}={value}"
        return f"-a {argument}={value}"


def plan_for_generic(
    spider: Spider, arguments: Mapping[str, object], has_start_requests: bool
) -> Plan:
    for name in spider.settings:
        if argument_name(name) in SPIDER_ARGUMENTS:
            raise CrawlError(f"{name} is an argument: write -a {argument_name(name)}=VALUE.")
        if name == "delay":
            raise CrawlError("delay is no setting: write -s DOWNLOAD_DELAY=VALUE.")
    given = _from_settings(spider)
    if str(depth := spider.settings["DEPTH_LIMIT"]) != "0":
        given.setdefault("max_depth", depth)
    if (start_urls := spider.start_urls) and not has_start_requests:
        given["seeds"] = start_urls if isinstance(start_urls, str) else "\n".join(start_urls)
    plan = read_arguments(spider.name, given | dict(arguments))
    if not has_start_requests:
        return plan
    if not plan.seeds or plan.seeds_are_implied:
        job = plan.job or _job_named_after(spider)
        plan = replace(plan, job=job, seeds=None, seeds_are_implied=False)
    return replace(plan, has_start_requests=True)


def plan_for_other_spider(spider: Spider) -> Plan:
    given = {
        name: values.parse(f"CRAWL_{name.upper()}", value, SPIDER_ARGUMENTS[name].kind.parse)
        for name, value in _from_settings(spider).items()
    }
    if isinstance(typed := vars(spider).get("strategy"), str):
        given["strategy"] = strategy_name(typed)
    given.setdefault("job", _job_named_after(spider))
    return _plan(
        spider.name, given, has_start_requests=True, takes_settings=True, default_scope="any"
    )


def _job_named_after(spider: Spider) -> str:
    return re.sub(r"[^\w.-]+|^\W", "_", spider.name)


def _from_settings(spider: Spider) -> dict[str, Any]:
    found = {name: spider.settings.get(f"CRAWL_{name.upper()}") for name in FOR_ANY_SPIDER}
    return {name: value for name, value in found.items() if value not in (None, "")}


def read_arguments(spider: str, arguments: Mapping[str, object]) -> Plan:
    given = {}
    for typed_name, value in arguments.items():
        if typed_name.startswith("_"):  # scrapyd's own, such as _job.
            continue
        argument = argument_named(typed_name, SPIDER_ARGUMENTS)
        if value is not None and (str(value).strip() or argument.name == "seeds"):
            given[argument.name] = argument.parse(value)
    for name in given.keys() & _RECRAWL if given.get("sync") else ():
        raise CrawlError(f"A sync checks every page once, so it takes no -a {name}=.")
    if "seeds" in given:
        return _plan(spider, given, seeds=Seeds(given["seeds"]))
    if DEFAULT_SEED_FILE.is_file() and not given.get("sync"):
        return _plan(spider, given, seeds=Seeds(str(DEFAULT_SEED_FILE)), seeds_are_implied=True)
    return _plan(spider, given)


def _plan(spider: str, given: dict[str, Any], **rest: Any) -> Plan:
    topic = TopicSource.read(given.get("topic"), given.get("examples"))
    given = given | topic.labels
    if extraction := read_rules(Path(given["extract"])) if "extract" in given else ():
        given["extract"] = f"rules {xxh3_64_hexdigest(msgspec.json.encode(extraction))[:8]}"
    if account := read_account(Path(given["login"])) if "login" in given else None:
        given["login"] = account.label
    return Plan(
        spider,
        topic=topic,
        extraction=extraction,
        account=account,
        job=given.get("job"),
        fresh=given.get("fresh", False),
        sync=given.get("sync", False),
        identity={name: given[name] for name in Identity.__struct_fields__ if name in given},
        limits={name: given[name] for name in Limits.__struct_fields__ if name in given},
        recrawl={part: given[name] for name, part in _RECRAWL.items() if name in given},
        refresh_pages=given.get("refresh_pages"),
        **rest,
    )
