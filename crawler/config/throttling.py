"""Scrapy's download slots and AutoThrottle, as rules of a job."""

from collections.abc import Callable
from typing import Any

from scrapy.settings import BaseSettings

from crawler.config import values
from crawler.errors import CrawlError, unknown
from crawler.frontier.job import AutoThrottle, SlotRules

SLOT = "crawlrank"
"""The downloader's slot for the frontier's requests. It has no delay."""
RANDOMIZED = 0.5
"""The jitter that Scrapy's older switches stand for."""
_SLOT_KEYS: dict[str, Callable[[str], Any]] = {
    "delay": values.duration(),
    "concurrency": values.whole(1),
    "jitter": values.duration(),
    "randomize_delay": values.flag,
}


def positive(text: str) -> float:
    if (number := values.number(text)) <= 0:
        raise ValueError("a number above 0")
    return number


def slots_in(settings: BaseSettings) -> dict[str, SlotRules]:
    """Raises CrawlError."""
    given = settings.getdict("DOWNLOAD_SLOTS")
    return {str(name): _slot_rules(name, rules) for name, rules in given.items()}


def _slot_rules(name: object, given: object) -> SlotRules:
    where = f"DOWNLOAD_SLOTS[{name!r}]"
    if not isinstance(given, dict | BaseSettings):
        raise CrawlError(f'{where} is not a dictionary such as {{"delay": 1}}.')
    for key in given.keys() - _SLOT_KEYS.keys() - {"throttle"}:  # Scrapy has had that one.
        raise CrawlError(f"{where}: {unknown('key', str(key), list(_SLOT_KEYS))}")
    rules = {
        key: values.parse(f"{where}[{key!r}]", given[key], parser)
        for key, parser in _SLOT_KEYS.items()
        if key in given
    }
    if "randomize_delay" in rules:
        rules.setdefault("jitter", RANDOMIZED if rules["randomize_delay"] else 0.0)
    return SlotRules(rules.get("delay"), rules.get("concurrency"), rules.get("jitter"))


def autothrottle_in(settings: BaseSettings) -> AutoThrottle | None:
    """Once the settings have been tidied."""
    if not settings.getbool("AUTOTHROTTLE_ENABLED"):
        return None
    return AutoThrottle(
        start_delay=settings.getfloat("AUTOTHROTTLE_START_DELAY"),
        max_delay=settings.getfloat("AUTOTHROTTLE_MAX_DELAY"),
        target_concurrency=settings.getfloat("AUTOTHROTTLE_TARGET_CONCURRENCY"),
    )
