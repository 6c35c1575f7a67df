"""From a command's settings to a job's frontier."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace

from scrapy.settings import BaseSettings

from crawler.config.settings import crawl_dir, redis_for
from crawler.errors import CrawlError
from crawler.frontier.frontier import Frontier
from crawler.frontier.jobs import Jobs
from crawler.redis_io.connection import Connection

OUTAGE_SECONDS = 5


class NoSuchJob(CrawlError):
    pass


@contextlib.asynccontextmanager
async def redis_of(
    settings: BaseSettings, outage_seconds: float, answer_seconds: float = 10
) -> AsyncIterator[Connection]:
    """It starts the private Redis if that is the one, but does not try the connection."""
    address, private = redis_for(settings)
    timeouts = dict.fromkeys(["socket_timeout", "socket_connect_timeout"], answer_seconds)
    address = replace(address, params={**timeouts, **address.params})
    connection = Connection(address, outage_seconds, quiet=True)
    try:
        if private:
            await private.join()
        yield connection
    finally:
        await connection.close()
        if private:
            private.leave()


@contextlib.asynccontextmanager
async def connect(settings: BaseSettings) -> AsyncIterator[Connection]:
    if (private := redis_for(settings)[1]) and not private.has_data:
        raise NoSuchJob(
            f"There is no job on the private Redis of {crawl_dir(settings)}. "
            "If the crawl had a REDIS_URL or another CRAWL_DIR, give the same here with -s."
        )
    async with redis_of(settings, OUTAGE_SECONDS) as connection:
        await connection.open()
        yield connection


async def open_job(connection: Connection, name: str | None) -> Frontier:
    """The named job, or else the only one."""
    jobs = Jobs(connection)
    names = await jobs.names()
    if name is None and len(names) > 1:
        raise CrawlError(f"There are several jobs. Give one with --job: {', '.join(names)}.")
    name = names[0] if name is None and names else name
    if not name or not (job := await jobs.get(name)) or not job.ready:
        others = f" Give one of these with --job: {', '.join(names)}." if names else ""
        raise NoSuchJob(f"There is no job{f' {name}' if name else ''} in Redis.{others}")
    frontier = Frontier(connection, job)
    await frontier.refresh_status()
    return frontier
