"""Finds the URLs of lost pages. Redis keeps only the key of one that is done."""

import asyncio
import itertools
from collections.abc import Iterable, Iterator

from crawler.frontier.messages import Role, UrlState
from crawler.state.ledger import Ledger
from crawler.state.losses import Losses
from crawler.store.integrity import Holdings
from crawler.store.page_log import PageLine
from crawler.web.robots import RobotsRules
from crawler.web.urls import Url
from crawler.worker.context import JobContext
from crawler.worker.recovery.keys import AS_SITEMAP, spellings_of, twin_of

Named = tuple[str, Role | None]


async def search(context: JobContext, holdings: Holdings | None) -> None:
    """In the seeds, robots.txt and the logs. The rest turn up as links of the pages so found."""
    losses = Losses(context.frontier)
    lost = {each.key async for each in losses.census(None) if each.state is UrlState.LOST}
    given = (seed.href for seed in context.plan.seeds or ())
    seeds = itertools.chain(await Ledger(context.frontier).seeds(), given)
    named = itertools.chain(
        ((href, None) for href in seeds),
        await _sitemaps(context),
        _named_in(holdings) if holdings else (),
    )
    await losses.refetch(await asyncio.to_thread(_match, context, lost, named))


def _match(
    context: JobContext, lost: set[bytes], named: Iterable[Named]
) -> list[tuple[Url, Role | None]]:
    found = []
    for href, role in named:
        if not lost:
            break
        if isinstance(url := context.scope.canonicalizer.read(href), Url):
            for key in lost.intersection(spellings_of(url, context.scope.canonicalizer)):
                lost.remove(key)
                is_sitemap = key == twin_of(url.key, AS_SITEMAP)
                found.append((url._replace(key=key), Role.SITEMAP if is_sitemap else role))
    return found


async def _sitemaps(context: JobContext) -> list[Named]:
    named: list[Named] = []
    for partition in context.frontier.partitions:
        async for texts in partition.scan("robots"):
            for origin, text in texts.items():
                rules = RobotsRules(text.decode(errors="replace"), context.config.robots_agent)
                for href in [*rules.sitemaps, "/sitemap.xml"]:
                    if url := context.scope.canonicalizer.parse(href, f"{origin.decode()}/"):
                        named.append((url.href, None))
    return named


def _named_in(holdings: Holdings) -> Iterator[Named]:
    for log in holdings.logs:
        for _, _, line in holdings.lines(log):
            if line:
                yield from _named_by(line)


def _named_by(line: PageLine) -> Iterator[Named]:
    # What an asset redirects to is an asset.
    role = Role.ASSET if line.role == Role.ASSET else None
    yield line.url, role
    yield from ((href, role if 300 <= (line.status or 0) < 400 else None) for href in line.links)
    yield from ((href, Role.ASSET) for href in line.embedded)
