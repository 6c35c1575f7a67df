"""The keys under which the frontier may know a URL of the page log."""

from crawler.store.page_log import PageLine
from crawler.web.session_ids import readings_of
from crawler.web.urls import Url, UrlCanonicalizer

# A URL that is fetched twice has a second key: see `twin_of` in links.lua.
AS_SITEMAP, SECOND_VISIT = 1, 2


def twin_of(key: bytes, bit: int) -> bytes:
    return key[:-1] + bytes([key[-1] ^ bit])


def spellings_of(url: Url, canonicalizer: UrlCanonicalizer) -> list[bytes]:
    keys = [each.key for each in readings_of(url, canonicalizer)]
    return keys + [twin_of(key, bit) for key in keys for bit in (AS_SITEMAP, SECOND_VISIT)]


def keys_of(line: PageLine, canonicalizer: UrlCanonicalizer) -> list[bytes]:
    """One, unless the line is too old to name its key."""
    if line.key:
        return [bytes.fromhex(line.key)]
    url = canonicalizer.parse(line.url)
    return spellings_of(url, canonicalizer) if url else []
