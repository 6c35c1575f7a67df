"""Workers of two versions of a project on one job."""

import asyncio

from crawler.frontier.handover import Handovers
from crawler.frontier.messages import Outcome
from tests.support.projects import Project
from tests.support.servers import flat, wait_until

OLD = """
class Mine(scrapy.Spider):
    name = "mine"

    async def start(self):
        yield scrapy.Request(self.site)

    def parse(self, response):
        yield from response.follow_all(css="a", callback=self.parse_product)
"""
NEW = f"""{OLD}
    def parse_product(self, response):
        yield {{"url": response.url}}
"""


def test_an_old_worker_leaves_requests_to_a_new_one_that_comes_later(bench):
    site = bench.site(flat(21))
    old, new = Project(bench, OLD, "old"), Project(bench, NEW, "new")
    new.start(site=site.url, CRAWL_MAX_PAGES=1).succeeds()
    waiting = old.start(site=site.url, CRAWL_MAX_PAGES=21, DEPLOY_WAIT_SECONDS=600)
    waiting.says("This worker has no parse_product")
    wait_until(
        lambda: [bench.redis.client.zcard(k) for k in bench.redis.client.keys("*:later")] == [20]
    )
    assert len(new.start(site=site.url).succeeds().items) == 20
    assert "21 done, 0 failed" in waiting.succeeds().log
    assert sorted(site.paths) == sorted(site.pages)


async def leave(driver, handovers):
    """Returns how the only URL's lease has ended."""
    (lease,) = await driver.claim()
    assert lease.tries == 0
    ending = await handovers.leave("parse_new")
    outcome = Outcome(
        lease.key, lease.token, ending.result, ending.reason, handover=ending.handover
    )
    await driver.frontier.commit([outcome])
    assert driver.frontier.total("budget_used") == driver.frontier.total("budget_pending") == 0
    return ending.result


async def test_a_request_goes_straight_back_while_a_worker_knows_it(new_job):
    driver = await new_job(max_pages=1)
    await driver.seed(0)
    old = Handovers(driver.frontier, lambda name: False, patience=600)
    new = Handovers(await driver.another_worker(), "parse_new".__eq__, patience=600)
    assert await leave(driver, old) == "released" and not old.steps_aside
    assert not await old.take_over() and not await driver.claim()
    assert not await driver.frontier.ending()
    assert await new.take_over()
    await driver.frontier.refresh_status()
    assert await leave(driver, old) == "released" and old.steps_aside
    assert len(await driver.claim()) == 1


async def test_the_wait_is_bounded_and_a_late_worker_still_gets_the_request(new_job):
    driver = await new_job(max_pages=1)
    await driver.seed(0)
    frontier, results = driver.frontier, []
    old = Handovers(frontier, lambda name: False, patience=0.1)
    while "failed" not in results:
        assert len(results) < 2
        results.append(await leave(driver, old))
        await asyncio.sleep(0.11)
    assert await frontier.tally("failures") == {"no worker has parse_new": 1}
    assert await frontier.ending() == "complete"
    assert await Handovers(frontier, lambda name: True, patience=0).take_over()
    await frontier.refresh_status()
    assert await driver.crawl({0: []}) == [0] and not await frontier.tally("failures")
