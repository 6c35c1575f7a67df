import asyncio
import random
from collections import Counter

import pytest
from msgspec.structs import replace

from crawler.frontier.messages import Ending, Outcome, Result
from tests.support.cash import total_cash
from tests.support.driver import Driver, distances, node_of, random_graph
from tests.support.layouts import with_seeds


async def change_limits(driver, **limits):
    job = driver.job
    job = replace(job, limits=replace(job.limits, **limits), revision=job.revision + 1)
    driver.job = await driver.jobs.publish(job)
    await driver.frontier.refresh_status()


@with_seeds(6)
async def test_max_depth_goes_by_the_shortest_path_in_any_order(new_job, seed):
    rng, graph = random.Random(seed), random_graph(seed, 150)
    driver, held, fetched = await new_job("dfs", hosts=6, max_depth=4), [], []
    await driver.seed(0)
    while not await driver.frontier.ending():
        held += await driver.claim(2)
        if held:
            lease = held.pop(rng.randrange(len(held)))
            fetched.append(node_of(lease))
            await driver.frontier.commit([driver.done(lease, graph[fetched[-1]])])
    depths = distances(graph)
    assert sorted(fetched) == sorted(node for node in depths if depths[node] <= 4)
    await change_limits(driver, max_depth=5)
    assert sorted(await driver.crawl(graph, 4)) == sorted(n for n in depths if depths[n] == 5)


@pytest.mark.parametrize("budget", [1, 7, 50])
async def test_max_pages_is_exact_and_can_be_raised_or_lifted(new_job, budget):
    graph, driver = random_graph(3, 300), await new_job("opic", hosts=11, max_pages=budget)
    await driver.seed(0)
    assert len(await driver.crawl(graph, at_a_time=5)) == budget
    assert await driver.frontier.ending() is Ending.MAX_PAGES
    await change_limits(driver, max_pages=budget + 9)
    assert len(await driver.crawl(graph, at_a_time=5)) == 9
    await change_limits(driver, max_pages=None)
    assert len(await driver.crawl(graph, 20)) == len(distances(graph)) - budget - 9


@pytest.mark.parametrize("before", [None, 1000])
async def test_a_lowered_budget_counts_what_has_been_fetched(new_job, before):
    driver = await new_job(hosts=11, max_pages=before)
    await driver.seed(*range(100))
    await driver.frontier.commit([driver.done(lease) for lease in await driver.claim(10)])
    await change_limits(driver, max_pages=25)
    assert len(await driver.crawl(dict.fromkeys(range(100), ()), 4)) == 15


async def test_a_retry_keeps_its_share_of_the_budget_and_a_skip_gives_it_back(new_job):
    driver = await new_job(max_pages=2)
    await driver.seed(0, 1, 2, 3)
    retried, skipped = await driver.claim(9)
    await driver.frontier.commit(
        [
            Outcome(retried.key, retried.token, Result.RETRY),
            Outcome(skipped.key, skipped.token, Result.SKIPPED, "robots.txt"),
        ]
    )
    home = driver.frontier.partition_of(retried.key)
    assert await home.command("ZADD", "later", "XX", "CH", 2**40, retried.key) == 1
    assert await driver.crawl({2: []}) == [2]
    assert await driver.frontier.ending() is None
    await home.command("ZADD", "later", "XX", 0, retried.key)
    assert await driver.crawl({0: []}) == [0]
    assert await driver.frontier.ending() is Ending.MAX_PAGES


async def test_max_host_pages(new_job):
    driver, graph = await new_job(hosts=3, max_host_pages=4), dict.fromkeys(range(30), ())
    await driver.seed(*graph)
    assert Counter(node % 3 for node in await driver.crawl(graph, 5)) == {0: 4, 1: 4, 2: 4}
    assert await driver.frontier.ending() is Ending.MAX_HOST_PAGES
    await change_limits(driver, max_host_pages=5)
    assert len(await driver.crawl(graph, 5)) == 3


async def test_a_url_below_min_score_waits_until_it_has_earned_enough(new_job):
    driver = await new_job("opic", hosts=3, min_score=0.4)
    graph = {0: [1, 2], 1: [3, 4], 2: [3, 5], 3: [], 4: [], 5: []}
    await driver.seed(0)
    assert sorted(await driver.crawl(graph)) == [0, 1, 2, 3]
    assert await driver.frontier.ending() is Ending.MIN_SCORE
    await change_limits(driver, min_score=0.1)
    assert sorted(await driver.crawl(graph)) == [4, 5]


async def test_a_full_frontier_sheds_its_lowest_scores_and_keeps_its_books(connection):
    driver = await Driver.create(connection, 1, "opic", hosts=5, max_waiting=10)
    await driver.seed(0, 1)
    wide, narrow = await driver.claim(2)
    await driver.frontier.commit([driver.done(wide, range(100, 130))])
    await driver.frontier.commit([driver.done(narrow, [2, 3, 129])])
    assert await driver.frontier.tally("drops") == {"frontier full": 23}
    assert await total_cash(driver.frontier) == pytest.approx(2)
    waiting = [node_of(lease) for lease in await driver.claim(99)]
    assert len(waiting) == 10 and {2, 3, 129} < set(waiting)


async def test_a_page_with_very_many_links_is_taken_in_slices_and_in_order(new_job):
    driver = await new_job("opic", max_depth=1)
    await driver.seed(0)
    (lease,) = await driver.claim()
    await driver.frontier.commit([driver.done(lease, range(1, 20_001))])
    assert driver.frontier.counts.waiting == 5000 and not await driver.frontier.ending()
    assert [node_of(each) for each in await driver.claim(3)] == [1, 2, 3]
    assert driver.frontier.counts.waiting == 19_997
    assert await total_cash(driver.frontier) == pytest.approx(1)


async def test_time_that_is_up_stays_up_however_long_the_job_then_rests(new_job):
    driver = await new_job(max_time=0.4)
    await driver.seed(0, 1)
    await driver.claim()
    while not driver.frontier.out_of_time:
        await asyncio.sleep(0.05)
        await driver.claim(0)
    assert await driver.claim() == [] and await driver.frontier.ending() is Ending.MAX_TIME
    for partition in driver.frontier.partitions:
        await partition.command("HINCRBYFLOAT", "state", "wound_at", -3600)
    assert await driver.claim() == []
