"""Host names to addresses, with a cache of bounded size."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections import OrderedDict

from scrapy.crawler import Crawler

from crawler.web.addresses import AddressGuard
from crawler.web.hosts import is_address

CACHE_SECONDS = 300


class CachingResolver(ABC):
    """A crawler has one among its extensions."""

    def __init__(self) -> None:
        self.guard: AddressGuard | None = None
        """Which of the addresses may be connected to. Other projects' spiders have none."""
        self._cache: OrderedDict[str, tuple[float, list[str]]] = OrderedDict()
        self._timeout: float | None = None
        self._cache_size = 10_000

    def set_limits(self, timeout: float, cache_size: int) -> None:
        self._timeout, self._cache_size = timeout, cache_size

    @staticmethod
    def of(crawler: Crawler) -> "CachingResolver":
        resolver = crawler.get_extension(CachingResolver)  # type: ignore[type-abstract]
        assert resolver
        return resolver

    async def addresses(self, host: str) -> list[str]:
        """Raises OSError if there are none."""
        if is_address(host):
            return [host.strip("[]")]
        expires, found = self._cache.get(host, (0, []))
        if expires < time.monotonic():
            async with asyncio.timeout(self._timeout):
                found = await self.look_up(host)
            self._cache[host] = (time.monotonic() + CACHE_SECONDS, found)
            if len(self._cache) > self._cache_size:
                self._cache.popitem(last=False)
        return found

    @abstractmethod
    async def look_up(self, host: str) -> list[str]: ...
