"""Which URLs belong to a crawl."""

import re
from collections.abc import Iterable

from crawler.web.hosts import site_of, without_www
from crawler.web.urls import Url

AUTO = "auto"
SCOPES = ("host", "domain", "prefix", "any")


def implied_scope(seed: Url) -> str:
    path = seed.path.partition("?")[0]
    return "prefix" if path.endswith("/") and path != "/" else "host"


class Scope:
    """A set of areas, each a host (or, under `domain`, a registered domain) and a folder.

    An area is written as `example.org/docs/`. The job stores them, so that a worker without
    seeds knows the scope too.
    """

    def __init__(self, kind: str, allow: str | None = None, deny: str | None = None) -> None:
        self.kind = kind
        self._allow = re.compile(allow) if allow else None
        self._deny = re.compile(deny) if deny else None
        self._name_of = site_of if kind == "domain" else without_www
        self._folders: dict[str, set[str]] = {}
        self._whole: set[str] = set()

    def area_of(self, seed: Url) -> str:
        kind = implied_scope(seed) if self.kind == AUTO else self.kind
        return self.folder_area_of(seed) if kind == "prefix" else self.whole_area_of(seed)

    def folder_area_of(self, url: Url) -> str:
        return self._name_of(url.host) + _folder_of(url.path)

    def widen(self, areas: Iterable[str]) -> None:
        for area in areas:
            name, _, folder = area.partition("/")
            if folder:
                self._folders.setdefault(name, set()).add("/" + folder)
            else:
                self._whole.add(name)

    def covers_host(self, url: Url) -> bool:
        """Whether any part of its host is in scope."""
        name = self._name_of(url.host)
        return self.kind == "any" or name in self._whole or name in self._folders

    def touches(self, domain: str) -> bool:
        """Whether a host in scope is this one, or may be under it if it starts with a dot."""
        names = {*self._whole, *self._folders}
        is_above = domain.startswith(".") and any(f".{name}".endswith(domain) for name in names)
        return self.kind == "any" or is_above or self._name_of(domain.lstrip(".")) in names

    def covers_whole_host(self, url: Url) -> bool:
        return self._name_of(url.host) in self._whole

    def whole_area_of(self, url: Url) -> str:
        return self._name_of(url.host) + "/"

    def denies(self, url: Url) -> bool:
        return bool(self._deny and self._deny.search(url.href))

    def covers(self, url: Url) -> bool:
        if self.kind == "any" or (name := self._name_of(url.host)) in self._whole:
            return True
        if not (folders := self._folders.get(name)):
            return False
        folder = _folder_of(url.path)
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


def _folder_of(path: str) -> str:
    path = path.partition("?")[0]
    return path[: path.rfind("/") + 1]
