"""Whether slow answers are taken for our own doing."""

import msgpack
import pytest

from crawler.frontier.messages import FetchStatus
from tests.support.driver import Driver
from tests.support.latencies import Server, sections, steady


async def crawl(connection, server, answers, concurrency=16):
    driver = await Driver.create(connection, 1, concurrency=concurrency)
    await driver.seed(*range(500))
    await server.serve(driver, answers)
    return driver


@pytest.mark.parametrize(
    "work",
    [
        sections(0.05, 0.7, 0.2, 2, length=33, noise=0.35),
        steady(0.6, noise=0.8),
        sections(0.05, *[2] * 9, length=40),
    ],
    ids=["sections", "noise", "slow for everybody"],
)
async def test_a_host_that_is_slow_by_itself_keeps_its_pace(connection, caplog, work):
    await crawl(connection, server := Server(work), 260)
    assert server.loads[-1] == 16 and sum(server.loads) > 0.75 * 16 * 260
    assert not caplog.messages


@pytest.mark.parametrize("shares", [False, True], ids=["a queue", "a shared processor"])
async def test_a_host_that_we_overload_gets_what_it_can_take(connection, caplog, shares):
    await crawl(connection, server := Server(steady(0.3, noise=0.2), 4, shares), 260)
    assert set(server.loads[-20:]) in ({4}, {5})
    [message] = caplog.messages
    assert message.startswith("Slowing down for 127.0.0.1: its answers take 1.")


async def test_a_limit_goes_once_the_host_copes_again(connection, caplog):
    driver = await crawl(connection, server := Server(steady(0.3), 1), 120, concurrency=4)
    assert server.loads[-1] == 1
    server.workers = 4
    await server.serve(driver, 160)
    assert server.loads[-1] == 4 and "copes with our load again" in caplog.messages[-1]


async def test_at_one_request_at_a_time_a_pause_is_tried_and_dropped(connection):
    driver, rests = await Driver.create(connection, 1, concurrency=1), []
    await driver.seed(*range(20))
    for latency in (0.1, *[5] * 11):
        (lease,) = await driver.claim()
        await driver.frontier.commit([driver.done(lease, fetch_status=FetchStatus(200, latency))])
        rests.append(round(driver.frontier.claimer.wake_in))
    assert rests == [0] * 11 + [5]
    for _ in range(2):
        await end_rest(driver)
        (lease,) = await driver.claim()
        await driver.frontier.commit([driver.done(lease, fetch_status=FetchStatus(200, 5))])
    assert len(await driver.claim()) == 1


async def end_rest(driver):
    [partition] = driver.frontier.partitions
    packed = await partition.command("HGET", "hosts", "127.0.0.1")
    host = msgpack.unpackb(packed, unicode_errors="surrogateescape")
    await partition.command("HSET", "hosts", "127.0.0.1", msgpack.packb(host | {"rest_until": 0}))
    await partition.command("ZADD", "resting", 0, "127.0.0.1")
