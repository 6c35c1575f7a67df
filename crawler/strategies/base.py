"""What a strategy is: arithmetic that turns a fetched page into offers for its links."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING
from urllib.parse import unquote

from crawler.pages.page import Page
from crawler.topics.topic import Topic
from crawler.web.urls import Url

if TYPE_CHECKING:
    from crawler.strategies.graph import Floats, Graph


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
    inherited: float = 0.0
    """The most that any of its own parents handed down."""
    seconds: float = 0.0
    """How long its server took to answer."""

    def label_of(self, link: Url) -> str:
        """What the link itself says: its anchor text and its path."""
        return f"{self.page.anchors.get(link.key, '')} {unquote(link.path)}"


@dataclass(frozen=True, slots=True)
class Options:
    """The job's arguments that concern its strategy."""

    topic: Topic | None = None
    refresh_pages: int | None = None
    weights: Mapping[str, float] = field(default_factory=dict)


class Strategy(ABC):
    """The waiting URL with the highest score goes next; in a tie, the one found first."""

    merge = Merge.MAX
    seed_score = 1.0
    least_score: float | None = None
    """The default of `min_score`."""
    needs_topic = False
    reads_text = False
    """Whether it needs the page's text, and its links' anchors and contexts."""
    learns_groups = False
    """Whether groups of URLs come before scores. Only `content` sets it."""
    learns_waste = False
    """Whether it needs each page's sample, and a row in the graph for a request that fails."""

    def __init__(self, options: Options) -> None:
        self.options = options

    @property
    def topic(self) -> Topic:
        assert self.options.topic, "set needs_topic"
        return self.options.topic

    @abstractmethod
    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        """One offer for each link. The links are distinct, in scope and in document order."""

    def hand_down(self, parent: Parent) -> float:
        """What the page's links are to find in `inherited` when their turn comes."""
        return 0.0


class GraphStrategy(Strategy):
    """A strategy that also re-scores all waiting URLs from the link graph, now and then."""

    fact_columns = 0
    model = b""
    """What `rank` has learnt. The job stores it, and gives it to every worker."""

    def pages_until_refresh(self, fetched: int) -> int:
        # Growing with the crawl keeps the total work linear.
        return max(20, fetched // 10)

    def link_facts(self, parent: Parent, links: Sequence[Url]) -> Sequence[Sequence[int]]:
        """For each link, `fact_columns` numbers from 0 to 65,535 to keep in the graph."""
        return ()

    def page_facts(self, parent: Parent, links: Sequence[Url]) -> bytes:
        """Anything else to keep in the graph about the page."""
        return b""

    @abstractmethod
    def rank(self, graph: "Graph") -> "Floats":
        """A score for each node. Runs in a thread."""

    def findings(self) -> dict[str, str]:
        """Lines for a crawl's summary."""
        return {}
