"""Finds out whether a job's seeds are all on one inner network, which is then open to it."""

import asyncio
import time
from collections.abc import Iterable

from crawler.fetch.dns import CachingResolver
from crawler.frontier.frontier import in_slices
from crawler.web.addresses import Network, network_of
from crawler.web.hosts import is_address, is_public_name

LOOKUPS_AT_A_TIME = 64
PATIENCE_SECONDS = 1.0
# If no name at all resolves, DNS may be down: that should not brand the job for good.
LOST_UNTIL_PUBLIC = 16


class NetworkSurvey:
    """Looks up hosts only until it is plain that they are not all on one inner network.

    It does not wait long for a slow name, which must then be looked up before its first request.
    """

    def __init__(self, resolver: CachingResolver, known: Iterable[Network] = ()) -> None:
        self.found = set(known)
        self.unanswered: set[str] = set()
        self._resolver = resolver
        self._lost, self._has_lost_public_name = 0, False
        self._has_resolved_name = False

    async def run(self, hosts: Iterable[str]) -> None:
        slow: set[asyncio.Task[None]] = set()
        lookups: set[asyncio.Task[None]] = set()
        try:
            for batch in in_slices(hosts, LOOKUPS_AT_A_TIME):
                self.unanswered.update(batch)
                lookups = {asyncio.create_task(self.look_up(host)) for host in batch}
                give_up_at = time.monotonic() + PATIENCE_SECONDS
                while lookups and not self._is_plain and time.monotonic() < give_up_at:
                    lookups = await _rest_of(lookups, give_up_at - time.monotonic())
                slow = {lookup for lookup in slow | lookups if not lookup.done()}
                if self._is_plain:
                    break
            while slow and not (self._is_plain or self._can_go_ahead):
                slow = await _rest_of(slow)
        finally:
            for lookup in slow | lookups:
                lookup.cancel()
        if self._is_plain:
            self.unanswered.clear()

    async def look_up(self, host: str) -> None:
        try:
            self.found.update(map(network_of, await self._resolver.addresses(host)))
            self._has_resolved_name |= "." in host and not is_address(host)
        except OSError:
            self._lost += 1
            self._has_lost_public_name |= is_public_name(host)
        self.unanswered.discard(host)
        if self._has_lost_public_name and (self.found or self._lost >= LOST_UNTIL_PUBLIC):
            self.found.add(Network.PUBLIC)

    @property
    def _is_plain(self) -> bool:
        return Network.PUBLIC in self.found or len(self.found) > 1

    @property
    def _can_go_ahead(self) -> bool:
        """Where DNS itself is slow, an inner address among public names must open nothing."""
        has_public_name = any(map(is_public_name, self.unanswered))
        return bool(self.found) and (self._has_resolved_name or not has_public_name)


async def _rest_of(
    lookups: set[asyncio.Task[None]], seconds: float | None = None
) -> set[asyncio.Task[None]]:
    """Once any has ended. Raises what that has raised."""
    ended, rest = await asyncio.wait(lookups, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    for lookup in ended:
        lookup.result()
    return rest
