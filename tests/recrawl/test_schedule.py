"""The frontier's schedule of revisits, with no HTTP."""

import asyncio
import time
from collections import Counter

import numpy as np
import pytest
from msgspec.structs import replace

from crawler.frontier.inspection import read_records
from crawler.frontier.messages import Ending, FetchStatus, Outcome, Result, Seen
from crawler.state.schedule import Schedule
from crawler.strategies.pagerank import pagerank
from crawler.strategies.sparse import Matrix
from tests.support.cash import total_cash
from tests.support.driver import distances, node_of, node_url, random_graph

PLENTY = 1e6


async def recrawl(driver, **fields):
    def change(job):
        wanted = replace(job.recrawl, **{"policy": "history", "least": 0, **fields})
        return replace(job, recrawl=replace(wanted, run=wanted.run + 1), keep_graph=True)

    driver.job = driver.frontier.job = await driver.jobs.change(driver.job, change)
    await driver.frontier.refresh_status()


async def visit(driver, graph=None, share=lambda node: 1, count=8, rate=1e-9):
    """One round, in which no page that has been seen before has changed."""
    leases, outcomes = await driver.frontier.claim(count), []
    for lease in leases:
        seen = Seen(b"m", share(node_of(lease)), rate)
        if lease.task == "resolve":
            outcomes.append(Outcome(lease.key, lease.token, Result.RELEASED, groups=[lease.host]))
        elif lease.page_state:
            outcomes.append(
                Outcome(lease.key, lease.token, Result.DONE, seen=seen, is_unchanged=True)
            )
        else:
            outcomes.append(driver.done(lease, (graph or {}).get(node_of(lease), ()), seen=seen))
    await driver.frontier.commit(outcomes)
    return [lease for lease in leases if lease.task == "fetch"]


async def watched(new_job, pages, share=lambda node: 1, **options):
    """A job whose pages have all been fetched once, with revisits all but turned off."""
    driver = await new_job("opic", **options)
    await recrawl(driver, rate=1e-9)
    await driver.seed(*range(pages))
    while driver.frontier.total("scheduled") < pages:
        await visit(driver, share=share)
    return driver


async def test_visits_follow_the_shares_even_where_the_host_is_the_limit(new_job):
    def share(node):
        return 4.0 if node < 5 else 0.5

    driver = await watched(new_job, 20, share, concurrency=1)
    await recrawl(driver, rate=PLENTY)
    visits = Counter()
    while visits.total() < 550:
        visits.update(map(node_of, await visit(driver, share=share)))
    assert [visits[node] for node in range(20)] == pytest.approx([80] * 5 + [10] * 15, abs=2)
    assert (await driver.frontier.ending(), driver.frontier.total("budget_used")) == (None, 20)


async def test_the_budget_is_for_all_and_a_pause_saves_none_of_it_up(new_job):
    driver = await watched(new_job, 60, hosts=8)
    await recrawl(driver, rate=40)
    await asyncio.sleep(0.7)
    started, visits = time.monotonic(), 0
    while visits < 40:
        visits += len(await visit(driver, count=100))
        allowed = len(driver.frontier.partitions) + 40 * (0.25 + time.monotonic() - started)
        assert visits <= allowed
        await asyncio.sleep(0.01)


async def test_no_page_is_revisited_within_the_least_interval(new_job):
    driver = await watched(new_job, 6, hosts=3)
    await recrawl(driver, rate=PLENTY, least=0.15)
    ages = []
    while len(ages) < 18:
        ages += [lease.age for lease in await visit(driver)]
    assert min(ages) >= 0.15


@pytest.mark.parametrize("hosts", [1, 4])
async def test_discovery_gets_its_turns_however_large_the_budget(new_job, hosts):
    driver = await watched(new_job, 8, hosts=hosts)
    await recrawl(driver, rate=PLENTY)
    driver.hosts = 2 * hosts - 1
    await driver.seed(*range(100, 130))
    leases = [lease for _ in range(150) for lease in await visit(driver, count=1)]
    assert {node_of(lease) for lease in leases} == {*range(8), *range(100, 130)}


async def test_one_pass_visits_what_is_due_once_and_ends(new_job):
    driver = await watched(new_job, 30, hosts=5)
    for rate, due in ((1e-6, 0), (PLENTY, 30), (PLENTY, 30)):
        await recrawl(driver, rate=rate, once=True)
        visited = []
        while await driver.frontier.ending() is not Ending.COMPLETE:
            visited += map(node_of, await visit(driver))
        assert sorted(visited) == list(range(due))


async def test_a_failure_leaves_a_page_done_and_only_a_404_fails_it(new_job):
    driver = await watched(new_job, 1)
    await recrawl(driver, rate=PLENTY)
    for status, done, memory in ((500, 1, b"m"), (404, 0, b"m"), (500, 0, b""), (200, 1, b"")):
        while not (leases := await driver.frontier.claim(1)):
            pass
        [lease] = leases
        failure = Outcome(
            lease.key, lease.token, Result.FAILED, "HTTP", fetch_status=FetchStatus(status)
        )
        success = driver.done(lease, seen=Seen(b"m", 1, 1))
        await driver.frontier.commit([success if status == 200 else failure])
        counts = driver.frontier.counts
        assert (lease.page_state, counts.done, counts.failed) == (memory, done, 1 - done)
    assert not await driver.frontier.tally("failures")


async def test_freshness_decays_at_the_pages_rates(new_job):
    driver = await new_job()
    await recrawl(driver, rate=1e-9)
    await driver.seed(0, 1)
    aged = [Seen(b"m", 1, 1 / 1024, age=age) for age in (0, 2048)]
    leases = await driver.claim(2)
    await driver.frontier.commit(
        [driver.done(a, seen=b) for a, b in zip(leases, aged, strict=True)]
    )
    standing = await Schedule(driver.frontier).standing()
    assert standing["freshness"] == pytest.approx((1 + np.exp(-2)) / 2, abs=0.01)


async def test_opics_history_converges_to_pagerank(new_job):
    whole = random_graph(4, size=40)
    nodes = list(distances(whole))
    links = np.array([[to in whole[node] for to in nodes] for node in nodes], float)
    driver = await new_job("opic", hosts=5)
    await recrawl(driver, rate=1e-9)
    await driver.seed(0)
    while driver.frontier.total("scheduled") < len(nodes):
        await visit(driver, whole)
    await recrawl(driver, rate=PLENTY)

    async def histories_after(visits):
        while driver.frontier.total("revisits") < visits:
            await visit(driver, whole, lambda node: 1 + node % 3, count=40)
        found = {record.key: record.history async for record in read_records(driver.frontier)}
        return np.array([found[node_url(node, 5).key] for node in nodes])

    ranks = pagerank(Matrix.of_dense(links))
    for visits in range(2000, 60_000, 2000):
        histories = await histories_after(visits)
        if (error := np.abs(histories / histories.mean() - ranks).mean()) < 0.02:
            break
    assert error < 0.02
    await recrawl(driver, policy=None)
    while not await driver.frontier.ending():
        await visit(driver, whole)
    assert await total_cash(driver.frontier) == pytest.approx(1, rel=1e-4)


async def test_a_page_whose_fetch_is_slow_gets_the_same_income(new_job):
    driver = await watched(new_job, 2)
    await recrawl(driver, rate=PLENTY)
    while not (slow := await driver.frontier.claim(1)):
        pass
    until = time.monotonic() + 0.2
    while time.monotonic() < until:
        await visit(driver)
    seen = Seen(b"m", 1, 1e-9)
    await driver.frontier.commit([driver.done(slow[0], seen=seen)])
    await recrawl(driver, policy=None)
    while await visit(driver):
        pass
    earned = {r.key: r.history + r.score async for r in read_records(driver.frontier)}
    assert earned[slow[0].key] > 0.15 / 2 * PLENTY / 2 * 0.2
