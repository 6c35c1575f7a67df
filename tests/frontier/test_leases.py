import asyncio
import itertools
import random

import pytest

from crawler.frontier import outbox
from crawler.frontier.inspection import read_records
from crawler.frontier.messages import Ending, Outcome, Result, Task, UrlState
from crawler.frontier.scripts import ClaimScript
from crawler.redis_io.connection import JobGone
from tests.support.cash import total_cash
from tests.support.driver import Driver, distances, node_of, node_url, random_graph
from tests.support.layouts import with_seeds


async def expire_leases(driver):
    for each in driver.frontier.partitions:
        await each.command("ZUNIONSTORE", "expiries", 1, each.key("expiries"), "WEIGHTS", 0)


@with_seeds(5)
async def test_cash_is_conserved_and_no_url_is_lost_whatever_workers_do(new_job, seed):
    rng, graph = random.Random(seed), random_graph(seed, 120)
    driver = await new_job("opic", hosts=9)
    seeds = await driver.seed(0, 0, 1, 2) + await driver.seed(2)
    assert seeds == 3
    brief = await driver.another_worker(lease_seconds=0)
    held, sent, expired, accepted = [], [], set(), 0
    while not await driver.frontier.ending():
        held += await driver.claim(rng.randrange(4))
        if rng.random() < 0.1 and len(expired) < 2:
            lost = await driver.claim(1, brief)
            expired |= set(lost)
            held += lost
        rng.shuffle(held)
        for lease in [held.pop() for _ in range(min(len(held), rng.randrange(4)))]:
            outcome = driver.done(lease, graph[node_of(lease)])
            if rng.random() < 0.15:
                outcome = Outcome(lease.key, lease.token, Result.RELEASED)
            sent.append(outcome)
            accepted += await driver.frontier.commit([outcome]) * (outcome.result is Result.DONE)
        if sent:
            assert await driver.frontier.commit([rng.choice(sent)]) == 0

    reachable = distances(graph | {0: [*graph[0], 1, 2]})
    records = [record async for record in read_records(driver.frontier)]
    assert {r.key for r in records if r.state is UrlState.DONE} == {
        node_url(n, 9).key for n in reachable
    }
    assert accepted == len(reachable) == driver.frontier.counts.done
    assert await total_cash(driver.frontier) == pytest.approx(seeds, abs=1e-12)
    assert sum(record.history for record in records) > seeds


async def test_a_late_commit_changes_nothing(new_job):
    driver = await new_job("opic")
    await driver.seed(0)
    (stale,) = await driver.claim(1, await driver.another_worker(lease_seconds=0.05))
    await asyncio.sleep(0.1)
    (fresh,) = await driver.claim()
    assert await driver.frontier.commit([driver.done(stale, [1, 2])]) == 0
    assert await driver.frontier.commit([driver.done(fresh, [3])]) == 1
    assert [(node_of(lease), lease.score) for lease in await driver.claim(9)] == [(3, 1)]


async def test_renewing_keeps_a_lease(new_job):
    driver = await new_job()
    await driver.seed(0, 1)
    kept, dropped = await driver.claim(2, await driver.another_worker())
    await expire_leases(driver)
    await driver.frontier.renew([kept])
    assert [lease.key for lease in await driver.claim(2)] == [dropped.key]


async def test_a_repeated_claim_gets_the_same_leases(new_job):
    driver = await new_job()
    await driver.seed(*range(10))
    await driver.claim()
    partition = driver.frontier.partition_of(node_url(0).key)
    script = ClaimScript(worker="w", token="w:1", count=3, lanes=[""], lease_seconds=30, random=1)
    first = await partition.run(script)
    assert await partition.run(script) == first
    assert (len(first), partition.status.leased) == (3, 4)


async def test_a_url_that_kills_workers_is_refused_and_its_neighbours_are_not(new_job):
    driver, poison, deaths = await new_job(), 2, 0
    await driver.seed(*range(6))
    while True:
        worker = await driver.another_worker()
        leases = await driver.claim(6, worker)
        if any(node_of(lease) == poison and lease.task is Task.FETCH for lease in leases):
            deaths += 1
        elif any(lease.task is Task.REFUSE for lease in leases):
            break
        else:
            await worker.commit([driver.done(lease) for lease in leases])
        await expire_leases(driver)
        await asyncio.sleep(0.02)  # A suspect is put off for a moment.
    assert [node_of(lease) for lease in leases if lease.task is Task.REFUSE] == [poison]
    assert deaths == 3


async def test_outbox_messages_that_are_delivered_twice_pay_once(connection):
    driver = await Driver.create(connection, 4, "opic", hosts=20)
    await driver.seed(0)
    (lease,) = await driver.claim()
    await driver.frontier.commit([driver.done(lease, range(1, 20))])
    sender = driver.frontier.partition_of(lease.key)
    envelopes = await sender.command("LRANGE", "outbox", 0, -1)
    assert len(envelopes) == 3 and not await driver.frontier.ending()
    # A worker delivers some and dies before it clears the outbox.
    for envelope in envelopes[:2]:
        message = outbox.OutboxMessage(sender.number, envelope)
        await driver.frontier.partitions[message.receiver].run(outbox.DeliverScript([message]))
    await outbox.deliver([sender], driver.frontier.partitions)
    assert sender.status.outbox == 0
    assert [lease.score for lease in await driver.claim(30)] == [1 / 19] * 19


async def test_a_job_is_not_finished_while_seeds_load(new_job):
    driver = await new_job()
    roster = driver.frontier.roster
    assert await roster.begin_loading("file", 30)
    assert await driver.frontier.ending() is None
    await roster.end_loading("file")
    assert await driver.frontier.ending() is Ending.COMPLETE
    assert not await roster.begin_loading("file", 30)


async def test_many_records_stay_findable_and_packed(new_job):
    driver = await new_job(hosts=3)
    assert await driver.seed(*range(20_000)) == 20_000
    assert await driver.seed(*range(20_100)) == 100
    buckets = [key async for keys in driver.connection.scan("*:records:*") for key in keys]
    assert max([await driver.connection.command("HLEN", key) for key in buckets]) <= 128
    numbers = sorted(
        [(r.key[0] % driver.job.partitions, r.number) async for r in read_records(driver.frontier)]
    )
    for _, own in itertools.groupby(numbers, key=lambda pair: pair[0]):
        own = [number for _, number in own]
        assert own == list(range(len(own)))
    assert len(numbers) == 20_100


async def test_jobs_do_not_touch_each_other_and_a_new_life_starts_empty(new_job):
    old, other = await new_job(name="a"), await new_job(name="a.b")
    assert [await old.seed(0, 1), await other.seed(0, 1)] == [2, 2]
    new = await new_job(name="a")
    await new.jobs.sweep(new.job)
    with pytest.raises(JobGone):
        await old.claim()
    assert not any([keys async for keys in old.connection.scan(f"*{old.job.id}*")])
    assert [len(await new.claim(5)), len(await other.claim(5))] == [0, 2]
