"""Whether `sid=` or `session=` with a long value is a session id, or names a page.

Such a *token* is part of a URL's key, unless the page that links to it shows it to be a session
id. To fetch a page twice is the lesser fault.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from crawler.web.urls import Url, UrlCanonicalizer

# A token that a page puts on this many links is on them all for no reason of their own.
MANY_LINKS = 10


def session_ids_of(url: Url, canonicalizer: UrlCanonicalizer, asked_for: bytes = b"") -> list[str]:
    """The tokens that its key leaves out, or that a redirect has added.

    `asked_for` has the keys of the URLs that redirected to it.
    """
    for some in _choices(url, canonicalizer):
        key = canonicalizer.without(url, some).key
        if key[:-1] == url.key[:-1] or key in asked_for:  # A twin differs in the last byte.
            return some
    return []


def session_ids_in_key(href: str, key: str | None, canonicalizer: UrlCanonicalizer) -> list[str]:
    """As `session_ids_of`, for a line of the page log."""
    url = canonicalizer.parse(href) if key and canonicalizer.tokens_in(href) else None
    return (
        session_ids_of(url._replace(key=bytes.fromhex(key)), canonicalizer) if url and key else []
    )


def readings_of(url: Url, canonicalizer: UrlCanonicalizer) -> list[Url]:
    """With each key that a crawl may have given it."""
    return [url, *(canonicalizer.without(url, some) for some in _choices(url, canonicalizer))]


def session_ids_among(
    links: Iterable[Url],
    page: Url,
    known: Collection[str],
    is_copy: bool,
    canonicalizer: UrlCanonicalizer,
) -> set[str]:
    """Those in the links of a page whose own are `known`. A copy has been fetched in vain."""
    links = [link for link in links if link.host == page.host]
    by_name: dict[str, Counter[str]] = defaultdict(Counter)
    for link in links:
        for token in canonicalizer.tokens_in(link.href):
            by_name[_name_of(token)][token] += 1
    found = set(known)
    for name, uses in by_name.items():
        [(token, count)] = uses.most_common(1)
        is_known = name in map(_name_of, known)
        is_everywhere = count >= MANY_LINKS or count > max(len(links) / 2, 1)
        if count > uses.total() / 2 and (is_everywhere or is_known):
            found.add(token)
        if (is_copy or is_known) and not _tell_apart(uses, links, canonicalizer):
            found.update(uses)
    # What has led to this page as a name of its own is one on this page too.
    return found - set(canonicalizer.tokens_in(page.href)).difference(known)


def _choices(url: Url, canonicalizer: UrlCanonicalizer) -> list[list[str]]:
    """Of its tokens: all, or any one."""
    tokens = canonicalizer.tokens_in(url.href)[:4]
    singles = [[token] for token in tokens]
    return [tokens, *singles] if len(tokens) > 1 else singles


def _tell_apart(
    tokens: Collection[str], links: Sequence[Url], canonicalizer: UrlCanonicalizer
) -> bool:
    """Whether some of the links differ in nothing else."""
    with_one = [link for link in links if canonicalizer.tokens_in(link.href)]
    return len({canonicalizer.without(link, tokens).key for link in with_one}) < len(with_one)


def _name_of(token: str) -> str:
    return token.partition("=")[0]
