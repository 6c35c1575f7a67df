"""Puts a worker together. Only here is it asked which kind of spider it serves."""

from functools import partial

from scrapy import Spider
from scrapy.crawler import Crawler

from crawler.config import values
from crawler.config.plan import Plan, plan_for_other_spider
from crawler.config.settings import Config
from crawler.console.display import Display
from crawler.engine import Engine
from crawler.fetch.codec import knows
from crawler.fetch.dns import CachingResolver
from crawler.fetch.download_settings import bind_address_of
from crawler.fetch.fetcher import Fetcher
from crawler.fetch.network import NetworkWatch
from crawler.fetch.requests import Requests
from crawler.fetch.robots import SharedRobots
from crawler.frontier.handover import Handovers
from crawler.jobs.joining import Joined, strategy_for
from crawler.jobs.scope import CrawlScope
from crawler.jobs.seeding import Seeder
from crawler.scheduling.adapter import SpiderAdapter
from crawler.scheduling.feeds import durable_feeds
from crawler.worker.conclusion import Conclusion
from crawler.worker.context import JobContext
from crawler.worker.dropped import DroppedRequests
from crawler.worker.job_output import JobOutput
from crawler.worker.output import Output
from crawler.worker.processor import Processor
from crawler.worker.run import Run
from crawler.worker.shutdown import Shutdown


class OwnSpider(Spider):
    """A spider that needs no adapter, as `generic` is."""

    async def crawl_plan(self) -> Plan:
        """Raises CrawlError if it cannot run as it has been asked to."""
        raise NotImplementedError

    def crawl_processor(self, context: JobContext) -> Processor:
        raise NotImplementedError


async def plan_of(spider: Spider) -> Plan:
    if isinstance(spider, OwnSpider):
        return await spider.crawl_plan()
    return plan_for_other_spider(spider)


def assemble(
    joined: Joined,
    config: Config,
    crawler: Crawler,
    engine: Engine,
    display: Display,
    shutdown: Shutdown,
) -> Run:
    frontier, plan, spider = joined.frontier, joined.plan, crawler.spider
    assert spider
    strategy = strategy_for(frontier.job)
    scope = CrawlScope(frontier)
    resolver = CachingResolver.of(crawler)
    network = NetworkWatch(
        resolver, config.network_outage_seconds, bind_address_of(crawler.settings)
    )
    dropped = DroppedRequests(crawler, frontier.partitions)
    credentials = plan.seeds.credentials if plan.seeds else {}
    requests = Requests(spider, credentials, scope.canonicalizer, dropped.wants_requests)
    robots = SharedRobots(frontier, config.robots_agent)
    wait = values.parse(
        "DEPLOY_WAIT_SECONDS", crawler.settings["DEPLOY_WAIT_SECONDS"], values.duration()
    )
    handovers = Handovers(frontier, partial(knows, spider=spider), wait)
    feeds = durable_feeds(crawler)
    job_output = JobOutput(crawler.settings, config, frontier, scope, feeds, display, shutdown)
    context = JobContext(
        crawler=crawler,
        engine=engine,
        display=display,
        config=config,
        plan=plan,
        frontier=frontier,
        scope=scope,
        seeder=Seeder(frontier, scope, resolver, strategy.seed_score),
        strategy=strategy,
        network=network,
        requests=requests,
        dropped=dropped,
        robots=robots,
        handovers=handovers,
        fetcher=Fetcher(engine, frontier, requests, robots, network, handovers),
        output=Output(crawler, engine, feeds),
        conclusion=Conclusion(strategy, frontier.job.keep_graph, job_output.archive),
    )
    if isinstance(spider, OwnSpider):
        return Run(joined, spider.crawl_processor(context), job_output, shutdown)
    return Run(joined, SpiderAdapter(context), job_output, shutdown)
