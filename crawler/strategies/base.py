"""What a strategy is: arithmetic that turns a fetched page into offers for its links."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

from crawler.pages.page import Page
from crawler.web.urls import Url

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from scipy.sparse import csr_array


class Merge(StrEnum):
    """How an offer changes the score of a URL that is already known."""

    MAX = "max"
    SUM = "sum"
    CASH = "cash"
    """A sum that the frontier keeps accounts of: see `opic`."""


@dataclass(frozen=True, slots=True)
class Parent:
    """A page that has just been fetched."""

    url: str
    depth: int
    score: float
    page: Page = field(default_factory=Page)


@dataclass(frozen=True, slots=True)
class Options:
    """The job's arguments that concern its strategy."""

    topic: str | None = None
    refresh_pages: int | None = None


class Strategy(ABC):
    """The waiting URL with the highest score goes next; in a tie, the one found first."""

    merge = Merge.MAX
    seed_score = 1.0
    reads_text = False
    """Whether it needs `parent.page`: the title, the text and the links' anchors."""

    def __init__(self, options: Options) -> None:
        self.options = options

    @abstractmethod
    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        """One offer for each link. The links are distinct, in scope and in document order."""


class GraphStrategy(Strategy):
    """A strategy that also re-scores all waiting URLs from the link graph, now and then."""

    def pages_until_refresh(self, fetched: int) -> int:
        # Growing with the crawl keeps the total work linear.
        return self.options.refresh_pages or max(20, fetched // 10)

    @abstractmethod
    def rank(self, graph: "csr_array") -> "NDArray[np.float64]":
        """A score for each node. `graph[i, j]` is 1 if i links to j. Runs in a thread."""
