"""A worker's settings, checked and typed."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from msgspec import to_builtins
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from crawler.config import values
from crawler.config.setting_names import check_setting_names
from crawler.config.throttling import RANDOMIZED, SLOT, autothrottle_in, positive, slots_in
from crawler.errors import CrawlError
from crawler.frontier.job import Job, Safeguards
from crawler.processes import most_requests
from crawler.redis_io.address import RedisAddress
from crawler.redis_io.private import PrivateRedis
from crawler.store.bucket import Bucket

T = TypeVar("T")

# scrapy-redis has a setting for each, such as REDIS_HOST.
_SCRAPY_REDIS_PARAMS = ("url", "host", "port", "db", "encoding", "decode_responses")
_POLITENESS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "delay": ("DOWNLOAD_DELAY", values.duration()),
    "offsite_delay": ("OFFSITE_DELAY", values.duration()),
    "jitter": ("DOWNLOAD_DELAY_JITTER", values.duration()),
    "concurrency": ("CONCURRENT_REQUESTS_PER_DOMAIN", values.whole(1)),
    "site_concurrency": ("CONCURRENT_REQUESTS_PER_SITE", values.whole(1)),
    "obey_robots": ("ROBOTSTXT_OBEY", values.flag),
    "max_delay": ("MAX_HOST_DELAY", values.duration()),
    "patience": ("HOST_GIVE_UP_SECONDS", values.duration()),
}
_SAFEGUARDS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "max_waiting": ("MAX_WAITING_URLS", values.whole(1)),
    "allow_networks": ("ALLOW_NETWORKS", values.networks),
}


@dataclass(frozen=True)
class Config:
    redis: RedisAddress
    private_redis: PrivateRedis | None
    crawl_dir: Path
    concurrency: int
    concurrency_is_typed: bool
    reader_processes: int | None
    lease_seconds: float
    run_gap_seconds: float
    redis_outage_seconds: float
    network_outage_seconds: float
    partitions: int | None
    affinity: bool | None
    pins: tuple[tuple[str, str], ...]
    label: str
    politeness: dict[str, Any]
    """Only what the user has set; the rest is the job's, or the default."""
    safeguards: dict[str, Any]
    """The same."""
    ignored_parameters: tuple[str, ...]
    store: bool
    bucket: str | None
    max_warc_bytes: int
    robots_agent: str
    max_redirects: int
    keeps_cookies: bool
    """`generic` turns Scrapy's cookies off for its own. Only the user turns those off."""
    start_urls_key: str

    def concurrency_within(self, max_pages: int | None) -> int:
        """A small budget must not be spent before the first pages have shown what is best."""
        if self.concurrency_is_typed or max_pages is None:
            return self.concurrency
        return min(self.concurrency, max(max_pages // 20, 32))


# Scrapy reads these itself, and would meet a typing error with a traceback.
_READ_BY_SCRAPY: dict[str, Callable[[str], Any]] = {
    "AUTOTHROTTLE_ENABLED": values.flag,
    "AUTOTHROTTLE_DEBUG": values.flag,
    "AUTOTHROTTLE_MAX_DELAY": values.duration(),
    "AUTOTHROTTLE_START_DELAY": values.duration(),
    "AUTOTHROTTLE_TARGET_CONCURRENCY": positive,
    "CONCURRENT_REQUESTS": values.whole(1),
    "DOWNLOAD_TIMEOUT": values.duration(0.001),
    "DOWNLOAD_MAXSIZE": values.whole(0),
    "LOGSTATS_INTERVAL": values.duration(),
    "REDIRECT_MAX_TIMES": values.whole(0),
    "RETRY_TIMES": values.whole(0),
    **dict(_POLITENESS.values()),
}
_MISTAKE = "CRAWL_SETTINGS_MISTAKE"


def tidy_settings(settings: BaseSettings) -> None:
    """Put typed values in a form that Scrapy reads. `read_config` reports a mistake."""
    for name, parser in _READ_BY_SCRAPY.items():
        if name in settings:
            try:
                value = values.parse(name, settings[name], parser)
            except CrawlError as error:
                settings.set(_MISTAKE, str(error))
                value = 1
            settings.set(name, value, settings.getpriority(name) or 0)
    try:
        slots = {name: to_builtins(rules) for name, rules in slots_in(settings).items()}
    except CrawlError as error:
        settings.set(_MISTAKE, str(error))
        slots = {}
    settings.set("DOWNLOAD_SLOTS", slots, settings.getpriority("DOWNLOAD_SLOTS") or 0)


def settings_of(job: Job) -> dict[str, str]:
    """Those that a worker can be given so that it leaves the job's own as they are."""
    own = {name: getattr(job.politeness, field) for field, (name, _) in _POLITENESS.items()}
    for field, (name, _) in _SAFEGUARDS.items():
        if (value := getattr(job.safeguards, field)) != getattr(Safeguards(), field):
            own[name] = ",".join(value) if isinstance(value, tuple) else value
    return {name: str(value) for name, value in own.items()}


def has_own_user_agent(settings: BaseSettings) -> bool:
    """Then CRAWL_CONTACT is not used."""
    return (settings.getpriority("USER_AGENT") or 0) >= SETTINGS_PRIORITIES["project"]


def crawl_dir(settings: BaseSettings) -> Path:
    return Path(str(settings["CRAWL_DIR"])).expanduser()


def given_bucket(settings: BaseSettings) -> Bucket | None:
    url = str(settings["CRAWL_STORE_URL"] or "").strip()
    return Bucket.at(url) if url else None


def given_redis(settings: BaseSettings) -> RedisAddress | None:
    """The Redis that scrapy-redis's settings name, if they name one."""
    try:
        params = dict(settings.getdict("REDIS_PARAMS"))
    except ValueError:
        raise CrawlError("REDIS_PARAMS is not a dictionary, or one in JSON.") from None
    for param in _SCRAPY_REDIS_PARAMS:
        if value := settings.get(f"REDIS_{param.upper()}"):
            params[param] = value
    if not params.keys() & {"url", "host", "port", "unix_socket_path"}:
        return None
    for name in params.keys() & {"port", "db"}:
        params[name] = values.parse(f"REDIS_{name.upper()}", params[name], values.whole(0, 65535))
    return RedisAddress(params.pop("url", None), params)


def redis_for(settings: BaseSettings) -> tuple[RedisAddress, PrivateRedis | None]:
    """The Redis to use; and the private one, if that is it."""
    private = PrivateRedis(crawl_dir(settings))
    redis = given_redis(settings) or RedisAddress(os.environ.get("REDIS_URL") or private.url)
    if redis.url == private.url:
        return RedisAddress(private.url, is_private=True), private
    return redis, None


def read_config(settings: BaseSettings) -> Config:
    def read(name: str, parser: Callable[[str], T]) -> T:
        return values.parse(name, settings[name], parser)

    def is_set(name: str, over: str = "addon") -> bool:
        return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES[over]

    if _MISTAKE in settings:
        raise CrawlError(settings[_MISTAKE])
    check_setting_names(settings)
    politeness = {
        field: read(name, parser) for field, (name, parser) in _POLITENESS.items() if is_set(name)
    }
    if is_set("RANDOMIZE_DOWNLOAD_DELAY"):
        is_random = read("RANDOMIZE_DOWNLOAD_DELAY", values.flag)
        politeness.setdefault("jitter", RANDOMIZED if is_random else 0.0)
    if is_set("DOWNLOAD_SLOTS"):
        politeness["slots"] = {k: v for k, v in slots_in(settings).items() if k != SLOT}
    if is_set("AUTOTHROTTLE_ENABLED"):
        politeness["autothrottle"] = autothrottle_in(settings)
    redis, private = redis_for(settings)
    return Config(
        redis=redis,
        private_redis=private,
        crawl_dir=crawl_dir(settings),
        concurrency=min(settings.getint("CONCURRENT_REQUESTS"), most_requests()),
        concurrency_is_typed=is_set("CONCURRENT_REQUESTS", over="project"),
        reader_processes=read("READER_PROCESSES", values.or_none(values.whole(0, 16))),
        lease_seconds=read("LEASE_SECONDS", values.duration(1)),
        run_gap_seconds=read("RUN_GAP_SECONDS", values.duration()),
        redis_outage_seconds=read("REDIS_OUTAGE_SECONDS", values.duration()),
        network_outage_seconds=read("NETWORK_OUTAGE_SECONDS", values.duration()),
        partitions=read("FRONTIER_PARTITIONS", values.or_none(values.whole(1, 256))),
        affinity=read("HOST_AFFINITY", values.or_none(values.flag)),
        pins=read("HOST_PINS", values.pins),
        label=read("WORKER_LABEL", values.label),
        politeness=politeness,
        safeguards={
            field: read(name, parser)
            for field, (name, parser) in _SAFEGUARDS.items()
            if is_set(name)
        },
        ignored_parameters=read("TRACKING_PARAMETERS", values.words)
        + read("SESSION_PARAMETERS", values.words),
        store=read("CRAWL_STORE", values.flag),
        bucket=str(bucket) if (bucket := given_bucket(settings)) else None,
        max_warc_bytes=read("WARC_MAX_BYTES", values.whole(1)),
        robots_agent=settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or "",
        max_redirects=settings.getint("REDIRECT_MAX_TIMES"),
        keeps_cookies=settings.getbool("COOKIES_ENABLED")
        or (settings.getpriority("COOKIES_ENABLED") or 0) < SETTINGS_PRIORITIES["project"],
        start_urls_key=settings.get("REDIS_START_URLS_KEY", "%(name)s:start_urls"),
    )
