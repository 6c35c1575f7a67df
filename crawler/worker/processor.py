"""What a kind of spider gives a worker. Nothing else in a worker depends on the kind."""

from abc import ABC, abstractmethod
from collections import Counter

from scrapy import Request

from crawler.fetch.slot import HostSlot
from crawler.frontier.messages import Ending, Extra, Lease, Outcome
from crawler.web.urls import Url
from crawler.worker.context import JobContext
from crawler.worker.products import Links
from crawler.worker.replay import Replay

Seed = tuple[Url, Extra | None]


class Processor(ABC):
    """There are two: `generic`'s, and the adapter for other projects' spiders."""

    def __init__(self, context: JobContext) -> None:
        self.context = context
        self.capacity = context.config.concurrency
        """How many requests the worker has under way."""

    @abstractmethod
    async def process(self, slot: HostSlot) -> Outcome:
        """Takes the slot's lease to its outcome.

        Returns `done` only once its record and its items have left the process. If it raises or is
        cancelled, the worker releases the URL; if it raises, the worker also stops.
        """

    @abstractmethod
    def seed_for(self, request: Request) -> Seed:
        """For a request that no page has yielded, such as one of `start()`."""

    async def add_seeds(self, seeds: list[Seed]) -> None:
        extras = {url.key: extra for url, extra in seeds if extra}
        urls, score = [url for url, _ in seeds], self.context.strategy.seed_score
        await self.context.frontier.seed(urls, score, extras)

    def sitemaps_to_fetch(self, lease: Lease, named: list[str]) -> Links:
        """Of those that the robots.txt of the lease's origin has named."""
        return Links()

    def is_offsite(self, url: Url) -> bool:
        """Whether its host is a stranger's, which the job's own delay does not speak for."""
        return not self.context.scope.rules.covers_host(url)

    def replay(self) -> Replay:
        """How outcomes are made again from the job's files, if Redis has lost them."""
        return Replay()

    async def join(self) -> bool:
        """Once the seeds are in. Returns whether it may have work in a job that seems over."""
        return False

    async def prepare(self) -> None:
        """Before the first claim."""

    async def accompany(self) -> None:
        """Runs beside the crawl, and is cancelled when the worker leaves."""

    async def look_for_seeds(self, is_idle: bool) -> None:
        """Once a second, until the job has ended."""

    async def on_idle(self) -> bool:
        """When the job seems to be complete. Returns whether it has added URLs."""
        return False

    async def failure(self) -> str | None:
        """Why a job that has ended is no success, if it is none."""
        return None

    async def note_end(self, ending: Ending, has_failed: bool) -> None:
        """Once the worker has signed out of a job that has ended."""

    async def unfollowed(self) -> Counter[str]:
        """How many distinct URLs each rule has kept out."""
        return Counter()

    async def findings(self) -> dict[str, str]:
        """Lines for the summary."""
        return {}

    async def close(self) -> None:
        """When the worker has left the job."""
