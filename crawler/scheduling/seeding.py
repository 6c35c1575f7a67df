"""Puts a job's seeds into the frontier, and their areas into its scope."""

import itertools
import json
import logging
from collections.abc import Iterable, Iterator
from typing import TypeVar

from crawler.frontier.frontier import Frontier
from crawler.frontier.start_urls import StartUrlList
from crawler.web.scope import Scope
from crawler.web.seeds import parse_seed
from crawler.web.urls import Url

logger = logging.getLogger(__name__)
T = TypeVar("T")

BATCH = 2000


async def load_seeds(frontier: Frontier, scope: Scope, seeds: Iterable[Url], score: float) -> None:
    """Reads `seeds` twice: the whole scope must stand before any worker judges a link by it."""
    if scope.kind != "any":
        for batch in _batches(seeds):
            await frontier.widen_scope(list(dict.fromkeys(map(scope.area_of, batch))))
    for batch in _batches(seeds):
        await frontier.seed(batch, score)


async def take_start_urls(
    start_urls: StartUrlList, frontier: Frontier, scope: Scope, score: float
) -> bool:
    """Move a batch from scrapy-redis's list into the frontier. Returns whether there was one."""
    if not (entries := await start_urls.peek()):
        return False
    seeds = [url for entry in entries if (url := _url_in(entry))]
    if skipped := len(entries) - len(seeds):
        logger.warning("Skipped %d entries of %s that are not URLs.", skipped, start_urls.key)
    await load_seeds(frontier, scope, seeds, score)
    await start_urls.remove(entries)
    return True


def _url_in(entry: bytes) -> Url | None:
    text = entry.decode(errors="replace").strip()
    try:
        return parse_seed(str(json.loads(text)["url"]) if text.startswith("{") else text)
    except (ValueError, KeyError):
        return None


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(itertools.islice(iterator, BATCH)):
        yield batch
