import asyncio

import pytest
import redis

from crawler.errors import CrawlError
from crawler.frontier.connection import Connection, RedisAddress
from crawler.frontier.keys import record_key
from crawler.frontier.scripts import load_script
from tests.support.driver import Driver
from tests.support.servers import unused_port, wait_until


@pytest.mark.parametrize(
    "url",
    [
        "redis://:hunter2@127.0.0.1:1/0",
        "unix:///absent.sock?password=hunter2",
        "redis://:hunter2/x@h",
        "hunter2",
    ],
)
async def test_errors_never_show_the_password(url):
    with pytest.raises(CrawlError) as caught:
        await Connection(RedisAddress(url), 0).open()
    assert "hunter2" not in str(caught.value)


async def test_an_outage_is_waited_out_without_blocking_the_loop(bench):
    connection = Connection(RedisAddress(bench.redis.url), outage_seconds=60)
    bench.redis.kill()
    waiting = asyncio.create_task(connection.call(connection.redis.ping))
    await asyncio.sleep(0.5)
    assert not waiting.done()
    bench.redis.start()
    assert await waiting is True
    await connection.close()


async def test_a_full_redis_refuses_a_whole_script(bench):
    connection = Connection(RedisAddress(bench.redis.url), 0)
    driver = await Driver.create(connection, 1)
    await driver.seed(0)
    (lease,) = await driver.claim()
    bench.redis.client.config_set("maxmemory", 1)
    with pytest.raises(CrawlError, match="out of memory"):
        await driver.frontier.commit([driver.done(lease, [1, 2])])
    bench.redis.client.config_set("maxmemory", 0)
    assert await driver.frontier.commit([driver.done(lease, [1, 2])]) == 1
    await connection.close()


async def test_a_job_of_another_format_is_refused(connection):
    driver = await Driver.create(connection, 1)
    await connection.redis.set(record_key("job"), '{"format": 2}')
    with pytest.raises(CrawlError, match="format 2"):
        await driver.jobs.get("job")


async def test_no_script_starts_while_its_cluster_slot_moves(bench):
    ports = [str(unused_port()) for _ in range(2)]
    own, other = (
        bench.another_redis("--cluster-enabled", "yes", "--cluster-port", p) for p in ports
    )
    send = own.client.execute_command
    send("CLUSTER ADDSLOTSRANGE", 0, 16383)
    send("CLUSTER MEET", "127.0.0.1", other.port, ports[1])
    other_id = other.client.execute_command("CLUSTER MYID")
    wait_until(lambda: other_id in send("CLUSTER", "NODES"))
    wait_until(lambda: b"cluster_state:ok" in send("CLUSTER", "INFO"))
    connection = Connection(RedisAddress(own.url), 0)
    driver = await Driver.create(connection, 4, hosts=9)
    await driver.seed(0)
    assert len(await driver.crawl({0: range(1, 9)} | dict.fromkeys(range(1, 9), ()))) == 9

    keys = driver.frontier.keys.declared(0)
    send("CLUSTER", "SETSLOT", send("CLUSTER", "KEYSLOT", keys[0]), "MIGRATING", other_id)
    with pytest.raises((redis.exceptions.TryAgainError, redis.exceptions.AskError)):
        own.client.eval(load_script("status").source, 2, *keys, b"\x80")
    await connection.close()
