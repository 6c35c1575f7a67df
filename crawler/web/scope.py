"""Which URLs belong to a crawl."""

import re
from collections.abc import Iterable

from crawler.web.addresses import Network, network_of
from crawler.web.hosts import is_address, is_public_name, site_of, without_www
from crawler.web.urls import Url

AUTO = "auto"
SCOPES = ("host", "domain", "prefix", "any")
_PORT = re.compile(r":\d+$")
_PORT_IN_URL = re.compile(r"[^/]*//[^/]*(:\d+)(?![^/])").match


def implied_scope(seed: Url) -> str:
    path = seed.path.partition("?")[0]
    return "prefix" if path.endswith("/") and path != "/" else "host"


class Scope:
    """A set of areas, each a host (or, under `domain`, a registered domain) and a folder.

    An area is written as `example.org/docs/`. The job stores them, so that a worker without
    seeds knows the scope too.

    On an inner address, another port is another service, and often one that must not be touched.
    So there an area has its port, as `127.0.0.1:8000/docs/`. Ports 80 and 443 count as one.
    """

    def __init__(self, kind: str, allow: str | None = None, deny: str | None = None) -> None:
        self.kind = kind
        self._allow = re.compile(allow) if allow else None
        self._deny = re.compile(deny) if deny else None
        self._name_of = site_of if kind == "domain" else without_www
        self._folders: dict[str, set[str]] = {}
        self._whole: set[str] = set()
        self._has_ports = False
        self.seeds_are_inner = False
        """Whether all of the job's seeds are on inner addresses, whatever their names."""

    def area_of(self, seed: Url) -> str:
        return self.area_at(seed, self.folder_of(seed))

    def folder_of(self, seed: Url) -> str:
        """The part of its host that a seed stands for."""
        kind = implied_scope(seed) if self.kind == AUTO else self.kind
        return _folder_of(seed.path) if kind == "prefix" else "/"

    def area_at(self, url: Url, folder: str) -> str:
        """That folder on the URL's host."""
        return self._place_of(url) + folder

    def is_within_area_of(self, seed: Url, url: Url) -> bool:
        own = Scope("domain" if self.kind == "domain" else "host")
        own.widen([self.area_of(seed)])
        return own.covers(url)

    def is_other_service(self, url: Url, beside: Url) -> bool:
        """For two URLs of one host."""
        return self._is_inner(url) and _as_matched(_port_of(url)) != _as_matched(_port_of(beside))

    def widen(self, areas: Iterable[str]) -> None:
        for area in areas:
            name, _, folder = area.partition("/")
            if port := _PORT.search(name):
                self._has_ports = True
                name = name[: port.start()] + _as_matched(port[0])
            if folder:
                self._folders.setdefault(name, set()).add("/" + folder)
            else:
                self._whole.add(name)

    def covers_host(self, url: Url) -> bool:
        """Whether any part of its host is in scope."""
        names = self._names_of(url)
        return self.kind == "any" or any(n in self._whole or n in self._folders for n in names)

    def touches(self, domain: str) -> bool:
        """Whether a host in scope is this one, or may be under it if it starts with a dot."""
        names = {_PORT.sub("", name) for name in (*self._whole, *self._folders)}
        is_above = domain.startswith(".") and any(f".{name}".endswith(domain) for name in names)
        return self.kind == "any" or is_above or self._name_of(domain.lstrip(".")) in names

    def whole_area_of(self, url: Url) -> str:
        return self.area_at(url, "/")

    def denies(self, url: Url) -> bool:
        return bool(self._deny and self._deny.search(url.href))

    def covers(self, url: Url) -> bool:
        return self.kind == "any" or any(self._covers(name, url) for name in self._names_of(url))

    def _covers(self, name: str, url: Url) -> bool:
        if name in self._whole:
            return True
        if not (folders := self._folders.get(name)):
            return False
        # Many servers name a folder's own page without the closing slash.
        folder = _folder_of(url.path if url.path.endswith("/") else url.path + "/")
        while folder and folder not in folders:
            folder = _folder_of(folder[:-1])
        return bool(folder)

    def rule_against(self, url: Url) -> str | None:
        """The name of the rule that keeps `url` out, if one does."""
        if not self.covers(url):
            return "scope"
        if self._deny and self.denies(url):
            return "deny"
        if self._allow and not self._allow.search(url.href):
            return "allow"
        return None

    def _place_of(self, url: Url) -> str:
        return self._name_of(url.host) + (_port_of(url) if self._is_inner(url) else "")

    def _is_inner(self, url: Url) -> bool:
        return self.seeds_are_inner or _looks_inner(url.host)

    def _names_of(self, url: Url) -> tuple[str, ...]:
        name = self._name_of(url.host)
        return (name, name + _as_matched(_port_of(url))) if self._has_ports else (name,)


def _looks_inner(host: str) -> bool:
    if is_address(host):
        return network_of(host.strip("[]")) is not Network.PUBLIC
    return not is_public_name(host)


def _port_of(url: Url) -> str:
    """With its colon."""
    written = _PORT_IN_URL(url.href)
    return written[1] if written else ":443" if url.href.startswith("https:") else ":80"


def _as_matched(port: str) -> str:
    return ":80" if port == ":443" else port


def _folder_of(path: str) -> str:
    path = path.partition("?")[0]
    return path[: path.rfind("/") + 1]
