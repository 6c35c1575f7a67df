"""Puts a job's seeds into the frontier, and what follows from them into its scope."""

import itertools
import json
import logging
from collections.abc import Iterable

from crawler.fetch.dns import CachingResolver
from crawler.frontier.frontier import Frontier, in_slices
from crawler.frontier.start_urls import StartUrlList
from crawler.jobs.scope import CrawlScope
from crawler.jobs.seed_networks import NetworkSurvey
from crawler.state.ledger import Ledger
from crawler.web.seeds import parse_seed
from crawler.web.urls import Url

logger = logging.getLogger(__name__)

BATCH = 2000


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
        hosts = (host for host, _ in itertools.groupby(seed.host for seed in seeds))
        survey = NetworkSurvey(self._resolver)
        await survey.run(hosts)
        self._scope.note_seed_networks(survey.found)
        self._scope.note_unresolved(survey.unanswered)
        await self._scope.share()

    async def note_late_network(self, host: str) -> None:
        """Before a host's first request, in case it is a seed's that was not waited for."""
        if host in self._scope.unresolved_seed_hosts:
            survey = NetworkSurvey(self._resolver, self._scope.guard.seed_networks)
            await survey.look_up(host)
            self._scope.note_seed_networks(survey.found)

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


def _url_in(entry: bytes) -> Url | None:
    text = entry.decode(errors="replace").strip()
    try:
        return parse_seed(str(json.loads(text)["url"]) if text.startswith("{") else text)
    except (ValueError, KeyError):
        return None
