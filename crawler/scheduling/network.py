"""Tells a host that is down from a fault in our own network."""

import asyncio
import contextlib
import logging
import time
from urllib.parse import urlsplit
from urllib.request import getproxies

from crawler.errors import CrawlError
from crawler.scheduling.resolver import Resolver

logger = logging.getLogger(__name__)

WITNESSES = 8
PROBE_SECONDS = 3


class NetworkWatch:
    """Keeps a few hosts that have answered as witnesses. If none of them takes a connection,
    the fault is ours. A probe sends no request, so it needs no turn in the frontier."""

    def __init__(self, resolver: Resolver, outage_seconds: float) -> None:
        self._resolver = resolver
        self._outage_seconds = outage_seconds
        self._witnesses: dict[str, str] = {}
        self._proxies = {
            urlsplit(url if "//" in url else f"//{url}").hostname
            for scheme, url in getproxies().items()
            if scheme != "no"
        }
        self._up_at = 0.0
        self._down_since: float | None = None
        self._probing = asyncio.Lock()

    @property
    def is_down(self) -> bool:
        return self._down_since is not None

    def add_known_host(self, url: str) -> None:
        """A host that has answered some worker. Behind a proxy we must not go to it directly."""
        if not self._proxies:
            self.add_witness(url)

    def add_witness(self, url: str) -> None:
        """`url` leads to a server that has answered, or to the proxy in front of it."""
        origin = "/".join(url.split("/", 3)[:3])
        if origin not in self._witnesses.values() and (host := urlsplit(origin).hostname):
            self._witnesses[host] = origin
            if len(self._witnesses) > WITNESSES:
                del self._witnesses[next(iter(self._witnesses))]

    async def is_to_blame(self, failed_host: str) -> bool:
        asked_at = time.monotonic()
        async with self._probing:
            if self.is_down:
                return True
            # With one host there is no telling.
            if self._up_at >= asked_at or not self._witnesses.keys() - {failed_host.strip("[]")}:
                return False
            if await self._any_witness_answers():
                return False
            self._down_since = time.monotonic()
            logger.warning("No host can be reached, so the fault is our network's. Pausing.")
            return True

    async def check_recovery(self) -> None:
        if self._down_since is None:
            return
        if await self._any_witness_answers():
            self._down_since = None
            logger.warning("The network is back.")
        elif time.monotonic() - self._down_since > self._outage_seconds:
            raise CrawlError(
                f"No host could be reached for {self._outage_seconds:g} s "
                "(NETWORK_OUTAGE_SECONDS). Run the same command to resume."
            )

    async def _any_witness_answers(self) -> bool:
        for origins in ([*self._witnesses.values()][-1:], [*self._witnesses.values()][:-1]):
            if any(await asyncio.gather(*map(self._takes_connection, origins))):
                self._up_at = time.monotonic()
                return True
        return False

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
                        _, writer = await asyncio.open_connection(address, port)
                        writer.close()
                        return True
        return False
