"""How jobs stand, as plain data."""

from typing import Any

import msgspec

from crawler.errors import CrawlError
from crawler.frontier import views
from crawler.frontier.frontier import Frontier
from crawler.frontier.jobs import Jobs
from crawler.redis_io.connection import Connection, RedisAway
from crawler.state.schedule import Schedule


async def brief_status(frontier: Frontier) -> dict[str, Any]:
    job, workers = frontier.job, (await frontier.roster.presence()).workers
    ending = await frontier.ending()
    counts, statuses = frontier.counts, [each.status for each in frontier.partitions]
    unfinished = "paused" if job.paused else "running" if workers else "stopped"
    return {
        "job": job.name,
        "state": "finished" if ending else unfinished,
        "ending": ending and str(ending),
        "paused": job.paused,
        "strategy": job.identity.strategy,
        "waiting": counts.waiting + counts.too_deep,
        "processing": counts.processing,
        "done": counts.done,
        "failed": counts.failed,
        "skipped": counts.skipped,
        "workers": workers,
        "rate": round(sum(status.rate for status in statuses), 2) if workers else 0.0,
        "seconds": round(max(status.elapsed for status in statuses), 1),
        "harvest": counts.on_topic / counts.judged if counts.judged else None,
    }


async def full_status(frontier: Frontier, hosts: int) -> dict[str, Any]:
    job = frontier.job
    standing = await Schedule(frontier).standing()
    return await brief_status(frontier) | {
        "freshness": standing and standing["freshness"],
        "recrawl": standing,
        "roster": await frontier.roster.members(),
        "limits": {k: v for k, v in msgspec.structs.asdict(job.limits).items() if v is not None},
        "blocked": [block._asdict() for block in job.blocks],
        "hosts": msgspec.to_builtins(await views.top_hosts(frontier, hosts)),
        **{
            name: dict((await frontier.tally(name)).most_common())
            for name in ("failures", "drops", "junk")
        },
    }


async def all_jobs(connection: Connection) -> list[dict[str, Any]]:
    jobs, found = Jobs(connection), []
    for name in await jobs.names():
        try:
            if (job := await jobs.get(name)) and job.ready:
                frontier = Frontier(connection, job)
                await frontier.refresh_status()
                found.append(await brief_status(frontier))
        except RedisAway:
            raise
        except CrawlError as error:  # One that cannot be read must not hide the others.
            found.append({"job": name, "state": "unreadable", "error": str(error)})
    return found
