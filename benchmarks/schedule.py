"""What the schedule of revisits costs Redis: bytes a page, and time a revisit at two sizes.

.venv/bin/python -m benchmarks.schedule [PAGES ...]
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

from msgspec.structs import replace

from crawler.frontier.job import Recrawl
from crawler.frontier.messages import Outcome, Result, Seen, Task
from crawler.recrawl import load_policy
from crawler.recrawl.base import Budget, Observation
from crawler.recrawl.page_state import PageState
from crawler.redis_io.address import RedisAddress
from crawler.redis_io.connection import Connection
from crawler.web.urls import parse_url
from tests.support.driver import Driver
from tests.support.servers import RedisServer

HOSTS, REVISITS = 1000, 20_000


def url_of(page):
    return parse_url(f"https://www.site{page % HOSTS}.example/articles/2030/story-{page}.html")


def usual_memory():
    """With an ETag as nginx sends it, a Last-Modified, and the history of one revisit."""
    seen = Observation(url_of(0), 86400, True)
    history = load_policy("history").verdict_on(seen, Budget(86400, 86400)).history
    etag = b'"65a1b2c3-1f4a2"'
    return PageState(os.urandom(8), True, etag, 2**31, 2**41, os.urandom(20), b"", history).pack()


async def work(frontier, seen):
    leases = await frontier.claim(256)
    await frontier.commit(
        [
            Outcome(
                lease.key, lease.token, Result.DONE, seen=seen, is_unchanged=bool(lease.page_state)
            )
            if lease.task is Task.FETCH
            else Outcome(lease.key, lease.token, Result.RELEASED, groups=[lease.host])
            for lease in leases
        ]
    )


async def measure(server, pages):
    server.client.flushall()
    empty = server.client.info("memory")["used_memory"]
    connection = Connection(RedisAddress(server.url), outage_seconds=0)
    driver, seen = await Driver.create(connection, 1), Seen(usual_memory(), 1.25, 1e-5)
    frontier = driver.frontier

    async def set_rate(rate):
        recrawl = Recrawl("history", rate, 0)
        frontier.job = await driver.jobs.change(driver.job, lambda j: replace(j, recrawl=recrawl))

    await set_rate(1e-9)
    for start in range(0, pages, 10_000):
        await frontier.seed([*map(url_of, range(start, min(start + 10_000, pages)))], 0)
        while frontier.counts.waiting:
            await work(frontier, seen)
    size = (server.client.info("memory")["used_memory"] - empty) / pages
    await set_rate(1e6)
    server.client.config_resetstat()
    while frontier.total("revisits") < REVISITS:
        await work(frontier, seen)
    spent = server.client.info("commandstats")["cmdstat_evalsha"]["usec"]
    print(f"{pages:,} pages: {size:.0f} bytes a page, {spent / REVISITS:.0f} µs a revisit")
    await connection.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        server = RedisServer(Path(scratch))
        try:
            for pages in map(int, sys.argv[1:] or [10_000, 1_000_000]):
                asyncio.run(measure(server, pages))
        finally:
            server.kill()
