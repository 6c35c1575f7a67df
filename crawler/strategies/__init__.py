"""The order of a crawl: one file a strategy, arithmetic only."""

import inspect
import re
from pkgutil import resolve_name

from crawler.errors import CrawlError, unknown
from crawler.strategies.base import GraphStrategy, Merge, Options, Parent, Strategy

__all__ = ["GraphStrategy", "Merge", "Options", "Parent", "Strategy"]

DEFAULT = "content"
TOPICAL_DEFAULT = "learned"
PLAIN_DEFAULT = "opic"
"""For crawls that do not read their pages. It was the default of the first release."""
# Import paths, so that a crawl loads only what its own strategy needs.
BUILT_IN = {
    "content": "crawler.strategies.content.strategy:Content",
    "bfs": "crawler.strategies.bfs:BreadthFirst",
    "dfs": "crawler.strategies.dfs:DepthFirst",
    "best-first": "crawler.strategies.best_first:BestFirst",
    "opic": "crawler.strategies.opic:Opic",
    "pagerank": "crawler.strategies.pagerank:PartialPageRank",
    "backlink": "crawler.strategies.backlink:Backlink",
    "hits": "crawler.strategies.hits:Hits",
    "hybrid": "crawler.strategies.hybrid:Hybrid",
    "fish": "crawler.strategies.fish:Fish",
    "shark": "crawler.strategies.shark:Shark",
    "learned": "crawler.strategies.learned:Learned",
    "forum": "crawler.strategies.forum.strategy:Forum",
}


def strategy_name(typed: str) -> str:
    """The one spelling of a built-in strategy's name, or of an import path."""
    if "." in typed or ":" in typed:
        return typed.replace(":", ".")
    name = typed.lower().replace("_", "-")
    if name not in BUILT_IN:
        raise unknown("strategy", typed, [*BUILT_IN, "an import path"])
    return name


def strategy_class(name: str) -> type[Strategy]:
    try:
        found = resolve_name(BUILT_IN.get(name, name))
    except Exception as error:  # Importing runs the user's code.
        raise CrawlError(f"Cannot import the strategy {name}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Strategy)):
        raise CrawlError(f"The strategy {name} is not a subclass of crawler.strategies.Strategy.")
    if inspect.isabstract(found):
        missing = ", ".join(sorted(found.__abstractmethods__))
        raise CrawlError(f"The strategy {name} does not define {missing}.")
    return found


def load_strategy(name: str, options: Options) -> Strategy:
    kind = strategy_class(name)
    if kind.needs_topic and not options.topic:
        raise CrawlError(f"The strategy {name} needs a topic or examples.")
    return kind(options)


def read_weights(typed: str | None) -> dict[str, float]:
    """From `importance:1,similarity:2`. Raises ValueError."""
    weights = {}
    for pair in filter(str.strip, re.split("[,;]", typed or "")):
        if not (parts := re.fullmatch(r"([\w-]+) *[:=] *(-?\d{0,6}\.?\d{1,6})", pair.strip())):
            raise ValueError("a list such as importance:1,similarity:2")
        weights[parts[1].lower().replace("-", "_")] = float(parts[2])
    return weights
