"""Puts a job's seeds into the frontier, and what follows from them into its scope."""

import asyncio
import itertools
import json
import logging
from collections.abc import Iterable

from crawler.fetch.dns import CachingResolver
from crawler.frontier.frontier import Frontier, in_slices
from crawler.frontier.start_urls import StartUrlList
from crawler.jobs.scope import CrawlScope
from crawler.state.ledger import Ledger
from crawler.web.addresses import Network, network_of
from crawler.web.hosts import is_public_name
from crawler.web.seeds import parse_seed
from crawler.web.urls import Url

logger = logging.getLogger(__name__)

BATCH = 2000
LOOKUPS_AT_A_TIME = 16


class Seeder:
    def __init__(
        self, frontier: Frontier, scope: CrawlScope, resolver: CachingResolver, score: float
    ) -> None:
        self._frontier = frontier
        self._scope = scope
        self._resolver = resolver
        self._score = score

    async def load(self, seeds: Iterable[Url]) -> int:
        """Returns how many were new."""
        connection, added, epoch = self._frontier.connection, 0, None
        while epoch != connection.epoch:  # A failover may have undone a part.
            epoch = connection.epoch
            added += await self._load_once(seeds)
        return added

    async def _load_once(self, seeds: Iterable[Url]) -> int:
        await self.admit(seeds)
        await Ledger(self._frontier).note_seeds(seeds)
        added, rekey = 0, self._scope.canonicalizer.rekey
        for batch in in_slices(seeds, BATCH):
            added += await self._frontier.seed([*map(rekey, batch)], self._score)
        return added

    async def admit(self, seeds: Iterable[Url]) -> None:
        """Widens the scope to them, which must stand before any worker goes by it."""
        await self.note_networks(seeds)
        if self._scope.rules.kind != "any":
            for batch in in_slices(seeds, BATCH):
                self._scope.widen(map(self._scope.rules.area_of, batch))
                await self._scope.share()

    async def note_networks(self, seeds: Iterable[Url]) -> None:
        """Looks up hosts only until it is plain that they are not all on one inner network."""
        found: set[Network] = set()
        has_lost_public_name = False
        hosts = (host for host, _ in itertools.groupby(seed.host for seed in seeds))
        for batch in in_slices(hosts, LOOKUPS_AT_A_TIME):
            lookups = await asyncio.gather(*map(self._networks_of, batch))
            found.update(*lookups)
            lost = [host for host, networks in zip(batch, lookups, strict=True) if not networks]
            has_lost_public_name |= any(map(is_public_name, lost))
            # If nothing resolves, DNS may be down: that should not brand the job for good.
            if has_lost_public_name and (found or len(lost) == LOOKUPS_AT_A_TIME):
                found.add(Network.PUBLIC)
            if Network.PUBLIC in found or len(found) > 1:
                break
        self._scope.note_seed_networks(found)
        await self._scope.share()

    async def take_from(self, start_urls: StartUrlList) -> bool:
        """Move what scrapy-redis's list holds into the frontier. Returns whether there was any."""
        took = False
        while entries := await start_urls.peek():
            seeds = [url for entry in entries if (url := _url_in(entry))]
            if skipped := len(entries) - len(seeds):
                logger.warning("Skipped %d entries of %s as not URLs.", skipped, start_urls.key)
            await self.load(seeds)
            await start_urls.remove(entries)
            took = True
        return took

    async def _networks_of(self, host: str) -> set[Network]:
        try:
            return set(map(network_of, await self._resolver.addresses(host)))
        except OSError:
            return set()


def _url_in(entry: bytes) -> Url | None:
    text = entry.decode(errors="replace").strip()
    try:
        return parse_seed(str(json.loads(text)["url"]) if text.startswith("{") else text)
    except (ValueError, KeyError):
        return None
