"""The rate of a site and of an address, `www.` twins, and hosts outside the scope."""

import asyncio
import time

import pytest

from crawler.frontier.messages import FetchStatus, RobotsReport, Task
from crawler.web.urls import parse_url
from tests.support.driver import Driver
from tests.support.named_hosts import SITES, SUBDOMAINS, claim, returned, seed


@pytest.mark.parametrize(
    ("hosts", "address_of", "delay", "asked"),
    [
        (SUBDOMAINS, str.upper, 6000, 1),
        (SITES, lambda _: "one", 6000, 1),
        (SITES, str.upper, 6000, 12),
        (SUBDOMAINS, lambda _: "one", 0, 12),
    ],
    ids=["one site", "one address", "unrelated", "no delay"],
)
async def test_a_site_and_an_address_have_a_rate_that_counts_robots_txt(
    new_job, hosts, address_of, delay, asked
):
    driver = await new_job(delay=delay, obey_robots=True)
    await seed(driver, hosts)
    assert [lease.task for lease in await claim(driver, address_of)] == [Task.ROBOTS] * asked


@pytest.mark.parametrize("hosts", [SUBDOMAINS, SITES], ids=["one site", "one address"])
async def test_every_host_of_a_group_gets_its_turn_and_none_early(new_job, hosts):
    driver, began = await new_job(delay=0.16, site_concurrency=4), time.monotonic()
    await seed(driver, hosts)
    async with asyncio.timeout(60):
        while not await driver.frontier.ending():
            leases = await claim(driver, lambda _: "one")
            await driver.frontier.commit([driver.done(each, seen_ago=0) for each in leases])
            assert driver.frontier.counts.done <= 1 + (time.monotonic() - began + 0.2) / 0.04
            await asyncio.sleep(0.005)
    assert driver.frontier.counts.done == len(hosts)


async def test_a_parked_host_moves_up_with_a_better_url(connection):
    driver = await Driver.create(connection, 1, concurrency=1, site_concurrency=1)
    await seed(driver, SUBDOMAINS)
    (lease,) = await claim(driver)
    await driver.frontier.seed([parse_url("http://s7.shop.test/best")], 2)
    await driver.frontier.commit([driver.done(lease)])
    assert [each.href for each in await claim(driver)] == ["http://s7.shop.test/best"]


# The second pair falls into different partitions.
@pytest.fixture(params=["shop.test", "gov.uk"])
def twins(request):
    return [request.param, f"www.{request.param}"]


@pytest.mark.parametrize(
    ("rules", "details"),
    [
        ({"delay": 6000, "site_concurrency": 10**9}, {}),
        ({"concurrency": 1}, {"fetch_status": FetchStatus(429, retry_after=900)}),
        ({"obey_robots": True}, {"robots": RobotsReport(crawl_delay=900)}),
    ],
    ids=["delay", "back-off", "Crawl-delay"],
)
async def test_twins_rest_together(new_job, twins, rules, details):
    driver = await new_job(**rules)
    await seed(driver, twins, 2)
    (lease,) = await claim(driver)
    await driver.frontier.commit([returned(lease, seen_ago=0, **details)])
    await asyncio.sleep(0.05)
    assert await claim(driver) == []


async def test_twins_share_their_requests_at_a_time_even_if_one_comes_late(new_job):
    driver = await new_job(concurrency=3)
    await seed(driver, ["www.shop.test"], 2)
    held = await claim(driver)
    await seed(driver, ["shop.test"], 6)
    held += await claim(driver)
    for _ in range(5):
        assert len(held) == 3
        await driver.frontier.commit([driver.done(held.pop(0))])
        held += await claim(driver)
    assert (len(held), driver.frontier.counts.waiting) == (3, 0)


async def test_a_twins_crawl_delay_holds_for_the_other(new_job):
    driver = await new_job(obey_robots=True)
    await seed(driver, ["shop.test", "www.shop.test"])
    (lease,) = await claim(driver)
    await driver.frontier.commit([returned(lease, robots=RobotsReport(crawl_delay=900))])
    (page,) = await claim(driver)
    await driver.frontier.commit([driver.done(page)])
    (other,) = await claim(driver)
    assert (other.host != lease.host, other.delay, other.concurrency) == (True, 900, 1)


@pytest.mark.parametrize(
    ("rules", "terms"), [({}, (1, 1)), ({"delay": 5}, (5, 1)), ({"offsite_delay": 0}, (0, 100))]
)
async def test_an_offsite_host_gets_the_default_politeness_or_more(new_job, rules, terms):
    driver = await new_job(**rules)
    await seed(driver, ["own.test", "cdn.test"])
    leases = await claim(driver, offsite=["cdn.test"])
    own = (rules.get("delay", 0), 100)
    assert {e.host: (e.delay, e.concurrency) for e in leases} == {
        "own.test": own,
        "cdn.test": terms,
    }


async def test_an_offsite_host_is_the_jobs_own_once_the_scope_takes_it_in(new_job):
    driver = await new_job()
    await seed(driver, ["cdn.test"], 3)
    (lease,) = await claim(driver, offsite=["cdn.test"])
    await driver.frontier.widen_scope(["cdn.test/"])
    await driver.frontier.commit([driver.done(lease)])
    assert [each.delay for each in await claim(driver)] == [0, 0]
