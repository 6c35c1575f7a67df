"""URLs as a browser resolves them, and the key that is the same for all spellings of one."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

import ada_url
from w3lib.url import canonicalize_url
from xxhash import xxh3_64_digest

from crawler.web.hosts import shard_of

EDITION = 2
"""Of the canonical form. The first sorted one parameter's values, ignored all that may be a session
id, and knew no routes."""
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
# A second "#" names a section of the route's page.
_ROUTE = re.compile(r"[^#]*+(#(?:!/?+|/)[^#]+)").match
# A link that is absolute or starts with a path cannot refer to its page's file name or query.
_REPLACES_FILE_NAME = re.compile(r"https?://|[\w./%-][^:]*$").match
_UPWARDS = re.compile(r"(?:\.\./)+(?=\w)").match
_IS_ROOTED = re.compile(r"/|https?://").match
_SLASHES_OF_ROOT = "http://host/".count("/")
_NEEDS_NO_CANONICALISING = re.compile(r"[A-Za-z0-9/:._~-]*").fullmatch
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_CACHED_URLS, _LONGEST_CACHED = 50_000, 500


class Url(NamedTuple):
    key: bytes
    """Nine bytes: the host's shard, then a fingerprint of the canonical form."""
    host: str
    href: str
    """What is sent: no credentials, and no fragment but a route."""

    @property
    def origin(self) -> str:
        return origin_of(self.href)

    @property
    def path(self) -> str:
        """The path with its query."""
        return self.href[self.href.index("/", 8) :].partition("#")[0]


class BadLink(StrEnum):
    MALFORMED = "bad link"
    SCHEME = "not http(s)"
    TOO_LONG = "URL too long"


def origin_of(href: str) -> str:
    return "/".join(href.split("/", 3)[:3])


def make_key(host: str, identity: bytes) -> bytes:
    return shard_of(host) + xxh3_64_digest(identity)


class UrlCanonicalizer:
    """Reads URLs so that those which differ only in `ignored` parameters share a key.

    An entry such as `sid=token` only names what may be a session id: see `session_ids.py`.
    """

    def __init__(
        self,
        ignored: Sequence[str] = (*TRACKING_PARAMETERS, *SESSION_PARAMETERS),
        edition: int = EDITION,
        renders: bool = False,
    ) -> None:
        self._arguments = ignored, edition, renders
        self._edition = edition
        self.has_routes = renders and edition > 1
        """Whether a fragment such as `#/about` names a page."""
        self._session_ids: set[str] = set()
        doubtful = [entry for entry in ignored if "=" in entry and edition > 1]
        certain = [entry for entry in ignored if entry not in doubtful]
        self._is_ignored = re.compile(_pairs_pattern(certain), re.IGNORECASE).fullmatch
        token = rf"[?&;]({_pairs_pattern(doubtful)})(?![^&;/?#\s])"
        self.tokens_in: Callable[[str], list[str]] = re.compile(token, re.IGNORECASE).findall
        """Those of a URL's parameters that may be session ids, each with its value."""
        self.cache_at_most(_CACHED_URLS)

    def cache_at_most(self, urls: int) -> None:
        """Pages of a site repeat their links. Each that is kept takes about 1 kB."""
        self._cached_in_folder = lru_cache(urls)(self._in_folder)
        self._cached_url = lru_cache(urls)(self._url)

    def __reduce__(self) -> tuple[type["UrlCanonicalizer"], tuple[Sequence[str], int, bool]]:
        return UrlCanonicalizer, self._arguments

    def read(self, text: str, base: str | None = None) -> Url | BadLink:
        if len(text) > 2 * MAX_LENGTH:
            return BadLink.SCHEME if text.startswith("data:") else BadLink.TOO_LONG
        try:
            absolute = ada_url.join_url(base, text) if base else ada_url.URL(text).href
        except ValueError:
            return BadLink.MALFORMED
        return (self._cached_url if len(absolute) <= _LONGEST_CACHED else self._url)(absolute)

    def read_in_folder(self, text: str, folder: str) -> Url | BadLink | None:
        """None if it depends on more of its page's URL than that."""
        if len(text) + len(folder) <= _LONGEST_CACHED:
            return self._cached_in_folder(text, folder)
        return self._in_folder(text, folder)

    def parse(self, text: str, base: str | None = None) -> Url | None:
        """The http(s) URL that `text` names, or None if it names none."""
        url = self.read(text, base)
        return url if isinstance(url, Url) else None

    def rekey(self, url: Url) -> Url:
        """`url`, as other spellings have read it, with the key that these give it."""
        rekeyed = url if _NEEDS_NO_CANONICALISING(url.href) else self._url(url.href)
        return rekeyed if isinstance(rekeyed, Url) else url

    def ignore(self, session_ids: Iterable[str]) -> None:
        """For a reader of page logs: tokens that the crawl has found to be session ids."""
        self._session_ids.update(session_ids)

    def without(self, url: Url, session_ids: Collection[str]) -> Url:
        """`url`, with the key that it has if those of its tokens are ignored."""
        rekeyed = self._url(url.href, session_ids) if session_ids else url
        return rekeyed if isinstance(rekeyed, Url) else url

    def _in_folder(self, text: str, folder: str) -> Url | BadLink | None:
        if not _REPLACES_FILE_NAME(text):
            return None
        # Pages in many folders have the same links, so each is read from as high up as it can be.
        depth = folder.count("/") - _SLASHES_OF_ROOT
        if ups := _UPWARDS(text):
            above, *_ = folder.rsplit("/", min(ups[0].count("/"), depth) + 1)
            return self.read_in_folder(text[ups.end() :], f"{above}/")
        if _IS_ROOTED(text) and depth:
            return self.read_in_folder(text, f"{origin_of(folder)}/")
        return self.read(text, folder)

    def _url(self, absolute: str, session_ids: Collection[str] = ()) -> Url | BadLink:
        if not (parts := _PARTS.match(absolute)):
            return BadLink.SCHEME
        scheme, host, rest = parts.groups()
        href = canonical = scheme + host + rest
        route = found[1] if self.has_routes and (found := _ROUTE(absolute)) else ""
        if len(href) + len(route) > MAX_LENGTH:
            return BadLink.TOO_LONG
        if not _NEEDS_NO_CANONICALISING(href):
            # w3lib reads host names more strictly than a browser, so it gets only the rest.
            port, _, path = rest.partition("/")
            canonical = scheme + host + port + self._tidy("/" + path, session_ids)
        return Url(make_key(host, (canonical + route).encode()), host, href + route)

    def _tidy(self, target: str, session_ids: Collection[str]) -> str:
        def counts(pair: str) -> bool:
            return not (self._is_ignored(pair) or pair in session_ids or pair in self._session_ids)

        path, _, query = target.partition("?")
        path = re.sub(r";([^;/]*)", lambda found: found[0] if counts(found[1]) else "", path)
        pairs = list(filter(counts, query.split("&")))
        tidy = _normal(f"{_COOKIELESS_ASP_NET.sub('', path)}?{'&'.join(pairs)}")
        if len(pairs) < 2 or self._edition == 1:
            return tidy
        path, _, query = tidy.partition("?")
        names = [*map(_name_in, query.split("&"))]
        if len(set(names)) == len(names):
            return tidy
        # w3lib has sorted the values of one name too, and their order may mean something.
        pairs = [_normal(f"/?{pair}").partition("?")[2] for pair in pairs if pair]
        return f"{path}?{'&'.join(sorted(pairs, key=_name_in))}"


def _normal(target: str) -> str:
    return canonicalize_url(f"http://h{target}").removeprefix("http://h")


def _name_in(pair: str) -> str:
    return pair.partition("=")[0]


def _pairs_pattern(entries: Sequence[str]) -> str:
    return "|".join(map(_pair_pattern, entries)) or "(?!)"


def _pair_pattern(entry: str) -> str:
    name, _, value = entry.strip().partition("=")
    return re.escape(name).replace(r"\*", "[^=]*") + (f"={_TOKEN}" if value else "(?:=[^;]*)?")


USUAL_CANONICALIZER = UrlCanonicalizer()
parse_url = UrlCanonicalizer(edition=1).parse
"""For a URL outside any job. Jobs are named after these keys of their seeds."""


class LinkResolver:
    """Resolves the links of one document. `codec` is Python's name for its encoding."""

    def __init__(
        self, base: str, canonicalizer: UrlCanonicalizer = USUAL_CANONICALIZER, codec: str = "utf-8"
    ) -> None:
        self._base = base
        self.resolve = lru_cache(_CACHED_URLS)(self._resolve)
        """A page repeats its links, and several steps ask for each."""
        self._read, self._read_in_folder = canonicalizer.read, canonicalizer.read_in_folder
        self._query_codec = None if codec.startswith(("utf-", "replacement")) else codec
        path = base.partition("#")[0].partition("?")[0]
        self._folder = path[: path.rindex("/") + 1]

    def _resolve(self, href: str) -> Url | BadLink:
        if self._query_codec and not href.isascii():
            path, mark, query = href.partition("?")
            href = path + mark + _NOT_ASCII.sub(self._escape, query)
        return self._read_in_folder(href, self._folder) or self._read(href, self._base)

    def _escape(self, run: re.Match[str]) -> str:
        """A browser sends a query in the page's own encoding."""
        encoded = run[0].encode(self._query_codec or "utf-8", "xmlcharrefreplace")
        escaped = quote(encoded, safe=bytes(range(0x20, 0x7F)).replace(b"#", b""))
        return re.sub(r"&%23(\d+);", r"%26%23\1%3B", escaped)
