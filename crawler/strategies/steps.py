"""The two ways in which a strategy is called, the same for a crawl and for a replay."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from crawler.errors import CrawlError
from crawler.strategies.base import GraphStrategy, Parent, Strategy
from crawler.strategies.rows import pack_row
from crawler.web.urls import Url


class Scored(NamedTuple):
    offers: list[float]
    handed_down: float
    row: bytes | None


def score_page(
    strategy: Strategy,
    parent: Parent,
    links: Sequence[Url],
    is_redirect: bool,
    row_time: float | None,
) -> Scored:
    """With a `row_time`, also make the page's row of the graph."""
    name = type(strategy).__name__
    try:
        if is_redirect or not links:
            offers, handed_down = [parent.score] * len(links), parent.inherited
        else:
            offers = list(map(float, strategy.score_links(parent, links)))
            handed_down = float(strategy.hand_down(parent))
        row = None if row_time is None else pack_row(strategy, parent, links, is_redirect, row_time)
    except Exception as error:  # It may be the user's code.
        raise CrawlError(f"The strategy {name} failed on {parent.url}: {error!r}") from error
    if len(offers) != len(links) or not math.isfinite(sum(offers) + handed_down):
        raise CrawlError(f"The strategy {name} must give one finite number for each link.")
    return Scored(offers, handed_down, row)


def rescore(
    strategy: GraphStrategy, rows: Mapping[bytes, bytes]
) -> tuple[list[bytes], list[float]]:
    """The keys of the graph's unfetched URLs, and their new scores."""
    from crawler.strategies.graph import Graph

    graph, name = Graph(rows, strategy.fact_columns), type(strategy).__name__
    if not len(graph.targets):
        return [], []
    try:
        scores = strategy.rank(graph)
        is_sound = scores.shape == (graph.size,) and math.isfinite(scores.sum())
    except Exception as error:
        raise CrawlError(f"The strategy {name} failed to rank the graph: {error!r}") from error
    if not is_sound:
        raise CrawlError(f"The strategy {name} must give one finite score for each node.")
    return graph.unfetched_keys(), scores[~graph.fetched].tolist()


def next_refresh(strategy: GraphStrategy, fetched: int) -> int:
    return fetched + (strategy.options.refresh_pages or strategy.pages_until_refresh(fetched))
