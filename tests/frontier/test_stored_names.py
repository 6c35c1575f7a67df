"""Format 1 stores some fields under other names than the code has for them."""

import msgpack

from crawler.frontier.messages import Extra
from crawler.frontier.scripts import ClaimScript
from tests.support.driver import Driver, node_url

CHAIN = b"\xff" * 9


def unpacked(packed):
    unpacker = msgpack.Unpacker(raw=True)
    unpacker.feed(packed)
    return list(unpacker)


async def test_an_outbox_message_has_the_stored_names_and_is_read_by_them(connection):
    driver = await Driver.create(connection, 2, hosts=9)
    frontier = driver.frontier
    sender = frontier.partition_of(node_url(0, 9).key)
    own, foreign = (
        next(
            n
            for n in range(1, 30)
            if (frontier.partition_of(node_url(n, 9).key) is sender) == is_own
        )
        for is_own in (True, False)
    )
    await driver.seed(0)
    [lease] = await driver.claim()
    shared = Extra(redirect_chain=CHAIN)
    await frontier.commit(
        [driver.done(lease, [foreign, own], shared_extra=shared, off_topic_hops=2)]
    )
    [envelope] = await sender.command("LRANGE", "outbox", 0, -1)
    [message] = unpacked(envelope[7:])
    [(_, _, _, extra)] = message[b"urls"]
    assert extra == {b"priority": 0, b"again": False, b"trail": CHAIN, b"strays": 2}
    leases = await driver.claim(2)
    assert [(each.redirect_chain, each.off_topic_hops) for each in leases] == [(CHAIN, 2)] * 2


async def test_an_entry_and_a_receipt_have_the_stored_names_and_are_read_by_them(connection):
    driver, url = await Driver.create(connection, 1), node_url(0)
    [partition] = driver.frontier.partitions
    await driver.frontier.seed([url], 0, {url.key: Extra(redirect_chain=CHAIN)})
    assert unpacked(await partition.command("LINDEX", "entries:0", 0))[2] == {b"trail": CHAIN}

    script = ClaimScript(worker="w", token="w:1", count=1, lanes=[""], lease_seconds=30, random=1)
    [lease] = await partition.run(script)
    [receipt] = unpacked(await partition.command("GET", "receipt:w"))
    [stored] = receipt[b"leases"]
    assert (stored[b"trail"], stored[b"strays"], lease.redirect_chain) == (CHAIN, 0, CHAIN)
    assert not stored.keys() & {b"redirect_chain", b"off_topic_hops"}
    assert await partition.run(script) == [lease]
