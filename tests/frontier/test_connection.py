import asyncio

import pytest

from crawler.errors import CrawlError
from crawler.frontier.keys import record_key
from crawler.redis_io.address import RedisAddress
from crawler.redis_io.connection import Connection, RedisAway
from tests.support.driver import Driver
from tests.support.sockets import unused_port


@pytest.mark.parametrize(
    "url",
    [
        "redis://:hunter2@{nobody}/0",
        "unix:///absent.sock?password=hunter2",
        "redis://:hunter2/x@h",
        "hunter2",
        "redis+cluster://:hunter2@{nobody},{nobody}",
        "redis+cluster://:hunter2/x@{nobody}",
        "redis+sentinel://{nobody}/main?sentinel_password=a@hunter2",
        "redis+sentinel://:hunter2@{nobody}",
    ],
)
async def test_errors_never_show_the_password(url):
    url = url.format(nobody=f"127.0.0.1:{unused_port()}")
    with pytest.raises(CrawlError) as caught:
        await Connection(RedisAddress(url), 0).open()
    assert "hunter2" not in str(caught.value)


async def test_an_outage_is_waited_out_without_blocking_the_loop(bench):
    connection = Connection(RedisAddress(bench.redis.url), outage_seconds=60)
    bench.redis.kill()
    waiting = asyncio.create_task(connection.command("SET", "key", 1))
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
    await connection.command("SET", record_key("job"), '{"format": 3}')
    with pytest.raises(CrawlError, match="in format 3"):
        await driver.jobs.get("job")


async def test_a_command_leaves_before_the_loops_next_turn(bench):
    connection = Connection(RedisAddress(bench.redis.url), outage_seconds=0)
    await connection.open()
    sending = asyncio.create_task(connection.command("RPUSH", "list", 1))
    await asyncio.sleep(0)
    assert bench.redis.client.blpop("list", timeout=4)  # This blocks the loop.
    await sending
    await connection.close()


@pytest.mark.parametrize(
    ("query", "params"), [("", {"socket_timeout": 0.05}), ("?socket_timeout=0.05", {})]
)
async def test_a_server_that_does_not_answer_is_away(bench, query, params):
    connection = Connection(RedisAddress(bench.redis.url + query, params), outage_seconds=0)
    with pytest.raises(RedisAway):
        await connection.command("BLPOP", "empty", 5)
    await connection.close()
