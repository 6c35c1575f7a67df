"""Which addresses a crawl may connect to."""

from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

_CARRY_IPV4 = (IPv6Network("64:ff9b::/96"), IPv6Network("::ffff:0:0/96"))


class Network(StrEnum):
    PUBLIC = "public"
    LOOPBACK = "loopback"
    PRIVATE = "private"
    LINK_LOCAL = "link-local"
    RESERVED = "reserved"


class AddressRefused(Exception):
    pass


def _plain(address: str) -> IPv4Address | IPv6Address:
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        if any(parsed in network for network in _CARRY_IPV4):
            return IPv4Address(int(parsed) & 0xFFFFFFFF)
        return parsed.sixtofour or parsed
    return parsed


@lru_cache(maxsize=10_000)
def network_of(address: str) -> Network:
    parsed = _plain(address)
    if parsed.is_loopback or parsed.is_unspecified:  # Connecting to 0.0.0.0 reaches this machine.
        return Network.LOOPBACK
    if parsed.is_link_local:
        return Network.LINK_LOCAL
    if parsed.is_multicast or parsed.is_reserved:
        return Network.RESERVED
    is_site_local = isinstance(parsed, IPv6Address) and parsed.is_site_local
    return Network.PUBLIC if parsed.is_global and not is_site_local else Network.PRIVATE


class AddressGuard:
    """Admits the public web; the network that all seeds are on; and what the user allows."""

    def __init__(self, allowed: Iterable[str] = ()) -> None:
        self.seed_networks: set[Network] = set()
        self._named = {Network.PUBLIC}
        self._ranges: list[IPv4Network | IPv6Network] = []
        for entry in allowed:
            try:
                if entry in list(Network):
                    self._named.add(Network(entry))
                else:
                    self._ranges.append(ip_network(entry, strict=False))
            except ValueError:
                raise ValueError(
                    "a list of loopback, private, link-local, or ranges such as 10.1.0.0/16"
                ) from None

    def admits(self, address: str) -> bool:
        network = network_of(address)
        if network in self._named:
            return True
        if network in (Network.LOOPBACK, Network.PRIVATE) and self.seed_networks == {network}:
            return True
        return any(_plain(address) in allowed for allowed in self._ranges)

    def check(self, address: str) -> None:
        if not self.admits(address):
            raise AddressRefused(f"{network_of(address)} address, not in ALLOW_NETWORKS")
