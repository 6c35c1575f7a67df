"""Each run of a job fetches its start pages again, once, however many workers offer them."""

from collections.abc import Sequence

from crawler.frontier.frontier import Frontier, in_slices
from crawler.frontier.messages import Extra
from crawler.frontier.partition import ScriptWithStatus
from crawler.web.urls import Url


class RestartScript(ScriptWithStatus[None], frozen=True):
    file = "frontier/lua/restart.lua"

    urls: Sequence[Url]
    extras: Sequence[Extra]
    score: float
    began_at: float
    """The run's."""


async def restart(frontier: Frontier, starts: Sequence[tuple[Url, Extra]], score: float) -> None:
    """Call before they are seeded, so that a new one is known to be of this run."""
    for partition, own in frontier.by_partition(starts, lambda start: start[0].key).items():
        for batch in in_slices(own):
            urls, extras = zip(*batch, strict=True)
            script = RestartScript(urls, extras, score, frontier.job.run.began_at)
            await partition.run(script, durably=True)
