"""URLs as a browser resolves them, and the key that is the same for all spellings of one."""

import re
from functools import lru_cache
from typing import NamedTuple

import ada_url
from w3lib.url import canonicalize_url
from xxhash import xxh3_64_digest

from crawler.web.hosts import shard_of

_PARTS = re.compile(r"(https?://)(?:[^/@]*@)?(\[[^\]]*\]|[^/:]*)([^#]*)")
# A link that is absolute or starts with a path cannot refer to its page's file name or query.
_REPLACES_FILE_NAME = re.compile(r"https?://|[\w./%-][^:]*$").match
_NEEDS_NO_CANONICALISING = re.compile(r"[A-Za-z0-9/:._~-]*").fullmatch


class Url(NamedTuple):
    key: bytes
    """Nine bytes: the host's shard, then a fingerprint of the canonical form."""
    host: str
    href: str
    """What is sent: no fragment, no credentials."""

    @property
    def origin(self) -> str:
        return origin_of(self.href)

    @property
    def path(self) -> str:
        """The path with its query."""
        return self.href[self.href.index("/", 8) :]


def origin_of(href: str) -> str:
    return "/".join(href.split("/", 3)[:3])


def make_key(host: str, identity: bytes) -> bytes:
    return shard_of(host) + xxh3_64_digest(identity)


def parse_url(text: str, base: str | None = None) -> Url | None:
    """The http(s) URL that `text` names, or None if it names none."""
    try:
        return _from_absolute(ada_url.URL(text, base).href)
    except ValueError:
        return None


class LinkResolver:
    """Resolves the links of one page. Pages of a site repeat their links, so these are cached."""

    def __init__(self, base: str) -> None:
        self._base = base
        path = base.partition("?")[0]
        self._folder = path[: path.rindex("/") + 1]

    def resolve(self, href: str) -> Url | None:
        return _resolve(href, self._folder if _REPLACES_FILE_NAME(href) else self._base)


_resolve = lru_cache(maxsize=50_000)(parse_url)


@lru_cache(maxsize=50_000)
def _from_absolute(absolute: str) -> Url | None:
    if not (parts := _PARTS.match(absolute)):
        return None
    scheme, host, rest = parts.groups()
    href = scheme + host + rest
    canonical = href if _NEEDS_NO_CANONICALISING(href) else canonicalize_url(href)
    return Url(make_key(host, canonical.encode()), host, href)
