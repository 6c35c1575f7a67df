"""The seam for a spider that hands its links to the frontier in one batch, with no Requests."""

from collections.abc import Callable
from dataclasses import dataclass

from scrapy import Spider
from scrapy.crawler import Crawler

from crawler.config.settings import Config
from crawler.frontier.frontier import Frontier
from crawler.jobs.scope import CrawlScope
from crawler.scheduling.errands import Errands
from crawler.scheduling.requests import Requests
from crawler.scheduling.visit import Visit
from crawler.store.writer import Store
from crawler.strategies import Strategy
from crawler.web.accounts import Account


@dataclass(frozen=True)
class JobContext:
    frontier: Frontier
    bounds: CrawlScope
    strategy: Strategy
    config: Config
    crawler: Crawler
    requests: Requests
    errands: Errands
    store: Store | None
    account: Account | None
    note: Callable[[str], None]
    fail: Callable[[Exception], None]


class LinkSpider(Spider):
    """Its callback fills in `current_visit().outcome`."""

    def __init__(self, /, **arguments: object) -> None:
        super().__init__()
        self.arguments = arguments

    def begin(self, context: JobContext) -> None:
        """Called once the worker has joined its job."""

    async def has_own_work(self) -> bool:
        """Whether it may have something to do in a job that seems to be over."""
        return False

    async def prepare(self) -> None:
        """Called before the first claim."""

    async def accompany(self) -> None:
        """Runs beside the crawl, and is cancelled when the worker leaves."""

    async def on_idle(self) -> bool:
        """Called when the job seems to be complete. Returns whether it has added URLs."""
        return False

    async def findings(self) -> dict[str, str]:
        """Lines for the summary."""
        return {}

    def on_robots(self, visit: Visit, sitemaps: list[str]) -> None:
        """Called with the sitemaps that an origin's robots.txt names."""

    def max_bytes(self, visit: Visit, content_type: str) -> int | None:
        """The largest body of this type that is wanted: None for the usual, 0 for none."""
        return None
