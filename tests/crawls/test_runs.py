"""A spider that is run again, and `fresh` given to several workers."""

import asyncio
import signal
import time

import pytest
from msgspec.structs import replace

from crawler.frontier.job import RunRecord
from crawler.frontier.messages import Extra, Outcome, Result
from crawler.frontier.restarts import restart
from crawler.jobs.runs import Runs, close_run
from tests.support.bench import expire_leases
from tests.support.driver import node_of, node_url
from tests.support.projects import Project
from tests.support.servers import branching, web_of

NEWS = """
class Mine(scrapy.Spider):
    name = "mine"

    async def start(self):
        yield scrapy.Request(self.site, dont_filter=True)
        yield scrapy.Request(self.site + "about")

    def parse(self, response):
        yield {"url": response.url}
        yield from response.follow_all(css="a[href*=page]", dont_filter=True)
        yield from response.follow_all(css="a:not([href*=page])")
"""


def fetched_by(site, *workers):
    for worker in workers:
        worker.succeeds()
    paths = sorted(site.paths)
    site.log.clear()
    return paths


def test_each_run_reads_the_start_page_once_and_fetches_what_is_new(bench):
    site = bench.site(web_of({"/": ["/1", "/page2"], "/page2": ["/2"], "/about": []}))
    project = Project(bench, NEWS)
    assert len(fetched_by(site, project.start(site=site.url))) == 5

    site.pages |= web_of({"/": ["/3", "/1", "/page2"], "/page2": ["/2", "/4"]})
    workers = [project.start(site=site.url) for _ in range(2)]
    assert fetched_by(site, *workers) == ["/", "/3", "/4", "/page2"]
    assert all("4 fetched in run 2" in worker.log for worker in workers)
    assert fetched_by(site, project.start(site=site.url, RUN_GAP_SECONDS=600)) == []

    site.pages |= web_of({"/": ["/5"]})
    with site.holding("/5"):
        killed = project.start(site=site.url, LEASE_SECONDS=1)
        site.wait_for("/5")
        killed.popen.kill()
    assert killed.popen.wait() == -signal.SIGKILL
    expire_leases(bench.redis.client)
    assert fetched_by(site, project.start(site=site.url)) == ["/", "/5", "/5"]


def test_a_run_that_its_spider_has_closed_is_over(bench):
    site = bench.site(web_of({"/": ["/1"], "/1": ["/2"], "/2": ["/3"], "/3": ["/4"], "/about": []}))
    project = Project(bench, NEWS)
    project.start(site=site.url, CLOSESPIDER_ITEMCOUNT=2).succeeds()
    assert "/4" not in site.paths
    paths = fetched_by(site, project.start(site=site.url))
    assert paths == ["/", "/", "/1", "/2", "/3", "/4", "/about"]


def test_a_page_that_has_closed_one_run_does_not_close_the_next(bench):
    site = bench.site(web_of({"/": ["/old"], "/about": []}))
    closing = """
        if response.url.endswith("/old"):
            raise scrapy.exceptions.CloseSpider("far enough")
    """
    project = Project(bench, NEWS + closing)
    assert "'finish_reason': 'far enough'" in project.start(site=site.url).succeeds().log
    site.pages |= web_of({"/": ["/new"]})
    second = project.start(site=site.url).succeeds()
    assert site.url + "new" in second.urls and site.paths.count("/old") == 2
    assert "'finish_reason': 'finished'" in second.log
    assert "callback raised CloseSpider (1)" in second.log


def test_fresh_given_to_three_workers_starts_the_job_over_once(bench):
    site = bench.site(branching(5))
    assert len(fetched_by(site, bench.start(site.url))) == 5
    with site.holding("/"):
        workers = [bench.start(site.url, fresh="true") for _ in range(2)]
        site.wait_for("/")
        workers.append(bench.start(site.url, fresh="true"))
        for worker in workers:
            worker.says("Job:")
    assert fetched_by(site, *workers) == sorted(site.pages)
    assert sum("this one joins it" in worker.log for worker in workers) == 2
    assert len(list(bench.crawls.glob("*.old-*"))) == 1 and len(bench.page_log()) == 10


async def run_after(driver, launched_at=None, **limits):
    """The run that a worker joins, if the job has no others."""
    stored = await driver.jobs.get("job")
    job = replace(stored, limits=replace(stored.limits, **limits))
    runs = Runs(driver.connection, launched_at or time.monotonic() + 1, gap=0)
    return (await runs.continued(stored, job, recurs=True)).run.number


async def test_a_worker_that_was_launched_before_the_end_begins_no_run(new_job):
    driver, launched_at = await new_job(), time.monotonic()
    await driver.seed(0)
    assert await run_after(driver) == 1
    await driver.crawl({0: []})
    assert await run_after(driver, launched_at) == 1
    assert await run_after(driver) == 2


@pytest.mark.parametrize(("limit", "run"), [("max_pages", 1), ("max_depth", 2)])
async def test_a_wider_limit_goes_on_with_the_same_run(new_job, limit, run):
    driver = await new_job(**{limit: 1})
    await driver.seed(0)
    await driver.crawl({0: [1], 1: [2], 2: []})
    assert await run_after(driver) == run
    assert await run_after(driver, **{limit: 9}) == 1
    await close_run(driver.frontier)
    assert await run_after(driver) == 2


async def test_a_run_whose_start_requests_are_not_all_in_is_resumed(new_job):
    driver = await new_job()
    await driver.frontier.roster.begin_loading("start", 30)
    await driver.frontier.roster.sign_out("gone", "start")
    assert await run_after(driver) == 1


async def test_fresh_does_not_join_a_worker_that_was_killed(new_job, monkeypatch):
    monkeypatch.setattr("crawler.jobs.runs.SIGN_OF_LIFE_SECONDS", 0.2)
    driver = await new_job()
    job, roster = replace(driver.job, run=RunRecord(is_fresh=True)), driver.frontier.roster
    await roster.sign_in("other", 30)
    await asyncio.sleep(0.05)
    runs = Runs(driver.connection, time.monotonic(), gap=0)
    assert not await runs.has_started_afresh(job)
    await roster.sign_in("other", 30)
    assert await runs.has_started_afresh(job)


async def test_start_pages_come_back_once_however_they_ended(new_job):
    driver = await new_job(hosts=4, max_pages=20)
    frontier, results = driver.frontier, [Result.DONE, Result.FAILED, Result.SKIPPED]
    await driver.seed(0, 1, 2)
    leases = await driver.claim(3)
    await frontier.commit([Outcome(e.key, e.token, results[node_of(e)], "why") for e in leases])
    starts = [(node_url(node, 4), Extra(payload=b"new")) for node in range(4)]
    for began_at, expected in [(5.5, [0, 1, 2, 3]), (5.5, []), (4, []), (6, [0, 1, 2, 3])]:
        frontier.job = replace(frontier.job, run=RunRecord(2, began_at))
        await restart(frontier, starts, 1)
        await frontier.seed([starts[3][0]], 1, {starts[3][0].key: starts[3][1]})
        leases = await driver.claim(9)
        assert sorted(map(node_of, leases)) == expected
        assert all(lease.payload == b"new" for lease in leases)
        await frontier.commit([driver.done(lease) for lease in leases])
    await frontier.refresh_status()
    counts = frontier.counts
    assert (counts.done, counts.failed, counts.skipped, counts.waiting) == (4, 0, 0, 0)
    assert not await frontier.tally("failures") and frontier.total("budget_pending") == 0
