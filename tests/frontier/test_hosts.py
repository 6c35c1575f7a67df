import asyncio

import pytest

from crawler.frontier.messages import FetchStatus, Outcome, RequestSent, Result, RobotsReport, Task
from tests.support.driver import Driver, node_of


def returned(lease, **details):
    return Outcome(lease.key, lease.token, Result.RELEASED, **details)


async def test_the_delay_counts_from_when_the_server_saw_the_request(new_job):
    driver = await new_job(delay=6000, hosts=2)
    await driver.seed(0, 2, 4, 1)
    first, other_host = sorted(await driver.claim(9), key=node_of)
    assert (node_of(first), node_of(other_host)) == (0, 1)
    await driver.frontier.commit([driver.done(first, seen_ago=2000)])
    assert await driver.claim(9) == []
    assert driver.frontier.claimer.wake_in == pytest.approx(4000, abs=60)


async def test_a_sighting_lets_the_next_request_go_before_the_answer(new_job):
    driver = await new_job(delay=60, concurrency=2)
    await driver.seed(0, 1, 2)
    for _ in range(2):
        (lease,) = await driver.claim(9)
        await driver.frontier.commit([], [RequestSent(lease.key, lease.token, 61)])
    assert await driver.claim(9) == []


async def test_a_host_has_more_pages_being_read_once_it_has_given_many(connection):
    async def answered_leases():
        held = []
        while leases := await driver.claim(9):
            held += leases
            await driver.frontier.commit([], [RequestSent(e.key, e.token, 0, True) for e in leases])
        await driver.frontier.commit([driver.done(lease) for lease in held])
        return len(held)

    driver = await Driver.create(connection, 1, concurrency=2)
    await driver.seed(*range(300))
    counts = [await answered_leases() for _ in range(30)]
    assert counts[0] == 4 and counts == sorted(counts) and counts[-1] == 8


async def test_hosts_of_one_group_share_a_cap(connection):
    driver = await Driver.create(connection, 1, hosts=10, concurrency=1, site_concurrency=3)
    await driver.seed(*range(10))
    await driver.frontier.commit(
        [returned(e, groups=["one"]) for e in await driver.frontier.claim(10)]
    )
    held = await driver.claim(10)
    for _ in range(7):
        assert len(held) == 3
        await driver.frontier.commit([driver.done(held.pop(0))])
        held += await driver.claim(10)
    assert (len(held), driver.frontier.counts.waiting) == (3, 0)


@pytest.mark.parametrize(
    ("contact", "rest"),
    [(FetchStatus(429, retry_after=90), 90), (FetchStatus(503), 1), (FetchStatus(200), 0)],
)
async def test_a_throttled_host_rests(new_job, contact, rest):
    driver = await new_job()
    await driver.seed(0, 1)
    (lease,) = await driver.claim()
    await driver.frontier.commit([driver.done(lease, fetch_status=contact)])
    assert driver.frontier.claimer.wake_in == pytest.approx(rest, abs=0.5)


async def robots_lease(driver):
    (lease,) = await driver.claim(9)
    assert lease.task is Task.ROBOTS
    return lease


async def test_robots_txt_is_fetched_by_one_worker_and_kept_for_a_day(new_job, shared_redis):
    driver = await new_job(obey_robots=True)
    await driver.seed(0, 1)
    lease = await robots_lease(driver)
    assert await driver.claim(9, await driver.another_worker()) == []
    await driver.frontier.commit([returned(lease, robots=RobotsReport("Disallow: /x"))])
    pages = await driver.claim(9)
    assert [await driver.frontier.robots_text(page) for page in pages] == ["Disallow: /x"] * 2
    assert pages[0].robots_version - shared_redis.client.time()[0] == pytest.approx(86400, abs=60)


@pytest.mark.parametrize(
    ("details", "reason"),
    [
        ({"robots": RobotsReport(crawl_delay=86400)}, "Crawl-delay of 86400 s"),
        (
            {
                "robots": RobotsReport(failure="x"),
                "fetch_status": FetchStatus(503, retry_after=9999),
            },
            "Retry-After of 9999 s",
        ),
    ],
)
async def test_a_huge_delay_fails_the_hosts_urls(new_job, details, reason):
    driver = await new_job(obey_robots=True)
    await driver.seed(0, 1)
    await driver.frontier.commit([returned(await robots_lease(driver), **details)])
    refusals = [(lease.task, lease.reason) for lease in await driver.claim(9)]
    assert refusals == [(Task.REFUSE, f"{reason} is above MAX_HOST_DELAY")] * 2


async def test_a_silent_host_is_probed_and_then_given_up_as_a_whole(new_job):
    driver, probes = await new_job(patience=0), 0
    await driver.seed(*range(50))
    await driver.frontier.commit(
        [returned(e, fetch_status=FetchStatus()) for e in await driver.claim(3)]
    )
    while not (leases := await driver.claim(50)) or leases[0].task is Task.ROBOTS:
        probes += len(leases)
        failed = [returned(lease, robots=RobotsReport(failure="timeout")) for lease in leases]
        await driver.frontier.commit(failed)
        await asyncio.sleep(0.1)
    while len(leases) < 50:
        await asyncio.sleep(0.05)
        leases += await driver.claim(50)
    assert probes == 3
    assert [(lease.task, lease.reason) for lease in leases] == [(Task.REFUSE, "timeout")] * 50
