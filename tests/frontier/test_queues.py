"""A commit moves each URL once for all of its links, and files only the hosts that need it."""

import random

import pytest

from crawler.frontier.inspection import read_records
from crawler.frontier.messages import UrlState
from tests.support.driver import Driver, node_url


async def sorted_set(partition, name):
    found = await partition.command("ZRANGE", name, 0, -1, "WITHSCORES")
    pairs = found if isinstance(found[0], list) else zip(found[::2], found[1::2], strict=True)
    return {member: float(score) for member, score in pairs}


@pytest.mark.parametrize(("hosts", "links"), [(40, 20), (1, 500)])
async def test_ranks_are_the_cash_and_hosts_are_filed_by_their_queues(connection, hosts, links):
    size, rng = 600, random.Random(1)
    driver = await Driver.create(connection, 1, "opic", hosts=hosts)
    [partition] = driver.frontier.partitions
    await driver.frontier.seed([node_url(node, hosts) for node in range(size)], 1)
    for _ in range(6):
        leases = await driver.claim(4)
        done = [driver.done(each, rng.sample(range(size), links)) for each in leases]
        await driver.frontier.commit(done)

    ready, tails = await sorted_set(partition, "ready"), await sorted_set(partition, "tails")
    scores = {}
    for host in (node_url(node, hosts).host for node in range(hosts)):
        queue = await sorted_set(partition, f"queue:{host}")
        head, *_, tail = queue
        assert ready[head[:5] + host.encode()] == queue[head]
        assert tails[host.encode()] == queue[tail]
        scores |= {member[5:]: -rank for member, rank in queue.items()}
    records = [record async for record in read_records(driver.frontier)]
    assert scores == {each.key: each.score for each in records if each.state is UrlState.QUEUED}
    assert sum(record.score for record in records) == pytest.approx(size)
