"""The order of a crawl: one file a strategy, arithmetic only."""

import inspect
from pkgutil import resolve_name

from crawler.errors import CrawlError, unknown
from crawler.strategies.base import GraphStrategy, Merge, Options, Parent, Strategy

__all__ = ["GraphStrategy", "Merge", "Options", "Parent", "Strategy"]

DEFAULT = "opic"
# Import paths, so that a crawl loads SciPy only if its strategy needs it.
BUILT_IN = {
    "bfs": "crawler.strategies.bfs:BreadthFirst",
    "dfs": "crawler.strategies.dfs:DepthFirst",
    "best-first": "crawler.strategies.best_first:BestFirst",
    "opic": "crawler.strategies.opic:Opic",
    "pagerank": "crawler.strategies.pagerank:PartialPageRank",
}


def strategy_name(typed: str) -> str:
    """The one spelling of a built-in strategy's name, or of an import path."""
    if "." in typed or ":" in typed:
        return typed.replace(":", ".")
    name = typed.lower().replace("_", "-")
    if name not in BUILT_IN:
        raise unknown("strategy", typed, [*BUILT_IN, "an import path"])
    return name


def load_strategy(name: str, options: Options) -> Strategy:
    try:
        found = resolve_name(BUILT_IN.get(name, name))
    except Exception as error:  # Importing runs the user's code.
        raise CrawlError(f"Cannot import the strategy {name}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Strategy)):
        raise CrawlError(f"The strategy {name} is not a subclass of crawler.strategies.Strategy.")
    if inspect.isabstract(found):
        missing = ", ".join(sorted(found.__abstractmethods__))
        raise CrawlError(f"The strategy {name} does not define {missing}.")
    return found(options)
