"""The longest that a PageRank refresh of a large graph holds up its worker, or another client.

.venv/bin/python -m benchmarks.refresh_stall cnr-2000.graph-txt.gz
"""

import asyncio
import itertools
import multiprocessing
import sys
import tempfile
import time
from pathlib import Path

import redis

from crawler.redis_io.address import RedisAddress
from crawler.redis_io.connection import Connection
from crawler.replay.graph_files import read_graph
from crawler.state.refresh import Refresher
from tests.support.driver import Driver, node_of
from tests.support.servers import RedisServer

FETCHED_SHARE = 0.8


async def fill(url, path):
    """Know all of the graph, and have fetched most of it."""
    links = read_graph(path, None).links
    driver = await Driver.create(Connection(RedisAddress(url), 0), 1, "pagerank", concurrency=256)
    await driver.seed(*range(len(links)))
    while driver.frontier.counts.done < FETCHED_SHARE * len(links):
        leases = await driver.claim(256)
        await driver.frontier.commit([driver.done(each, links[node_of(each)]) for each in leases])
    await driver.connection.close()


def run_fill(url, path):
    asyncio.run(fill(url, path))


def ping(url, stop, longest):
    client = redis.Redis.from_url(url)
    client.ping()
    while not stop.wait(0.002):
        started = time.monotonic()
        client.ping()
        longest.value = max(longest.value, time.monotonic() - started)


async def measure(url):
    driver = await Driver.join(Connection(RedisAddress(url), 0))
    stop, longest = multiprocessing.Event(), multiprocessing.Value("d")
    pinger = multiprocessing.Process(target=ping, args=(url, stop, longest))
    pinger.start()
    ticks, refresh = [], asyncio.create_task(Refresher(driver.frontier, driver.strategy).refresh())
    while not refresh.done():
        ticks.append(time.monotonic())
        await asyncio.sleep(0.002)
    ticks.append(time.monotonic())
    stop.set()
    pinger.join()
    await driver.connection.close()
    assert refresh.result()
    counts, stall = driver.frontier.counts, max(b - a for a, b in itertools.pairwise(ticks))
    print(f"{counts.done:,} fetched and {counts.waiting:,} waiting: {ticks[-1] - ticks[0]:.1f} s")
    print(
        f"longest stall: worker {stall * 1000:.0f} ms, other client {longest.value * 1000:.0f} ms"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        server = RedisServer(Path(folder))
        try:
            # Apart, so that the measured process holds no more than a worker does.
            filler = multiprocessing.Process(target=run_fill, args=(server.url, Path(sys.argv[1])))
            filler.start()
            filler.join()
            asyncio.run(measure(server.url))
        finally:
            server.kill()
