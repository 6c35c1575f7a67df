"""Looks up host names in the system's DNS."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor

from crawler.fetch.dns import CachingResolver


class Resolver(CachingResolver):
    """An extension, chosen by HOST_RESOLVER. To resolve in another way, override `look_up`."""

    def __init__(self) -> None:
        super().__init__()
        # Each starts only when all are busy: a dead name must hold up no other.
        self._threads = ThreadPoolExecutor(1024, "dns")

    async def look_up(self, host: str) -> list[str]:
        # As bytes, since the name is in its ASCII form already.
        arguments = (host.encode(), None, 0, socket.SOCK_STREAM)
        loop = asyncio.get_running_loop()
        found = await loop.run_in_executor(self._threads, socket.getaddrinfo, *arguments)
        return list(dict.fromkeys(str(each[4][0]) for each in found))
