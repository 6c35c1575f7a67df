"""URLs whose pages have gone from the job's files: see frontier/lua/lib/lost.lua."""

from collections.abc import AsyncIterator, Collection, Sequence
from typing import Any, NamedTuple

from crawler.frontier.frontier import Frontier, in_slices
from crawler.frontier.messages import Role, UrlState
from crawler.frontier.partition import ScriptWithStatus
from crawler.recrawl.page_state import PageState
from crawler.redis_io.scripts import Script, as_bytes
from crawler.web.urls import Url

BUCKETS_PER_SCRIPT = 25


class Ended(NamedTuple):
    key: bytes
    state: UrlState
    stored_at: int
    """The time of the version that its revisits go by, in milliseconds; or 0."""


class CensusScript(Script[list[Any] | None], frozen=True):
    file = "state/lua/census.lua"

    first: int
    count: int
    """Of buckets of records."""
    locations: Sequence[int] | None


class LoseScript(ScriptWithStatus[None], frozen=True):
    file = "state/lua/lose.lua"

    keys: Sequence[bytes]


class RefetchScript(ScriptWithStatus[None], frozen=True):
    file = "state/lua/refetch.lua"

    found: Sequence[tuple[Url, Role | None]]


class Losses:
    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier

    async def unfound(self) -> int:
        """Lost URLs that wait for a link to name them."""
        return await self._total("lost")

    async def ever(self) -> int:
        return await self._total("losses")

    async def census(self, locations: Collection[int] | None) -> AsyncIterator[Ended]:
        """The URLs that have been fetched at those locations, or at any. One may come twice."""
        wanted = None if locations is None else [*locations]
        for partition in self._frontier.partitions:
            first = 0
            while (
                rows := await partition.run(CensusScript(first, BUCKETS_PER_SCRIPT, wanted))
            ) is not None:
                first += BUCKETS_PER_SCRIPT
                for key, state, page_state in rows:
                    stored_at = PageState.unpack(as_bytes(page_state)).stored_at
                    yield Ended(as_bytes(key), UrlState(state), stored_at)

    async def lose(self, keys: Collection[bytes]) -> None:
        for partition, own in self._frontier.by_partition(keys, lambda key: key).items():
            for batch in in_slices(own):
                await partition.run(LoseScript(batch), durably=True)

    async def refetch(self, found: Sequence[tuple[Url, Role | None]]) -> None:
        for partition, own in self._frontier.by_partition(found, lambda f: f[0].key).items():
            for batch in in_slices(own):
                await partition.run(RefetchScript(batch), durably=True)

    async def _total(self, counter: str) -> int:
        partitions = self._frontier.partitions
        return sum([int(await each.command("HGET", "state", counter) or 0) for each in partitions])
