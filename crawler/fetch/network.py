"""Tells a host that is down from a fault in our own network."""

import asyncio
import contextlib
import itertools
import logging
import time
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from crawler.errors import CrawlError
from crawler.fetch.dns import CachingResolver
from crawler.fetch.proxies import proxies_in_environment
from crawler.fetch.proxy_watch import ProxyWatch

logger = logging.getLogger(__name__)

PROBE_HOSTS, DRAWN_HOSTS = 8, 24
PROBE_SECONDS = 3


class NetworkWatch:
    """Keeps a few hosts that have answered, to probe. If none of them takes a connection,
    the fault is ours. A probe sends no request, so it needs no turn in the frontier."""

    def __init__(
        self,
        resolver: CachingResolver,
        outage_seconds: float,
        bind_address: tuple[str, int] | None = None,
    ) -> None:
        self.draw_known_hosts: Callable[[], Awaitable[list[str]]] | None = None
        """Gives more to probe, from all of the job's hosts."""
        self.proxy = ProxyWatch(outage_seconds)
        self._resolver = resolver
        self._outage_seconds = outage_seconds
        self._probe_hosts: dict[str, str] = {}
        # From any port: probes run side by side, and beside the downloads.
        self._source = (bind_address[0], 0) if bind_address else None
        self._proxies = {urlsplit(url).hostname for url in proxies_in_environment().values()}
        self._up_at = 0.0
        self._down_since: float | None = None
        self._probing = asyncio.Lock()

    @property
    def is_down(self) -> bool:
        return self._down_since is not None or self.proxy.is_paused

    def add_known_host(self, url: str) -> None:
        """A host that has answered some worker. Behind a proxy we must not go to it directly."""
        if not self._proxies:
            self.add_probe_host(url)

    def add_probe_host(self, url: str) -> None:
        """`url` leads to a server that has answered, or to the proxy in front of it."""
        origin = "/".join(url.split("/", 3)[:3])
        if origin not in self._probe_hosts.values() and (host := urlsplit(origin).hostname):
            self._probe_hosts[host] = origin
            if len(self._probe_hosts) > PROBE_HOSTS:
                del self._probe_hosts[next(iter(self._probe_hosts))]

    async def is_to_blame(self, failed_host: str) -> bool:
        asked_at = time.monotonic()
        async with self._probing:
            if self.is_down:
                return True
            if self._up_at >= asked_at or await self._any_answers(failed_host) is not False:
                return False
            self._down_since = time.monotonic()
            logger.warning("No host can be reached, so the fault is our network's. Pausing.")
            return True

    async def check_recovery(self) -> None:
        self.proxy.check()
        if self._down_since is None:
            return
        if await self._any_answers():
            self._down_since = None
            logger.warning("The network is back.")
        elif time.monotonic() - self._down_since > self._outage_seconds:
            raise CrawlError(
                f"No host could be reached for {self._outage_seconds:g} s "
                "(NETWORK_OUTAGE_SECONDS). Run the same command to resume."
            )

    async def _any_answers(self, failed_host: str = "") -> bool | None:
        """None if there is no other host than the one that has failed, and so no telling."""
        own, failed_host = [*self._probe_hosts.values()], failed_host.strip("[]")
        can_tell = bool(self._probe_hosts.keys() - {failed_host})
        if can_tell and (await self._probe(own[-1:]) or await self._probe(own[:-1])):
            return True
        # Ours may be just the sites that have died since the job last ran.
        drawn = [origin for origin in await self._draw() if origin not in own][:DRAWN_HOSTS]
        if can_tell:
            return await self._probe(drawn)
        if all(urlsplit(origin).hostname == failed_host for origin in drawn):
            return None
        return await self._probe([*own, *drawn])

    async def _draw(self) -> list[str]:
        if self.draw_known_hosts and not self._proxies:
            with contextlib.suppress(CrawlError):  # The worker's round reports what ails Redis.
                return await self.draw_known_hosts()
        return []

    async def _probe(self, origins: list[str]) -> bool:
        answers = await asyncio.gather(*map(self._takes_connection, origins))
        for origin in itertools.compress(origins, answers):
            self._up_at = time.monotonic()
            self.add_probe_host(origin)
        return any(answers)

    async def _takes_connection(self, origin: str) -> bool:
        with contextlib.suppress(OSError, ValueError):
            parts = urlsplit(origin)
            is_proxy = parts.hostname in self._proxies
            port = parts.port or (443 if parts.scheme == "https" else 80)
            async with asyncio.timeout(PROBE_SECONDS):
                for address in await self._resolver.addresses(parts.hostname or ""):
                    if (
                        (guard := self._resolver.guard)
                        and not guard.admits(address)
                        and not is_proxy
                    ):
                        continue
                    with contextlib.suppress(OSError):
                        _, writer = await asyncio.open_connection(
                            address, port, local_addr=self._source
                        )
                        writer.close()
                        return True
        return False
