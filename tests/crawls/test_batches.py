"""Pipelines that write in batches, as examples/sqlite_pipeline.py does."""

import asyncio
import contextlib
import json
import signal
import sqlite3
from types import SimpleNamespace

import pytest

from crawler.frontier.messages import FetchStatus, RequestSent
from crawler.pipelines import Batch, Batches
from tests.support.bench import ROOT, expire_leases
from tests.support.projects import Project
from tests.support.servers import flat, wait_until, web_of

EXAMPLE = (ROOT / "examples/sqlite_pipeline.py").read_text()
# So that only its size, or the worker, has a batch written.
PATIENT = EXAMPLE.replace("size=1000, seconds=5", "size=50, seconds=600")
FOLLOWER = """
ITEM_PIPELINES = {SqlitePipeline: 1}

class Mine(scrapy.Spider):
    name = "mine"

    async def start(self):
        yield scrapy.Request(self.site)

    def parse(self, response):
        yield {"url": response.url}
        yield from response.follow_all(css="a")
"""


def rows(bench):
    with contextlib.closing(sqlite3.connect(bench.folder / "items.db")) as db:
        return {url for (url,) in db.execute("SELECT url FROM items")}


def test_the_docs_show_the_example():
    assert PATIENT != EXAMPLE and EXAMPLE in (ROOT / "docs/your-spiders.md").read_text()


def test_no_row_is_lost_to_a_kill_a_stop_or_the_end(bench):
    pages = flat(140) | web_of({"/139": ["/a"], "/a": ["/b"], "/b": ["/c"]})
    site, project = bench.site(pages), Project(bench, PATIENT + FOLLOWER)
    options = {"site": site.url, "CONCURRENT_REQUESTS": 2, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}

    with site.holding("/80"):
        killed = project.start(LEASE_SECONDS=1, **options)
        site.wait_for("/80")
        wait_until(lambda: len(killed.items) == 80)
        killed.popen.kill()
    killed.popen.wait()
    assert len(rows(bench)) == 51  # The home page's links were waited for; 29 rows were buffered.

    expire_leases(bench.redis.client)
    with site.holding("/90"):
        stopped = project.start(**options)
        site.wait_for("/90")
        stopped.popen.send_signal(signal.SIGINT)
        stopped.says("Stopping")
    assert "91 done" in stopped.succeeds().log and len(rows(bench)) == 91

    site.log.clear()
    assert "143 done" in project.start(**options).succeeds().log
    assert rows(bench) == {site.origin + path for path in pages} and len(site.paths) == 52


def test_a_batch_that_fails_stops_generic_and_its_pages_go_back(bench):
    site = bench.site(flat(9))
    failing = PATIENT.replace(
        "        with self.db:", "        assert len(rows) == 1\n        with self.db:"
    )
    (bench.folder / "failing.py").write_text(failing)
    bench.environment["PYTHONPATH"] = str(bench.folder)
    worker = bench.start(site.url, ITEM_PIPELINES=json.dumps({"failing.SqlitePipeline": 1}))
    assert worker.popen.wait(90) == 1 and "batch was not written (AssertionError" in worker.log
    written = rows(bench)
    assert written | set(bench.crawl(site.url).urls) == {site.origin + path for path in site.pages}


async def test_a_page_in_a_batch_is_not_blamed_for_its_workers_death(new_job):
    driver = await new_job()
    await driver.seed(0)
    for _ in range(4):
        (lease,) = await driver.claim()
        assert lease.task == "fetch" and not lease.suspect
        news = RequestSent(lease.key, lease.token, 0, True, FetchStatus(200), is_buffered=True)
        await driver.frontier.commit([], [news])
        await driver.frontier.partition_of(lease.key).command("ZADD", "expiries", 0, lease.key)


async def test_writes_go_in_order_one_at_a_time_and_hold_back_a_quicker_spider():
    written, may_end = [], asyncio.Event()

    async def write(batch):
        written.append(batch)
        await may_end.wait()

    async def fill():
        for row in range(7):
            await batch.add(row)

    batch = Batch(SimpleNamespace(), write, size=2, seconds=0.01)
    filling = asyncio.create_task(fill())
    await asyncio.sleep(0.03)
    assert written == [[0, 1]] and not filling.done()
    may_end.set()
    await filling
    await batch.written  # The last row's time runs out.
    assert written == [[0, 1], [2, 3], [4, 5], [6]] and batch.written is None


async def test_an_error_is_kept_for_the_worker():
    crawler = SimpleNamespace()
    batch = Batch(crawler, lambda rows: 1 / 0)
    await batch.add(1)
    await batch.flush()
    assert isinstance(Batches.of(crawler).error, ZeroDivisionError)
    with pytest.raises(ValueError, match="size"):
        Batch(crawler, print, size=0)
