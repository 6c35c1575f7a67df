"""Slow pipelines and slow servers, as whole crawls meet them."""

import threading
import time

import pytest

from tests.support.projects import Project
from tests.support.servers import Answer, flat, most_at_once, wait_until

FOLLOWER = """
class Mine(scrapy.Spider):
    name = "mine"

    async def start(self):
        yield scrapy.Request(self.seeds)

    def parse(self, response):
        yield {"url": response.url}
        yield from response.follow_all(css="a")
"""
GENERIC = """
from crawler.spiders import generic

class Mine(generic.GenericSpider):
    name = "mine"
"""
WAITING_PIPELINE = """
import asyncio, pathlib

class Waiting:
    async def process_item(self, item):
        while not (item["url"].endswith("/") or pathlib.Path("go").exists()):
            await asyncio.sleep(0.02)
        return item

ITEM_PIPELINES = {Waiting: 1}
"""
BLOCKING_PIPELINE = """
import pathlib, time

class Blocking:
    def process_item(self, item):
        time.sleep(0.15)
        while item["url"].endswith("/2") and not pathlib.Path("go").exists():
            time.sleep(0.02)
        return item

ITEM_PIPELINES = {Blocking: 1}
"""


@pytest.mark.parametrize("spider", [FOLLOWER, GENERIC], ids=["another spider", "generic"])
def test_a_slow_pipeline_does_not_hold_up_the_host_but_a_429_does(bench, spider):
    pages = flat(9)

    def serve(asked):
        is_refused = len(site.paths) == 5
        return (
            Answer(status=429, headers={"Retry-After": 0.5})
            if is_refused
            else pages.get(asked.path)
        )

    site = bench.site(serve)
    project = Project(bench, spider + WAITING_PIPELINE)
    worker = project.start(seeds=site.url, DOWNLOAD_DELAY=0.05, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    site.wait_for(*pages)
    (bench.folder / "go").touch()
    assert len(worker.succeeds().items) == 9 and most_at_once(site.log) == 1
    assert min(site.gaps) >= 0.05 and site.gaps[5] >= 0.5


def test_a_pipeline_that_blocks_its_worker_does_not_hold_up_another(bench):
    site = bench.site(flat(6))
    options = {"seeds": site.url, "DOWNLOAD_DELAY": 0.5, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    blocked = Project(bench, FOLLOWER + BLOCKING_PIPELINE, "blocked").start(**options)
    site.wait_for("/2")
    other = Project(bench, FOLLOWER).start(**options)
    wait_until(lambda: len(set(site.paths)) == 6)
    (bench.folder / "go").touch()
    assert len(blocked.succeeds().items) == len(other.succeeds().items) == 3


def test_a_server_with_one_worker_is_spared_and_the_log_says_so(bench):
    pages, only_worker = flat(300), threading.Lock()

    def serve(asked):
        with only_worker:
            time.sleep(0 if "Slowing down" in worker.log else 0.028)
        return pages.get(asked.path)

    site = bench.site(serve)
    with only_worker:
        worker = bench.start(site.url, strategy="bfs", CONCURRENT_REQUESTS_PER_DOMAIN=16)
    assert "Slowing down for 127.0.0.1: its answers take" in worker.succeeds().log
    assert most_at_once(site.log) == 16 and most_at_once(site.log[-10:]) <= 8
