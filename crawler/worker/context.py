"""The parts of a worker that the steps of a page are built from."""

from dataclasses import dataclass

from scrapy.crawler import Crawler

from crawler.config.plan import Plan
from crawler.config.settings import Config
from crawler.console.display import Display
from crawler.engine import Engine
from crawler.fetch.fetcher import Fetcher
from crawler.fetch.network import NetworkWatch
from crawler.fetch.requests import Requests
from crawler.fetch.robots import SharedRobots
from crawler.frontier.frontier import Frontier
from crawler.frontier.handover import Handovers
from crawler.jobs.scope import CrawlScope
from crawler.jobs.seeding import Seeder
from crawler.strategies import Strategy
from crawler.worker.conclusion import Conclusion
from crawler.worker.dropped import DroppedRequests
from crawler.worker.output import Output


@dataclass(frozen=True)
class JobContext:
    """One for each worker. It holds nothing of any one page."""

    crawler: Crawler
    engine: Engine
    display: Display
    config: Config
    plan: Plan
    frontier: Frontier
    scope: CrawlScope
    seeder: Seeder
    strategy: Strategy
    network: NetworkWatch
    requests: Requests
    dropped: DroppedRequests
    robots: SharedRobots
    handovers: Handovers
    fetcher: Fetcher
    output: Output
    conclusion: Conclusion

    def note(self, text: str) -> None:
        self.display.note(text)
