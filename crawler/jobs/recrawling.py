"""How a worker's arguments change what a job revisits."""

from msgspec.structs import replace

from crawler.config.plan import Plan
from crawler.errors import CrawlError
from crawler.frontier.job import Job
from crawler.recrawl import POLICIES
from crawler.strategies import Merge


def with_recrawl(job: Job, plan: Plan, is_running: bool, stores_pages: bool) -> Job:
    """What is left out stays as it was; but a run that names a policy is one pass only if asked."""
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
    if not stores_pages:
        raise CrawlError("A job that revisits needs its stored pages: leave CRAWL_STORE on.")
    if not is_running or not job.recrawl.policy or recrawl.once > job.recrawl.once:
        recrawl = replace(recrawl, run=recrawl.run + 1)
    # A page that has not changed passes its cash along the links that are kept for it.
    return replace(job, recrawl=recrawl, keep_graph=job.keep_graph or job.merge is Merge.CASH)
