"""What lanes and partitions must share fairly: turns, the budget, and a server."""

import pytest

from crawler.frontier.claiming import Report
from crawler.frontier.messages import Ending, Outcome, RequestSent, Result
from crawler.web.urls import parse_url
from tests.recrawl.test_schedule import PLENTY, recrawl, visit
from tests.support.driver import Driver, distances, node_of, random_graph


async def test_revisits_of_a_pinned_host_leave_discovery_its_turns(connection):
    driver = await Driver.create(connection, 1, "opic", hosts=2, pins=(("127.0.0.1", "eu"),))
    driver.frontier.claimer.label = "eu"
    await recrawl(driver, rate=1e-9)
    await driver.seed(0, 2, 4, 6)
    while driver.frontier.total("scheduled") < 4:
        await visit(driver)
    await recrawl(driver, rate=PLENTY)
    await driver.seed(*range(1, 20, 2))
    leases = [lease for _ in range(60) for lease in await visit(driver, count=1)]
    assert {node_of(lease) for lease in leases} == {0, 2, 4, 6, *range(1, 20, 2)}


async def test_hosts_that_wait_for_their_label_hold_none_of_the_budget(new_job):
    driver = await new_job(max_pages=20, pins=(("*.de", "eu"),))
    hrefs = [f"http://site{n}.de/0" for n in range(20)] + [f"http://a.test/{n}" for n in range(30)]
    await driver.frontier.seed([*map(parse_url, hrefs)], 0)
    assert len(await driver.crawl({n: [] for n in range(30)}, at_a_time=4)) == 20
    assert await driver.frontier.ending() is Ending.MAX_PAGES


async def test_partitions_share_the_cap_for_an_address(new_job):
    driver = await new_job(concurrency=1, site_concurrency=8)
    await driver.frontier.seed([parse_url(f"http://site{n}.test/0") for n in range(60)], 0)
    await driver.frontier.commit(
        [
            Outcome(each.key, each.token, Result.RELEASED, groups=[each.host, "address"])
            for each in await driver.frontier.claim(60)
        ]
    )
    assert len(await driver.claim(60)) == 8


async def test_a_claim_commits_first(new_job):
    driver, graph = await new_job("opic", concurrency=3, site_concurrency=3), random_graph(1)
    driver.frontier.claimer.lag = 1e-9
    await driver.seed(0)
    fetched, leases = [], await driver.claim()
    while leases:
        fetched += map(node_of, leases)
        report = Report([driver.done(each, graph[node_of(each)]) for each in leases])
        leases = await driver.frontier.claim(3, after=report)
    assert sorted(fetched) == sorted(distances(graph))
    assert await driver.frontier.ending() is Ending.COMPLETE


@pytest.mark.parametrize(("cap", "rounds"), [(3, [3, 3, 0]), (1, [1, 0, 0])])
async def test_an_answer_frees_its_slot_once_and_up_to_twice_the_cap(new_job, cap, rounds):
    driver = await new_job(concurrency=cap, site_concurrency=cap)
    await driver.seed(*range(20))
    held = []
    for expected in rounds:
        leases = await driver.claim(20)
        assert len(leases) == expected
        held += leases
        await driver.frontier.commit([], [RequestSent(e.key, e.token, 0, True) for e in held])
    await driver.frontier.commit([driver.done(each) for each in held])
    assert len(await driver.claim(20)) == cap
