"""What a job's frontier holds, read while it has no worker."""

import asyncio
from types import SimpleNamespace

from crawler.frontier.frontier import Frontier
from crawler.frontier.inspection import read_records
from crawler.frontier.jobs import Jobs
from crawler.redis_io.address import RedisAddress
from crawler.redis_io.connection import Connection
from tests.support.cash import total_cash


def books_of(redis, job="j"):
    async def read():
        connection = Connection(RedisAddress(redis.url), outage_seconds=0)
        frontier = Frontier(connection, await Jobs(connection).get(job))
        await frontier.refresh_status()
        books = SimpleNamespace(
            job=frontier.job,
            counts=frontier.counts,
            budget=(frontier.total("budget_used"), frontier.total("budget_pending")),
            records={record.key: record async for record in read_records(frontier)},
            cash=await total_cash(frontier),
            tallies={name: await frontier.tally(name) for name in ("failures", "drops", "junk")},
            scope=set(await frontier.new_scope_prefixes()),
        )
        await connection.close()
        return books

    return asyncio.run(read())
