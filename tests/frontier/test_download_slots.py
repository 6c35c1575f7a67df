"""Scrapy's download slots and AutoThrottle, in the frontier."""

import asyncio
import logging
import random
from collections import Counter

import pytest

from crawler.frontier.job import AutoThrottle, SlotRules
from crawler.frontier.messages import Extra, FetchStatus, Outcome, Result
from tests.support.bench import expire_leases
from tests.support.driver import Driver, node_of, node_url


async def seed(driver, slots):
    """`slots` has the slot of each node, or None for its host's own."""
    urls = [node_url(node, driver.hosts) for node in slots]
    extras = {url.key: Extra(slot=slot) for url, slot in zip(urls, slots.values(), strict=True)}
    await driver.frontier.seed(urls, 1.0, extras)


async def claim(driver, frontier=None):
    """All that can be had within a moment."""
    leases = []
    for _ in range(3):
        await asyncio.sleep(0.004)
        leases += await driver.claim(50, frontier)
    return leases


async def test_a_slot_named_after_a_host_replaces_the_jobs_rules(new_job):
    slots = {"127.0.0.1": SlotRules(delay=0, concurrency=12), "127.0.0.2": SlotRules(delay=900)}
    driver = await new_job(hosts=3, delay=60, concurrency=1, site_concurrency=8, slots=slots)
    await driver.seed(*range(45))
    leases = await claim(driver)
    assert Counter((each.host[-1], each.delay) for each in leases) == {
        ("1", 0): 12,
        ("2", 900): 1,
        ("3", 60): 1,
    }
    await driver.frontier.commit([driver.done(each, seen_ago=61) for each in leases])
    assert Counter(each.host[-1] for each in await claim(driver)) == {"1": 3, "3": 1}


async def test_hosts_and_workers_share_a_slots_delay(new_job):
    driver = await new_job(hosts=6, slots={"api": SlotRules(delay=60)})
    await seed(driver, dict.fromkeys(range(12), "api"))
    other = await driver.another_worker()
    (first,) = await claim(driver) + await claim(driver, other)
    await driver.frontier.commit([driver.done(first, seen_ago=0)])
    assert await claim(driver, other) == [] and await driver.frontier.ending() is None


async def test_a_hosts_slots_do_not_hold_each_other_up(new_job):
    slots = {"slow": SlotRules(delay=60), "wide": SlotRules(delay=0, concurrency=3)}
    driver = await new_job(delay=30, concurrency=1, slots=slots)
    await seed(driver, dict(enumerate(["slow"] * 5 + [None] * 5 + ["wide"] * 5 + ["a", "b"])))
    leases = await claim(driver)
    assert sorted(map(node_of, leases)) == [0, 5, 10, 11, 12, 15, 16]
    await driver.frontier.commit([driver.done(each, seen_ago=31) for each in leases])
    assert sorted(map(node_of, await claim(driver))) == [6, 13, 14]


async def test_a_back_off_holds_for_all_of_a_hosts_slots(new_job):
    driver = await new_job(concurrency=1)
    await seed(driver, {0: "a"})
    (lease,) = await claim(driver)
    refusal = FetchStatus(429, retry_after=90)
    await driver.frontier.commit([driver.done(lease, fetch_status=refusal, seen_ago=0)])
    await seed(driver, {1: "b", 2: None})
    assert await claim(driver) == []


async def test_a_slot_with_a_hosts_name_counts_that_hosts_own_requests(new_job):
    driver = await new_job(hosts=4, slots={"127.0.0.1": SlotRules(delay=60)})
    await driver.seed(0, 4)
    (own,) = await claim(driver)
    await driver.frontier.commit([driver.done(own, seen_ago=0)])
    await seed(driver, dict.fromkeys([1, 2, 3], "127.0.0.1"))
    assert await claim(driver) == []


async def test_a_line_moves_on_when_a_worker_dies_or_its_first_host_rests(connection, shared_redis):
    driver = await Driver.create(connection, 1, hosts=2, concurrency=1)
    await seed(driver, dict.fromkeys([0, 2, 4], "one"))
    await claim(driver)
    await seed(driver, {1: "one"})
    assert await claim(driver) == []
    expire_leases(shared_redis.client)
    (again,) = await claim(driver)
    refusal = FetchStatus(429, retry_after=90)
    await driver.frontier.commit([driver.done(again, fetch_status=refusal)])
    async with asyncio.timeout(20):
        while not (leases := await claim(driver)):
            pass
    assert [*map(node_of, leases)] == [1]


@pytest.mark.parametrize("number", range(2))
async def test_every_url_gets_its_turn_and_no_slot_has_too_many(new_job, number):
    rng, caps = random.Random(number), {"one": 1, "three": 3}
    slots = {name: SlotRules(concurrency=cap) for name, cap in caps.items()}
    driver = await new_job(hosts=5, concurrency=2, slots=slots)
    slot_of = {node: rng.choice([*caps, "unlisted", None]) for node in range(40)}
    await seed(driver, slot_of)
    held, fullest = [], Counter()
    async with asyncio.timeout(60):
        while driver.frontier.counts.done < len(slot_of):
            held += await driver.claim(rng.randint(1, 9))
            fullest |= Counter(slot_of[node_of(each)] or each.host for each in held)
            if held:
                lease = held.pop(rng.randrange(len(held)))
                released = Outcome(lease.key, lease.token, Result.RELEASED)
                await driver.frontier.commit(
                    [driver.done(lease) if rng.random() < 0.8 else released]
                )
    assert all(most <= caps.get(name, 2) for name, most in fullest.items()) and fullest["three"] > 1
    assert await driver.frontier.ending() == "complete"


@pytest.mark.parametrize("slot", [None, "api"])
async def test_autothrottle_follows_scrapys_rules(connection, caplog, slot):
    caplog.set_level(logging.INFO)
    rules = AutoThrottle(start_delay=0.04, max_delay=0.06, target_concurrency=2)
    driver = await Driver.create(connection, 1, delay=0.01, autothrottle=rules)
    await seed(driver, dict.fromkeys(range(9), slot))
    answers = [
        FetchStatus(200, 0.04, size=7),  # Halfway down.
        FetchStatus(404, 0.002),  # Not down for an error,
        FetchStatus(404, 0.1),  # but up, and at once.
        FetchStatus(200, 0.002, keeps_delay=True),
        FetchStatus(200, 0.2),
        *[FetchStatus(200, 0.002)] * 4,
    ]
    delays = []
    for answer in answers:
        while not (leases := await driver.claim(9)):
            await asyncio.sleep(0.002)
        delays += [round(1000 * each.delay) for each in leases]
        await driver.frontier.commit([driver.done(leases[0], fetch_status=answer, seen_ago=1)])
    assert delays == pytest.approx([40, 30, 30, 50, 50, 60, 30, 16, 10], abs=1)
    name = slot or "127.0.0.1"
    line = f"slot: {name} | conc: 1 | delay:   30 ms (-10) | latency:   40 ms | size:     7 bytes"
    assert caplog.messages == [line]


async def test_autothrottle_waits_only_after_a_request_that_was_sent(new_job):
    driver = await new_job(autothrottle=AutoThrottle(600, 900, 1))
    await driver.seed(0, 1, 2)
    (cached,) = await claim(driver)
    await driver.frontier.commit([driver.done(cached, fetch_status=FetchStatus(200))])
    (sent,) = await claim(driver)
    await driver.frontier.commit([driver.done(sent, fetch_status=FetchStatus(200, 2), seen_ago=0)])
    assert await claim(driver, await driver.another_worker()) == []
    await driver.frontier.refresh_status()
    assert driver.frontier.claimer.wake_in == pytest.approx(301, abs=30)
