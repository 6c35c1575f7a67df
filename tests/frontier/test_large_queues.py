"""OPIC with so many URLs waiting that they move by steps, while several pages are under way."""

import random

import pytest

from crawler.frontier.inspection import read_records
from crawler.frontier.messages import UrlState
from tests.support.driver import Driver, node_url

HOSTS, WAITING, LINKED_TO = 40, 10_400, 1500


async def crawled(connection, at_a_time, **rules):
    """Each queued URL's cash, and the score by which it waits."""
    driver = await Driver.create(connection, 1, "opic", hosts=HOSTS, **rules)
    rng, [partition] = random.Random(1), driver.frontier.partitions
    seeded = 0
    for first in range(0, WAITING, 400):
        score = 0.5 + rng.random() if first < LINKED_TO else 0.1
        await driver.frontier.seed([node_url(n, HOSTS) for n in range(first, first + 400)], score)
        seeded += 400 * score
    for _ in range(64 // at_a_time):
        leases = await driver.claim(at_a_time)
        done = [driver.done(each, rng.sample(range(LINKED_TO), 20)) for each in leases]
        await driver.frontier.commit(done)

    records = [record async for record in read_records(driver.frontier)]
    assert sum(record.score for record in records) == pytest.approx(seeded)
    ready = await sorted_set(partition, "ready")
    tails, scores = await sorted_set(partition, "tails"), {}
    for host in (node_url(n, HOSTS).host for n in range(HOSTS)):
        queue = await sorted_set(partition, f"queue:{host}")
        head, *_, tail = queue
        assert ready[head[:5] + host.encode()] == queue[head]
        assert tails[host.encode()] == queue[tail]
        scores |= {member[5:]: -rank for member, rank in queue.items()}
    return [(r.score, scores[r.key]) for r in records if r.state is UrlState.QUEUED]


async def sorted_set(partition, name):
    found = await partition.command("ZRANGE", name, 0, -1, "WITHSCORES")
    pairs = found if isinstance(found[0], list) else zip(found[::2], found[1::2], strict=True)
    return {member: float(score) for member, score in pairs}


async def test_a_url_is_never_more_than_a_step_behind_its_cash(connection):
    queued = await crawled(connection, at_a_time=16)
    assert any(score < cash for cash, score in queued)
    assert all(score <= cash < 1.5 * score for cash, score in queued)


@pytest.mark.parametrize(("at_a_time", "rules"), [(1, {}), (16, {"min_score": 0.01})])
async def test_one_page_at_a_time_or_a_min_score_keeps_ranks_exact(connection, at_a_time, rules):
    assert all(score == cash for cash, score in await crawled(connection, at_a_time, **rules))
