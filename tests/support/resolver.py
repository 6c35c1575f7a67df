import re
import socket

from crawler.scheduling.resolver import Resolver


class PrefixResolver(Resolver):
    """Asks no server: 127.0.0.2.anything.test is at 127.0.0.2, and no other name exists."""

    async def look_up(self, host):
        if address := re.match(r"127(\.\d+){3}", host):
            return [address[0]]
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
