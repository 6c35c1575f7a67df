"""The arguments of `crawl`, from Python values to an order for a worker."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from re import Pattern
from typing import Any, TypedDict

from crawler.api.messages import Order, Unimportable, check_sendable, import_path
from crawler.api.spelling import in_python
from crawler.config.arguments import ARGUMENTS, GROUPS, Group, for_scrapy
from crawler.config.kinds import FILE
from crawler.errors import CrawlError

_NAMING_NO_JOB = {"fresh", *(each.name for each in GROUPS[Group.LIMITS] + GROUPS[Group.RECRAWL])}


class Arguments(TypedDict, total=False):
    """`config.arguments`, spelt out for type checkers and editors. None leaves one out."""

    job: str | None
    fresh: bool | None
    max_pages: int | str | None
    max_host_pages: int | str | None
    max_depth: int | str | None
    max_time: float | str | timedelta | None
    min_score: float | str | None
    until_dry: bool | None
    delay: float | str | timedelta | None
    scope: str | None
    allow: str | Pattern[str] | None
    deny: str | Pattern[str] | None
    sitemaps: str | None
    nofollow: str | None
    assets: bool | None
    types: str | Sequence[str] | None
    cut_traps: bool | None
    strategy: str | type | None
    topic: str | Path | Sequence[str] | None
    examples: str | Path | Sequence[str] | None
    threshold: float | None
    max_off_topic: int | None
    model: str | None
    weights: str | Mapping[str, float] | None
    refresh_pages: int | None
    markdown: bool | None
    main: str | None
    extract: str | Path | None
    text: bool | None
    forms: bool | None
    form_words: str | Path | Sequence[str] | None
    form_queries: int | None
    login: str | Path | None
    render: str | None
    sync: bool | None
    recrawl: str | None
    recrawl_rate: str | None
    recrawl_min: float | str | timedelta | None
    recrawl_once: bool | None
    recrawl_queries: str | Path | None


def order_for(
    seeds: object, arguments: Mapping[str, object], settings: object, **flags: object
) -> Order:
    """Raises a CrawlError that names the argument."""
    for name, value in flags.items():
        if not isinstance(value, bool):
            raise CrawlError(f"{name}={value!r} is not True or False.")
    texts: dict[str, str] = {}
    implied: dict[str, str] = {}
    for name, value in {"seeds": seeds, **arguments}.items():
        try:
            as_argument, as_setting = for_scrapy({name: _plain(value)})
            path = as_argument.get(name)
            if path and ARGUMENTS[name].kind is FILE and not Path(path).expanduser().exists():
                raise CrawlError(f"There is no file {path}.")
        except (CrawlError, Unimportable) as error:
            text = in_python(str(error))
            raise CrawlError(text if name in text else f"{name}: {text}") from None
        texts |= as_argument
        implied |= as_setting
    return Order(texts, [_checked({} if settings is None else settings), implied])


def job_key(order: Order) -> Hashable:
    """Equal for calls that differ only in what leaves them the same job."""
    arguments = {k: v for k, v in order.arguments.items() if k not in _NAMING_NO_JOB}
    places = (str(order.settings[0].get(name)) for name in ("CRAWL_DIR", "REDIS_URL"))
    return arguments.get("job") or frozenset(arguments.items()), Path.cwd(), *places


def _plain(value: object) -> object:
    """Such as a generator, or a column of a table."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, type):
        return import_path(value)
    if isinstance(value, bytes):
        raise CrawlError("Give it as text, and not as bytes.")
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping | set | frozenset):
        return list(value)
    return value


def _checked(settings: object) -> Mapping[str, Any]:
    if not (isinstance(settings, Mapping) and all(isinstance(name, str) for name in settings)):
        raise CrawlError('settings is not a dictionary such as {"REDIS_URL": "redis://..."}.')
    for name, value in settings.items():
        try:
            check_sendable(value)
        except Exception as error:
            raise CrawlError(f"settings[{name!r}] cannot be used: {error}.") from None
    # Scrapy's own `Settings` know which of their values are only defaults.
    return settings if hasattr(settings, "getpriority") else dict(settings)
