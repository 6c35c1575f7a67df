"""What a host name says about the site that it belongs to."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from xxhash import xxh3_64_digest

if TYPE_CHECKING:
    from tldextract import TLDExtract

_SECOND_LEVELS = frozenset({"ac", "co", "com", "edu", "go", "gov", "ne", "net", "or", "org"})


def is_address(host: str) -> bool:
    return ":" in host or host.rpartition(".")[2].isdigit()


def is_public_name(host: str) -> bool:
    return bool(_public_suffixes()(host).top_domain_under_public_suffix)


def is_public_suffix(host: str) -> bool:
    return _public_suffixes()(host).suffix == host


def without_www(host: str) -> str:
    return host.removeprefix("www.")


@lru_cache(maxsize=10_000)
def site_of(host: str) -> str:
    """The registered domain, such as example.co.uk; or the host itself if it has none."""
    if is_address(host):
        return host
    name = _public_suffixes()(host)
    if name.suffix:
        return name.top_domain_under_public_suffix or host
    return ".".join(host.split(".")[-2:])


@lru_cache(maxsize=10_000)
def shard_of(host: str) -> bytes:
    """One byte that all hosts of a site share.

    Stored keys hold it, so it cannot depend on the public suffix list, which changes.
    """
    labels = host.split(".")
    if not is_address(host):
        under_country = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS
        labels = labels[-3 if under_country else -2 :]
    return xxh3_64_digest(".".join(labels).encode())[:1]


@cache
def _public_suffixes() -> "TLDExtract":
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
