"""A web that is known in advance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from crawler.pages.page import Page
from crawler.topics.topic import Topic
from crawler.web.urls import Url


class Kind(IntEnum):
    """What a request for a node gives."""

    PAGE = 0
    REDIRECT = 1
    FAILURE = 2
    NOTHING = 3
    """robots.txt kept it out, or the crawl ended first."""


class Listing(NamedTuple):
    """The nodes in a sitemap."""

    listed: list[int]
    sitemaps: list[int]


@dataclass
class Corpus:
    name: str
    urls: list[Url]
    links: list[Sequence[int]]
    kinds: list[Kind]
    seeds: list[int]
    read_page: Callable[[int], Page]
    """With its anchors, contexts, places and sample, and judged by `topic`."""
    topic: Topic | None = None
    relevance: list[float] = field(default_factory=list)
    noindex: list[int] = field(default_factory=list)
    """Nodes that make no item, and so are no harvest."""
    seconds: dict[int, float] = field(default_factory=dict)
    unlinked: list[int] = field(default_factory=list)
    """Nodes that sitemaps list. Each is taken when nothing else waits."""
    sitemaps: dict[int, Listing] = field(default_factory=dict)
    """By node, in the order in which they were fetched."""
    junk: set[int] = field(default_factory=set)
    crawled: dict[str, list[int]] = field(default_factory=dict)
    """The orders in which jobs really fetched it."""
    notes: list[str] = field(default_factory=list)

    @property
    def first_sitemaps(self) -> list[int]:
        """Those that no other names."""
        named = {node for listing in self.sitemaps.values() for node in listing.sitemaps}
        return [node for node in self.sitemaps if node not in named]
