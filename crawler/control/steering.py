"""Changes to a job. Its workers learn of each with the reply to their next claim."""

import asyncio
import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace
from scrapy import Request
from scrapy.utils.request import fingerprint

from crawler.errors import CrawlError
from crawler.frontier import views
from crawler.frontier.frontier import Frontier
from crawler.frontier.job import Job
from crawler.frontier.jobs import Jobs
from crawler.frontier.messages import UrlState
from crawler.jobs.scope import CrawlScope
from crawler.jobs.seeding import Seeder
from crawler.scheduling.resolver import Resolver
from crawler.strategies import strategy_class
from crawler.web.blocks import Block
from crawler.web.seeds import Seeds, parse_seed
from crawler.web.session_ids import readings_of
from crawler.web.urls import Url, make_key, parse_url

LOADING_SECONDS = 10


async def change_job(frontier: Frontier, change: Callable[[Job], Job]) -> None:
    frontier.job = await Jobs(frontier.connection).change(frontier.job, change)
    await frontier.refresh_status()


async def set_paused(frontier: Frontier, paused: bool) -> None:
    await change_job(frontier, lambda job: replace(job, paused=paused))


async def stop_workers(frontier: Frontier) -> None:
    await change_job(frontier, lambda job: replace(job, stops=job.stops + 1))


async def set_budget(frontier: Frontier, max_pages: int | None) -> None:
    await change_job(
        frontier, lambda job: replace(job, limits=replace(job.limits, max_pages=max_pages))
    )


async def set_delay(frontier: Frontier, host: Url, seconds: float | None) -> None:
    """With None, the host has the job's delay again."""
    if not await views.knows_host(frontier, host.host, host.key):
        raise CrawlError(f"{host.host} is no host of this job.")

    def change(job: Job) -> Job:
        delays = {**job.host_delays, host.host: seconds}
        return replace(job, host_delays={k: v for k, v in delays.items() if v is not None})

    before = frontier.job.host_delays.get(host.host)
    await change_job(frontier, change)
    await frontier.retime(host, before)


async def block(frontier: Frontier, blocks: Sequence[Block]) -> None:
    await change_job(
        frontier, lambda job: replace(job, blocks=tuple(dict.fromkeys([*job.blocks, *blocks])))
    )


async def unblock(frontier: Frontier, blocks: Sequence[Block]) -> int:
    """Returns how many URLs go back. Those under another block are set aside again in turn."""
    for each in blocks:
        if each not in frontier.job.blocks:
            listed = "; ".join(map(str, frontier.job.blocks)) or "nothing"
            raise CrawlError(f"The {each} is not blocked. Blocked: {listed}.")
    await change_job(
        frontier, lambda job: replace(job, blocks=tuple(b for b in job.blocks if b not in blocks))
    )
    return await frontier.revive_all("blocked")


async def retry(frontier: Frontier, urls: Sequence[str] = (), reason: str = "") -> int:
    """Put failed URLs back: those named, or else all whose reason holds `reason`."""
    if not urls:
        return await frontier.revive_all("failed", reason)
    keys = []
    for typed in urls:
        own = await views.look_up(frontier, keys_of(frontier, typed))
        if not (failed := [key for key, view in own.items() if view.state is UrlState.FAILED]):
            raise CrawlError(f"{typed} is not among the failed URLs.")
        keys += failed
    return await frontier.revive(keys, "failed")


async def add_seeds(frontier: Frontier, seeds: Seeds, resolver: Resolver) -> int:
    """Returns how many were new."""
    if seeds.credentials:
        raise CrawlError("A seed's password is never stored, so give such seeds to each worker.")
    score, roster = strategy_class(frontier.job.identity.strategy).seed_score, frontier.roster
    seeder, source = Seeder(frontier, CrawlScope(frontier), resolver, score), seeds.digest
    # While seeds are loading, no worker takes the job for finished.
    await roster.begin_loading(source, LOADING_SECONDS)
    loading = asyncio.create_task(seeder.load(seeds))
    try:
        while not (await asyncio.wait([loading], timeout=LOADING_SECONDS / 4))[0]:
            await roster.begin_loading(source, LOADING_SECONDS)
    finally:
        loading.cancel()
    added = loading.result()
    await roster.end_loading(source)
    await frontier.refresh_status()
    return added


def keys_of(frontier: Frontier, typed: str) -> list[bytes]:
    """The keys that a URL has under `generic`, and as another spider's plain GET."""
    canonicalizer = CrawlScope(frontier).canonicalizer
    url = canonicalizer.rekey(read_url(typed))
    keys = [each.key for each in readings_of(url, canonicalizer)]
    return [*keys, make_key(url.host, fingerprint(Request(url.href)))]


def read_url(typed: str) -> Url:
    if not (url := parse_seed(typed.strip())):
        raise CrawlError(f"{re.sub('[^/]*@', '', typed)!r} is not an http(s) URL.")
    return url


def read_host(typed: str) -> Url:
    return ("/" not in typed and parse_url(f"http://{typed}/")) or read_url(typed)
