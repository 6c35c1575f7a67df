"""What servers see of Scrapy's download slots and AutoThrottle, from two workers."""

import itertools
import json

import pytest

from tests.support.projects import Project
from tests.support.servers import flat, html, most_at_once, moved

SLOTTED = """
from crawler.spiders import generic

DOWNLOAD_SLOTS = {"api": {"delay": 0.2, "concurrency": 1}, "files": {"concurrency": 2}}

class Mine(%s):
    name, sites = "mine", ""

    async def start(self):
        for site in self.sites.split(","):
            yield scrapy.Request(site, self.home)

    def home(self, response):
        for slot in ("api", "files"):
            for n in range(3):
                yield response.follow(f"/{slot}/{n}", self.page, meta={"download_slot": slot})

    def page(self, response):
        yield {"url": response.url, "slot": response.meta["download_slot"]}
"""
THROTTLED = """
AUTOTHROTTLE_ENABLED = AUTOTHROTTLE_DEBUG = True
AUTOTHROTTLE_START_DELAY, AUTOTHROTTLE_TARGET_CONCURRENCY = 0.5, 3

class Mine(scrapy.Spider):
    name = "mine"

    async def start(self):
        yield scrapy.Request(self.seeds, meta={"autothrottle_dont_adjust_delay": True})

    def parse(self, response):
        yield from response.follow_all(css="a")
"""


def gaps_in(log):
    return [b - a for a, b in itertools.pairwise(sorted(asked.arrived for asked in log))]


def run_two(site, start, **options):
    with site.holding("/"):
        workers = [each.says("Job:") for each in [start(**options) for _ in range(2)]]
    return [worker.succeeds() for worker in workers]


@pytest.mark.parametrize("base", ["scrapy.Spider", "generic.GenericSpider"])
def test_slots_hold_across_hosts_workers_and_partitions(bench, base):
    def serve(asked):
        if asked.path == "/api/0":
            return moved("/api/moved")
        return html(title=asked.path, wait=0.15 if "files" in asked.path else 0)

    sites = [bench.site(serve) for _ in range(3)]
    urls = ",".join(site.url for site in sites)
    project = Project(bench, SLOTTED % base)
    workers = run_two(sites[0], project.start, sites=urls, FRONTIER_PARTITIONS=8)
    api, files = (
        [asked for site in sites for asked in site.log if asked.path.startswith(f"/{slot}")]
        for slot in ("api", "files")
    )
    assert len(api) == 12 and min(gaps_in(api)) >= 0.2
    assert len(files) == 9 and most_at_once(files) == 2
    items = [item for worker in workers for item in worker.items]
    assert len(items) == 18 and all(f"/{item['slot']}/" in item["url"] for item in items)


def test_autothrottle_keeps_one_pace_for_all_workers(bench):
    site = bench.site(flat(14, wait=0.45))
    workers = run_two(site, Project(bench, THROTTLED).start, seeds=site.url)
    lines = [line for each in workers for line in each.log.splitlines() if "| conc:" in line]
    assert len(lines) == 14  # Those of robots.txt and the pages, less the one that is exempt.
    assert site.gaps[0] > 0.3 and 2 <= most_at_once(site.log) <= 5


def test_generic_takes_a_hosts_slot_and_autothrottle(bench):
    slow, other = bench.site(flat(3)), bench.site(flat(3))
    worker = bench.crawl(
        f"{slow.url},{other.url}",
        DOWNLOAD_SLOTS=json.dumps({slow.address: {"delay": 0.3}}),
        AUTOTHROTTLE_ENABLED=True,
        AUTOTHROTTLE_START_DELAY=0.6,
    )
    assert min(slow.gaps) >= 0.3 and other.gaps[0] > 0.4 and "AutoThrottle aims at 1" in worker.log
