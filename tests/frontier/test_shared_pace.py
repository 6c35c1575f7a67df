"""Two jobs on one Redis, the second with three partitions."""

import asyncio
import itertools
import random
import time

import pytest

from crawler.frontier import shared_pace
from crawler.frontier.messages import FetchStatus, RobotsReport
from tests.support.driver import Driver
from tests.support.named_hosts import SUBDOMAINS, claim, returned, seed


@pytest.fixture
def two_jobs(new_job, monkeypatch):
    # These workers take their steps in turn, so neither can wait for the other to notice it.
    monkeypatch.setattr(shared_pace, "LOOK_SECONDS", 0)
    monkeypatch.setattr(shared_pace, "UNAWARE_SECONDS", 0.01)
    monkeypatch.setattr(shared_pace, "PRESENT_SECONDS", 60)

    async def make(rules, other_rules=None, hosts=("shop.test",), pages=20):
        first = await new_job(**rules)
        second = await Driver.create(first.connection, 3, name="other", **other_rules or rules)
        await seed(first, hosts, pages)
        await seed(second, [f"www.{host}" for host in hosts], pages)
        return first, second

    return make


async def meet(*drivers):
    for driver in (*drivers, *drivers):
        await driver.frontier.shared_pace.keep_up()


async def next_leases(driver):
    async with asyncio.timeout(30):
        while not (leases := await claim(driver)):
            await asyncio.sleep(0.005)
    return leases


@pytest.mark.parametrize(
    ("rules", "details"),
    [
        ({"delay": 900, "site_concurrency": 10**9}, {}),
        ({"concurrency": 1}, {"fetch_status": FetchStatus(429, retry_after=900)}),
        ({"obey_robots": True}, {"robots": RobotsReport(crawl_delay=900)}),
    ],
    ids=["delay", "back-off", "Crawl-delay"],
)
@pytest.mark.parametrize("first_job", ["stays", "leaves"])
async def test_a_newcomer_waits_for_a_request_from_before_it_came(
    two_jobs, rules, details, first_job
):
    first, second = await two_jobs(rules)
    (lease,) = await claim(first)
    await first.frontier.commit([returned(lease, seen_ago=0, **details)])
    await (meet(first, second) if first_job == "stays" else first.frontier.shared_pace.leave())
    assert await claim(second) == []
    assert second.frontier.claimer.wake_in == pytest.approx(900, abs=60)


async def test_between_two_jobs_lies_the_shorter_delay(two_jobs):
    slow, quick = await two_jobs({"delay": 6000}, {"delay": 600})
    (lease,) = await claim(slow)
    await slow.frontier.commit([slow.done(lease, seen_ago=100)])
    await meet(slow, quick)
    assert await claim(quick) == []
    assert quick.frontier.claimer.wake_in == pytest.approx(500, abs=60)


async def test_jobs_divide_the_requests_at_a_time(two_jobs):
    first, second = await two_jobs({"concurrency": 4})
    held = await claim(first)
    await meet(first, second)
    assert (len(held), await claim(second)) == (4, [])
    await first.frontier.commit([first.done(each, seen_ago=0) for each in held])
    assert (len(await claim(first)), len(await next_leases(second))) == (2, 2)


async def test_jobs_share_the_rate_of_a_site(two_jobs):
    first, second = await two_jobs({"delay": 6000}, hosts=())
    await seed(first, SUBDOMAINS[:6])
    await seed(second, [*SUBDOMAINS[6:], "elsewhere.test"])
    await meet(first, second)
    assert len(await claim(first)) == 1
    assert [each.host for each in await claim(second)] == ["elsewhere.test"]


async def test_a_dead_workers_request_holds_the_host_only_as_long_as_its_lease(two_jobs):
    first, second = await two_jobs({"concurrency": 1})
    first.frontier.lease_seconds = 0.2
    await meet(first, second)
    began = time.monotonic()
    assert await claim(first)
    assert await next_leases(second) and time.monotonic() - began >= 0.2


@pytest.mark.parametrize(
    ("random_seed", "delays"), [(1, (0.02, 0.02)), (2, (0.01, 0.04)), (3, (0, 0))]
)
async def test_requests_keep_apart_and_neither_job_starves(two_jobs, random_seed, delays):
    drivers = await two_jobs(*({"delay": each, "concurrency": 1} for each in delays), pages=10)
    rng, log = random.Random(random_seed), []

    async def work(driver):
        for _ in range(10):
            (lease,) = await next_leases(driver)
            await asyncio.sleep(rng.random() / 200)
            arrived = time.monotonic()
            await asyncio.sleep(rng.random() / 200)
            log.append((arrived, time.monotonic(), driver))
            await driver.frontier.commit([driver.done(lease, seen_ago=time.monotonic() - arrived)])

    await meet(*drivers)
    await asyncio.gather(*map(work, drivers))
    for (arrived, answered, _), (following, _, _) in itertools.pairwise(log):
        assert following >= max(arrived + min(delays), answered)
    assert {driver for _, _, driver in log[:10]} == set(drivers)


async def test_a_job_alone_shares_nothing_and_what_is_shared_expires(connection, shared_redis):
    driver, client = await Driver.create(connection, 1, delay=5), shared_redis.client
    await seed(driver, ["shop.test"])
    await driver.frontier.commit([driver.done(each, seen_ago=-50) for each in await claim(driver)])
    assert client.keys("crawlrank:{pace}:*:*") == []
    await driver.frontier.shared_pace.leave()
    assert client.keys("crawlrank:{pace}:*:*") == [b"crawlrank:{pace}:host:shop.test"]
    assert all(0 < client.ttl(key) <= 120 for key in client.keys("crawlrank:{pace}:*"))
