"""The boxes that recur on an origin's pages, as the workers of a job that revisits see them."""

from collections.abc import Sequence
from typing import Any

from xxhash import xxh32_intdigest

from crawler.frontier.frontier import Frontier
from crawler.pages.content.template import LEAST_PAGES, LEAST_SHARE, SAMPLE_PAGES
from crawler.recrawl.page_state import PageState
from crawler.redis_io.scripts import Script
from crawler.web.urls import Url


class PartsScript(Script[frozenset[int]], frozen=True):
    file = "state/lua/site_parts.lua"

    origin: str
    page: int
    name: int
    parts: Sequence[int]
    sample_pages: int = SAMPLE_PAGES
    least_pages: int = LEAST_PAGES
    least_share: float = LEAST_SHARE

    def decode(self, reply: Any) -> frozenset[int]:
        return frozenset(reply)


def sample_rank(url: Url) -> int:
    """The pages of an origin with the lowest are its sample."""
    return xxh32_intdigest(url.key)


async def note_parts(frontier: Frontier, url: Url, state: PageState) -> frozenset[int]:
    """Returns those that are known as the origin's template, now that this page has its own."""
    if not state.core:
        return frozenset()
    script = PartsScript(url.origin, sample_rank(url), state.name, sorted({*state.parts}))
    return await frontier.partition_of(url.key).run(script)
