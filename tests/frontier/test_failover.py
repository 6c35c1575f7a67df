"""Slots that move, and primaries that die with writes that no replica has."""

import asyncio
import signal

import pytest

from crawler.errors import CrawlError
from crawler.frontier import outbox
from crawler.frontier.keys import Keys
from crawler.frontier.scripts import StatusScript
from crawler.redis_io.address import RedisAddress
from crawler.redis_io.connection import Connection, RedisAway
from crawler.redis_io.topology import slot_of
from tests.support.cash import total_cash
from tests.support.clusters import RedisCluster
from tests.support.driver import Driver, distances, node_url, random_graph


@pytest.mark.parametrize("job", ["a", "news", "example.org-opic-4f1c2a", "茶"])
@pytest.mark.parametrize("nodes", [3, 4, 8])
def test_partitions_spread_evenly_over_the_nodes(job, nodes):
    owners = [slot_of(Keys(job, "id").of(n, "state")) * nodes // 16384 for n in range(16)]
    counts = [owners.count(node) for node in range(nodes)]
    assert max(counts) - min(counts) <= 2 and min(counts) >= 1


async def test_a_crawl_goes_on_while_its_slots_move_to_a_new_node(bench):
    cluster = bench.own(RedisCluster(bench.folder, primaries=2))
    with pytest.raises(CrawlError, match=r"use redis\+cluster"):
        await Connection(RedisAddress(cluster.nodes[0].url), 0).open()
    connection = Connection(RedisAddress(cluster.url), 60)
    driver, graph = await Driver.create(connection, 4, "opic", hosts=9), random_graph(1, 400)
    await driver.seed(0)
    newcomer, refusals = cluster.add_node(), []

    def ask_halfway():
        async def ask():
            impatient = Connection(RedisAddress(cluster.url), 0)
            with pytest.raises(RedisAway) as refusal:
                await impatient.run(StatusScript(), keys)
            refusals.append(refusal)
            await impatient.close()

        asyncio.run(ask())

    crawl = asyncio.create_task(driver.crawl(graph))
    for partition in range(4):
        while driver.frontier.counts.done < 30 * (partition + 1) and not crawl.done():
            await asyncio.sleep(0.001)
        keys = driver.frontier.keys.declared(partition)
        await asyncio.to_thread(cluster.move_slot, slot_of(keys[0]), newcomer, ask_halfway)
    assert sorted(await crawl) == sorted(distances(graph))
    assert await total_cash(driver.frontier) == pytest.approx(1)
    assert len(refusals) > 4 and newcomer.client.dbsize() > 10
    await connection.close()


@pytest.mark.parametrize("victim", ["sender", "receiver"])
async def test_a_failover_that_loses_writes_loses_no_link_and_pays_none_twice(bench, victim):
    cluster = bench.own(RedisCluster(bench.folder, primaries=2, replicas=True))
    connection = Connection(RedisAddress(cluster.url), 60)
    driver = await Driver.create(connection, 2, "opic", hosts=9)
    frontier = driver.frontier
    sender = frontier.partition_of(node_url(0, 9).key)
    targets = [n for n in range(1, 30) if frontier.partition_of(node_url(n, 9).key) is not sender]
    await driver.seed(0)
    [lease] = await driver.claim()
    await sender.command("EXISTS", "state", durably=True)

    doomed = sender.number if victim == "sender" else 1 - sender.number
    primary = cluster.owner_of(slot_of(frontier.keys.of(doomed, "state")))
    replica = cluster.replica_of[primary]
    # The replica is sent all that follows, but takes none of it in.
    replica.client.execute_command("CLIENT", "PAUSE", 60_000, "WRITE")
    replica.process.send_signal(signal.SIGSTOP)
    await frontier.commit([driver.done(lease, targets)])
    delivery = asyncio.create_task(outbox.deliver([sender], frontier.partitions))
    await asyncio.sleep(0.5)
    assert not delivery.done() and await sender.command("LLEN", "outbox") == 1
    primary.kill()
    replica.process.send_signal(signal.SIGCONT)
    cluster.send(replica, "FAILOVER", "TAKEOVER")
    replica.client.execute_command("CLIENT", "UNPAUSE")
    await delivery

    assert await frontier.commit([driver.done(lease, targets)]) == (victim == "sender")
    assert sorted(await driver.crawl(dict.fromkeys(targets, ()))) == targets
    assert await total_cash(frontier) == pytest.approx(1)
    await connection.close()
