"""The lines, stats and signals by which people and tools watch a Scrapy crawl."""

import re

import pytest
from scrapy.settings import default_settings

from crawler import __version__
from tests.support.projects import Project
from tests.support.servers import branching, web_of

WATCHED = """
class Mine(scrapy.Spider):
    name = "mine"

    async def start(self):
        for _ in range(2):
            yield scrapy.Request(self.seeds)

    def parse(self, response):
        yield from response.follow_all(css="a", meta={"on": response.url[-1]})
"""
LISTENING = """
    @classmethod
    def from_crawler(cls, crawler, **arguments):
        spider = super().from_crawler(crawler, **arguments)
        crawler.signals.connect(spider.dropped, scrapy.signals.request_dropped)
        return spider

    def dropped(self, request):
        self.logger.info("Dropped %s from %s.", request.url[-1], request.meta.get("on"))
"""


@pytest.mark.parametrize("listens", [False, True])
def test_another_spider_keeps_scrapys_lines_duplicates_and_user_agent(bench, listens):
    far = bench.site(web_of({"/f": []}))
    site = bench.site(web_of({"/": ["/a", "/a", far.url + "f"], "/a": ["/", far.url + "f"]}))
    project = Project(bench, WATCHED + LISTENING * listens)
    agent = "shop/1" if listens else None
    log = project.start(seeds=site.url, FRONTIER_PARTITIONS=16, USER_AGENT=agent).succeeds().log
    assert "INFO: Crawled 0 pages (at 0 pages/min)" in log
    assert "'dupefilter/filtered': 4," in log and "'scheduler/enqueued': 3," in log
    dropped = sorted(re.findall(r"Dropped (.) from (\S+)\.", log))
    assert dropped == [("/", "None"), ("/", "a"), ("a", "/"), ("f", "a")] * listens
    agents = {asked.headers["User-Agent"] for asked in site.log}
    assert agents == {agent or default_settings.USER_AGENT}
    assert ("CRAWL_CONTACT" in log) == (not agent)


def test_generic_takes_seeds_from_a_set_is_named_in_the_status_and_logs_its_stats(bench):
    site, log_file = bench.site(branching(3)), bench.folder / "crawl.log"
    bench.redis.client.sadd("generic:start_urls", site.url)
    with site.holding("/"):
        worker = bench.start(REDIS_START_URLS_AS_SET=True, LOG_FILE=log_file, WORKER_LABEL="far")
        site.wait_for("/")
        status = bench.command("frontier", "status").succeeds().log
    assert f"process {worker.popen.pid}, labelled far: Crawlrank {__version__}\n" in status
    assert len(worker.succeeds().items) == 3 and not bench.redis.client.exists("generic:start_urls")
    log = log_file.read_text()
    assert "Crawled 0 pages" in log and "Dumping Scrapy stats" in log and "Enabled" not in log
    assert "'item_scraped_count': 3," in log and "'finish_reason': 'finished'" in log
