"""The frontier's order against direct computations, on random graphs over several hosts."""

from fractions import Fraction

import numpy as np
import pytest

from crawler.frontier.inspection import read_records
from crawler.frontier.messages import UrlState
from crawler.state.refresh import Refresher
from tests.support.driver import distances, node_of, node_url, random_graph
from tests.support.layouts import with_seeds


def hosts_for(driver):
    # Partitions number their URLs apart, so ties between them fall either way.
    return 5 if driver.job.partitions == 1 else 1


@with_seeds(4)
async def test_bfs_is_exact(new_job, seed):
    graph, driver = random_graph(seed), await new_job("bfs")
    driver.hosts = hosts_for(driver)
    await driver.seed(0)
    assert await driver.crawl(graph) == list(distances(graph))


@with_seeds(4)
async def test_dfs_is_exact_even_across_partitions(new_job, seed):
    graph, driver, expected = random_graph(seed), await new_job("dfs", hosts=7), []

    def descend(node):
        expected.append(node)
        for target in graph[node]:
            if target not in expected:
                descend(target)

    descend(0)
    await driver.seed(0)
    assert await driver.crawl(graph) == expected


@with_seeds(4)
async def test_opic_always_takes_the_most_cash(new_job, seed):
    graph, driver = random_graph(seed), await new_job("opic", hosts=7)
    await driver.seed(0)
    order = await driver.crawl(graph)
    assert sorted(order) == sorted(distances(graph))
    cash = {0: Fraction(1)}
    for position, node in enumerate(order):
        assert cash[node] == pytest.approx(max(cash.get(n, 0) for n in order[position:]))
        for target in graph[node]:
            cash[target] = cash.get(target, 0) + cash[node] / len(graph[node])


@pytest.mark.parametrize("new_job", ["one partition"], indirect=True)  # It has one host.
async def test_opic_keeps_its_order_after_a_chain_that_would_underflow(new_job):
    length, driver = 700, await new_job("opic")
    graph = {n: [n + 1, *range(max(n - 3, 0), n)] for n in range(length)}
    hub, wide, narrow, shared = length, length + 1, length + 2, length + 9
    graph |= {n: [] for n in range(length, length + 10)}
    graph |= {
        hub: [wide, narrow],
        wide: [hub + 3, hub + 4, hub + 5, shared],
        narrow: [hub + 6, shared],
    }
    await driver.seed(0)
    assert (await driver.crawl(graph))[length:][:5] == [hub, wide, narrow, shared, hub + 6]


async def test_a_refresh_gives_waiting_urls_their_pagerank(new_job):
    graph, driver = random_graph(1, 200), await new_job("pagerank", hosts=7)
    await driver.seed(0)
    fetched, refresher = [], Refresher(driver.frontier, driver.strategy)
    while len(fetched) < 20:
        assert not await refresher.refresh()
        (lease,) = await driver.claim()
        fetched.append(node_of(lease))
        await driver.frontier.commit([driver.done(lease, graph[fetched[-1]])])
    await driver.claim(0)
    rival = Refresher(await driver.another_worker(), driver.strategy)
    assert [await refresher.refresh(), await rival.refresh()] == [True, False]

    nodes = sorted({*fetched, *(target for node in fetched for target in graph[node])})
    moves = np.full((len(nodes),) * 2, 1 / len(nodes))
    for node in filter(graph.get, fetched):
        moves[nodes.index(node)] *= 0.15
        moves[nodes.index(node), list(map(nodes.index, graph[node]))] += 0.85 / len(graph[node])
    ranks = np.linalg.matrix_power(moves, 300)[0] * len(nodes)
    expected = {node_url(n, 7).key: ranks[nodes.index(n)] for n in nodes if n not in fetched}
    records = [record async for record in read_records(driver.frontier)]
    waiting = {record.key: record.score for record in records if record.state is UrlState.QUEUED}
    assert waiting == pytest.approx(expected, rel=1e-4)


async def test_any_spelling_of_a_waiting_url_raises_its_score(new_job):
    driver = await new_job("opic")
    await driver.seed(0, 1)
    first, second = await driver.claim(2)
    outcomes = [driver.done(first, [2, 3]), driver.done(second, [4, 3])]
    outcomes[1].links[1] = outcomes[1].links[1]._replace(href="http://127.0.0.1/%33")
    await driver.frontier.commit(outcomes)
    (best,) = await driver.claim()
    assert (best.href, best.score) == ("http://127.0.0.1/3", 1)
