"""URLs as a browser resolves them, and the key that is the same for all spellings of one."""

import re
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

import ada_url
from w3lib.url import canonicalize_url
from xxhash import xxh3_64_digest

from crawler.web.hosts import shard_of

MAX_LENGTH = 8000
TRACKING_PARAMETERS = (
    "utm_* fbclid gclid gclsrc dclid gbraid wbraid msclkid yclid twclid ttclid igshid mc_cid "
    "mc_eid mkt_tok _ga _gl _hsenc _hsmi pk_campaign pk_kwd mtm_* srsltid"
).split()
# A name that may also mean something else counts only with a value that looks like a token.
SESSION_PARAMETERS = (
    "phpsessid jsessionid aspsessionid* cfid cftoken oscsid zenid "
    "sid=token sessid=token sessionid=token session_id=token session=token"
).split()

_TOKEN = r"(?=[\w-]*\d)(?=[\w-]*[a-z])(?:[\da-f]{16,}|[\da-z]{20,})"
_COOKIELESS_ASP_NET = re.compile(r"/\((?:[A-Z]\([\w-]{16,}\))+\)(?=/)")
_PARTS = re.compile(r"(https?://)(?:[^/@]*@)?(\[[^\]]*\]|[^/:]*)([^#]*)")
# A link that is absolute or starts with a path cannot refer to its page's file name or query.
_REPLACES_FILE_NAME = re.compile(r"https?://|[\w./%-][^:]*$").match
_NEEDS_NO_CANONICALISING = re.compile(r"[A-Za-z0-9/:._~-]*").fullmatch
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_CACHED_URLS, _LONGEST_CACHED = 50_000, 500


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


class BadLink(StrEnum):
    MALFORMED = "bad link"
    SCHEME = "not http(s)"
    TOO_LONG = "URL too long"


def origin_of(href: str) -> str:
    return "/".join(href.split("/", 3)[:3])


def make_key(host: str, identity: bytes) -> bytes:
    return shard_of(host) + xxh3_64_digest(identity)


class UrlCanonicalizer:
    """Reads URLs so that those which differ only in `ignored` parameters share a key."""

    def __init__(
        self, ignored: Sequence[str] = (*TRACKING_PARAMETERS, *SESSION_PARAMETERS)
    ) -> None:
        self._ignored = ignored
        pairs = "|".join(map(_pair_pattern, ignored)) or "(?!)"
        self._is_ignored = re.compile(pairs, re.IGNORECASE).fullmatch
        # Pages of a site repeat their links.
        self._cached_read = lru_cache(_CACHED_URLS)(self._read)
        self._cached_url = lru_cache(_CACHED_URLS)(self._url)

    def __reduce__(self) -> tuple[type["UrlCanonicalizer"], tuple[Sequence[str]]]:
        return UrlCanonicalizer, (self._ignored,)

    def read(self, text: str, base: str | None = None) -> Url | BadLink:
        is_short = len(text) + len(base or "") <= _LONGEST_CACHED
        return self._cached_read(text, base) if is_short else self._read(text, base)

    def parse(self, text: str, base: str | None = None) -> Url | None:
        """The http(s) URL that `text` names, or None if it names none."""
        url = self._read(text, base)
        return url if isinstance(url, Url) else None

    def rekey(self, url: Url) -> Url:
        """`url`, as other spellings have read it, with the key that these give it."""
        rekeyed = url if _NEEDS_NO_CANONICALISING(url.href) else self._url(url.href)
        return rekeyed if isinstance(rekeyed, Url) else url

    def _read(self, text: str, base: str | None) -> Url | BadLink:
        if len(text) > 2 * MAX_LENGTH:
            return BadLink.SCHEME if text.startswith("data:") else BadLink.TOO_LONG
        try:
            absolute = ada_url.URL(text, base).href
        except ValueError:
            return BadLink.MALFORMED
        return (self._cached_url if len(absolute) <= _LONGEST_CACHED else self._url)(absolute)

    def _url(self, absolute: str) -> Url | BadLink:
        if not (parts := _PARTS.match(absolute)):
            return BadLink.SCHEME
        scheme, host, rest = parts.groups()
        href = canonical = scheme + host + rest
        if len(href) > MAX_LENGTH:
            return BadLink.TOO_LONG
        if not _NEEDS_NO_CANONICALISING(href):
            # w3lib reads host names more strictly than a browser, so it gets only the rest.
            port, _, path = rest.partition("/")
            tidy = canonicalize_url(f"http://h{self._without_ignored('/' + path)}")
            canonical = scheme + host + port + tidy.removeprefix("http://h")
        return Url(make_key(host, canonical.encode()), host, href)

    def _without_ignored(self, target: str) -> str:
        path, _, query = target.partition("?")
        path = re.sub(r";([^;/]*)", lambda m: "" if self._is_ignored(m[1]) else m[0], path)
        pairs = [pair for pair in query.split("&") if not self._is_ignored(pair)]
        return f"{_COOKIELESS_ASP_NET.sub('', path)}?{'&'.join(pairs)}"


def _pair_pattern(entry: str) -> str:
    name, _, value = entry.strip().partition("=")
    return re.escape(name).replace(r"\*", "[^=]*") + (f"={_TOKEN}" if value else "(?:=[^;]*)?")


USUAL_CANONICALIZER = UrlCanonicalizer()
parse_url = USUAL_CANONICALIZER.parse


class LinkResolver:
    """Resolves the links of one document. `codec` is Python's name for its encoding."""

    def __init__(
        self, base: str, canonicalizer: UrlCanonicalizer = USUAL_CANONICALIZER, codec: str = "utf-8"
    ) -> None:
        self._base = base
        self._read = canonicalizer.read
        self._query_codec = None if codec.startswith(("utf-", "replacement")) else codec
        path = base.partition("?")[0]
        self._folder = path[: path.rindex("/") + 1]

    def resolve(self, href: str) -> Url | BadLink:
        if self._query_codec and not href.isascii():
            path, mark, query = href.partition("?")
            href = path + mark + _NOT_ASCII.sub(self._escape, query)
        return self._read(href, self._folder if _REPLACES_FILE_NAME(href) else self._base)

    def _escape(self, run: re.Match[str]) -> str:
        """A browser sends a query in the page's own encoding."""
        encoded = run[0].encode(self._query_codec or "utf-8", "xmlcharrefreplace")
        escaped = quote(encoded, safe=bytes(range(0x20, 0x7F)).replace(b"#", b""))
        return re.sub(r"&%23(\d+);", r"%26%23\1%3B", escaped)
