"""What a worker has been asked to do, from a spider's arguments or a project's settings."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
from scrapy import Spider
from xxhash import xxh3_64_hexdigest

from crawler.config import values
from crawler.errors import CrawlError, unknown
from crawler.frontier.job import Limits
from crawler.pages.content import check_selector
from crawler.pages.extraction import Field, read_rules
from crawler.recrawl import POLICIES
from crawler.recrawl.query_log import read_query_log
from crawler.strategies import strategy_name
from crawler.topics.sources import TopicSource
from crawler.web.accounts import Account, read_account
from crawler.web.scope import AUTO, SCOPES
from crawler.web.seeds import Seeds

DEFAULT_SEED_FILE = Path("seeds.txt")

Parsers = dict[str, Callable[[str], Any]]
IDENTITY: Parsers = {
    "strategy": strategy_name,
    "scope": values.one_of(*SCOPES),
    "topic": str,
    "examples": str,
    "model": str,
    "threshold": values.share,
    "max_off_topic": values.whole(0),
    "weights": values.weights,
    "allow": values.pattern,
    "deny": values.pattern,
    "sitemaps": values.one_of("robots", "guess", "off"),
    "nofollow": values.one_of("obey", "ignore"),
    "assets": values.flag,
    "types": values.media_rules,
    "cut_traps": values.flag,
    "text": values.flag,
    "markdown": values.flag,
    "main": check_selector,
    "extract": str,
    "forms": values.flag,
    "form_words": str,
    "render": values.or_off("auto", "always"),
    "login": str,
}
LIMITS: Parsers = {
    "max_pages": values.or_none(values.whole(1)),
    "max_host_pages": values.or_none(values.whole(1)),
    "max_depth": values.or_none(values.whole(0)),
    "max_time": values.or_none(values.duration(0.001)),
    "min_score": values.or_none(values.number),
    "until_dry": lambda text: values.flag(text) or None,
}
# Each with its field of the job's `Recrawl`.
RECRAWL: dict[str, tuple[str, Callable[[str], Any]]] = {
    "recrawl": ("policy", values.or_off(*POLICIES)),
    "recrawl_rate": ("rate", values.or_none(values.rate)),
    "recrawl_min": ("least", values.duration()),
    "recrawl_once": ("once", values.flag),
    "recrawl_queries": ("queries", values.or_none(lambda text: read_query_log(Path(text)))),
}
ARGUMENTS: Parsers = {
    "seeds": str,
    "job": values.job_name,
    "fresh": values.flag,
    **IDENTITY,
    **LIMITS,
    "form_queries": values.whole(1),
    **{name: parser for name, (_, parser) in RECRAWL.items()},
    "refresh_pages": values.whole(1),
}
# Another project's spider chooses its own start and its own links.
FOR_ANY_SPIDER = ("job", "fresh", "strategy", "topic", "weights", *LIMITS, "refresh_pages")
_MEANT_AS_SETTINGS = {
    "delay": "DOWNLOAD_DELAY",
    "download_delay": "DOWNLOAD_DELAY",
    "concurrency": "CONCURRENT_REQUESTS_PER_DOMAIN",
    "redis_url": "REDIS_URL",
    "user_agent": "USER_AGENT",
}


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
        if argument_name(name) in ARGUMENTS:
            raise CrawlError(f"{name} is an argument: write -a {argument_name(name)}=VALUE.")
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
        name: values.parse(f"CRAWL_{name.upper()}", value, ARGUMENTS[name])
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


def argument_name(typed: str) -> str:
    return typed.strip().lower().replace("-", "_")


def read_arguments(spider: str, arguments: Mapping[str, object]) -> Plan:
    given = {}
    for typed_name, value in arguments.items():
        if typed_name.startswith("_"):  # scrapyd's own, such as _job.
            continue
        if setting := _MEANT_AS_SETTINGS.get(name := argument_name(typed_name)):
            raise CrawlError(f"{typed_name!r} is no argument: write -s {setting}=VALUE.")
        if name not in ARGUMENTS:
            raise unknown("argument", typed_name, ARGUMENTS)
        if value is not None and (str(value).strip() or name == "seeds"):
            given[name] = values.parse(name, value, ARGUMENTS[name])
    if "seeds" in given:
        return _plan(spider, given, seeds=Seeds(given["seeds"]))
    if DEFAULT_SEED_FILE.is_file():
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
        identity={name: given[name] for name in IDENTITY if name in given},
        limits={name: given[name] for name in Limits.__struct_fields__ if name in given},
        recrawl={part: given[name] for name, (part, _) in RECRAWL.items() if name in given},
        refresh_pages=given.get("refresh_pages"),
        **rest,
    )
