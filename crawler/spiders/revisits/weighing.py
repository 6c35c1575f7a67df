"""Keeps the weights of a job's pages up to date, for a revisit policy that needs them."""

import asyncio
import json
import time

from crawler.errors import CrawlError
from crawler.processes import piped
from crawler.recrawl import load_policy
from crawler.state.schedule import Schedule
from crawler.worker.context import JobContext

LEAST_PAUSE_SECONDS = 5
# So that weighing takes a tenth of a core at most.
PAUSE_PER_SECOND_SPENT = 10


async def keep_weighing(context: JobContext) -> None:
    schedule = Schedule(context.frontier)
    while True:
        pause = LEAST_PAUSE_SECONDS * 1.0
        if needs_weights(context) and not context.frontier.job.recrawl.once:
            started = time.monotonic()
            await weigh(context)
            spent = (time.monotonic() - started) * PAUSE_PER_SECOND_SPENT
            pause = max(pause, spent, min(schedule.budget().mean_interval / 2, 86400))
        await asyncio.sleep(pause)


def needs_weights(context: JobContext) -> bool:
    policy = context.frontier.job.recrawl.policy
    return bool(
        policy and load_policy(policy).needs_weights and context.frontier.total("scheduled")
    )


async def weigh(context: JobContext) -> None:
    """In a process of its own, since indexing and searching would hold the crawl up."""
    job, schedule = context.frontier.job, Schedule(context.frontier)
    async with piped("crawler.results.weights", str(context.config.crawl_dir / job.name)) as child:
        assert child.stdin and child.stdout and child.stderr
        child.stdin.write(json.dumps(job.recrawl.queries).encode())
        child.stdin.close()
        async for line in child.stdout:
            await schedule.weigh([(bytes.fromhex(key), weight) for key, weight in json.loads(line)])
        problem = (await child.stderr.read()).decode(errors="replace").strip().rpartition("\n")[2]
        if await child.wait():
            raise CrawlError(f"Cannot weigh the pages: {problem}")
