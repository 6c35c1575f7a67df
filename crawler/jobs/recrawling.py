"""How a worker's arguments change what a job revisits.

A sync is a single pass in which every page is due. From its beginning until a worker of another
kind comes, the job has the `Recrawl` of such a pass, and its own waits in the `SyncRecord`.
"""

from datetime import UTC, datetime

from msgspec.structs import replace

from crawler.config.plan import Plan
from crawler.errors import CrawlError
from crawler.frontier.frontier import Frontier
from crawler.frontier.job import Job, SyncRecord
from crawler.frontier.jobs import Jobs
from crawler.frontier.messages import Ending
from crawler.recrawl import POLICIES
from crawler.store.warc import timestamp
from crawler.strategies import Merge


def with_recrawl(job: Job, plan: Plan, is_running: bool, stores_pages: bool) -> Job:
    """What is left out stays as it was; but a run that names a policy is one pass only if asked."""
    job = _without_sync(job, is_running)
    given = dict(plan.recrawl)
    if "queries" in given:
        given["queries"] = given["queries"] or ()
    if "policy" in given and not is_running:
        given.setdefault("once", False)
    recrawl = replace(job.recrawl, **given)
    if not recrawl.policy:
        if "policy" not in given and given:
            raise CrawlError(f"Give a policy too, with -a recrawl=: {', '.join(POLICIES)}.")
        return replace(job, recrawl=recrawl)
    if given.get("queries") and recrawl.policy != "impact":
        raise CrawlError(f"recrawl_queries is for the policy impact, not {recrawl.policy}.")
    _require_store(stores_pages)
    if not is_running or not job.recrawl.policy or recrawl.once > job.recrawl.once:
        recrawl = replace(recrawl, run=recrawl.run + 1)
    # A page that has not changed passes its cash along the links that are kept for it.
    return replace(job, recrawl=recrawl, keep_graph=job.keep_graph or job.merge is Merge.CASH)


def with_sync(job: Job, is_running: bool, is_latecomer: bool, stores_pages: bool) -> Job:
    """Begins a pass, or joins one. A latecomer was launched before the last one had ended."""
    _require_store(stores_pages)
    last, run = job.sync, job.recrawl.run + 1
    if is_running and not last:
        raise CrawlError(
            f"Job {job.name} has workers that are not syncing it, and would take changes for their "
            "own feeds. Let them finish, or stop them."
        )
    if last and job.is_rebuilding and last.state != "done":
        last = replace(last, knows_its_feeds=False)
    if last and last.state == "open":
        recrawl = job.recrawl if is_running else replace(job.recrawl, run=run)
        return replace(job, recrawl=recrawl, sync=last)
    if last and is_latecomer:
        return job
    usual = last.usual if last else job.recrawl
    sync = SyncRecord(run, usual, run, timestamp(datetime.now(UTC)))
    if last and last.state == "failed":
        sync = replace(last, number=run, state="open")
    recrawl = replace(usual, policy=usual.policy or "uniform", least=0.0, once=True, run=run)
    return replace(job, recrawl=recrawl, sync=sync)


async def end_sync(frontier: Frontier, ending: Ending, has_failed: bool) -> None:
    """Once this worker has left a job that has ended. A pass with pages to go stays open."""
    if not (sync := frontier.job.sync):
        return
    has_turns = any(each.status.revisit_in is not None for each in frontier.partitions)
    if has_turns or (ending is Ending.MAX_TIME and frontier.total("budget_pending")):
        return
    if frontier.total("unscheduled") > 0 and (await frontier.roster.presence()).workers:
        return  # One of them may have the files of those pages.

    def ended(job: Job) -> Job:
        if not job.sync or (job.sync.number, job.sync.state) != (sync.number, "open"):
            return job
        return replace(job, sync=replace(job.sync, state="failed" if has_failed else "done"))

    frontier.job = await Jobs(frontier.connection).change(frontier.job, ended)


def _without_sync(job: Job, is_running: bool) -> Job:
    if not job.sync:
        return job
    if job.sync.state == "open":
        raise CrawlError(
            f"Job {job.name} is in the middle of a sync, whose changes would be lost to another "
            f"kind of worker. Finish it first, with its own feeds: crawlrank sync --job {job.name}"
        )
    if is_running:
        raise CrawlError(f"The workers of a sync have yet to leave job {job.name}. Try again.")
    return replace(job, recrawl=replace(job.sync.usual, run=job.recrawl.run), sync=None)


def _require_store(stores_pages: bool) -> None:
    if not stores_pages:
        raise CrawlError("A job that revisits needs its stored pages: leave CRAWL_STORE on.")
