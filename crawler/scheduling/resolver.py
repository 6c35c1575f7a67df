"""Host names to addresses, with a cache of bounded size."""

import asyncio
import socket
import time
from concurrent.futures import ThreadPoolExecutor

from scrapy.crawler import Crawler
from scrapy.utils.datatypes import LocalCache

from crawler.web.addresses import AddressGuard
from crawler.web.hosts import is_address

CACHE_SECONDS = 300
CACHE_SIZE = 10_000


class Resolver:
    """An extension, chosen by HOST_RESOLVER. To resolve in another way, override `look_up`."""

    def __init__(self) -> None:
        self.guard: AddressGuard | None = None
        """Which of the addresses may be connected to. Other projects' spiders have none."""
        self._cache: LocalCache[str, tuple[float, list[str]]] = LocalCache(CACHE_SIZE)
        # Each starts only when all are busy: a dead name must hold up no other.
        self._threads = ThreadPoolExecutor(1024, "dns")

    @staticmethod
    def of(crawler: Crawler) -> "Resolver":
        resolver = crawler.get_extension(Resolver)
        assert resolver
        return resolver

    async def addresses(self, host: str) -> list[str]:
        """Raises OSError if there are none."""
        if is_address(host):
            return [host.strip("[]")]
        expires, found = self._cache.get(host, (0, []))
        if expires < time.monotonic():
            found = await self.look_up(host)
            self._cache[host] = (time.monotonic() + CACHE_SECONDS, found)
        return found

    async def look_up(self, host: str) -> list[str]:
        # As bytes, since the name is in its ASCII form already.
        arguments = (host.encode(), None, 0, socket.SOCK_STREAM)
        loop = asyncio.get_running_loop()
        found = await loop.run_in_executor(self._threads, socket.getaddrinfo, *arguments)
        return list(dict.fromkeys(str(each[4][0]) for each in found))
