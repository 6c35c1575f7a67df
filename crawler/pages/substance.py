"""What must differ for a page to have changed: its content or its links, not a clock or advert.

To miss a change is the worse fault, so text that may be content counts as content.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from xxhash import xxh3_64_digest, xxh32_intdigest

from crawler.pages.clocks import without_clocks
from crawler.pages.document import Document
from crawler.pages.substance_draft import EDITION, Draft, DraftOrder, Excerpt, draft_of
from crawler.web.session_ids import session_ids_among, session_ids_of
from crawler.web.urls import Url, UrlCanonicalizer


class Substance(NamedTuple):
    digest: bytes
    core: bytes = b""
    """Of an HTML page less its `parts`, with all that only may be content."""
    parts: tuple[int, ...] = ()
    """A digest of each box that may be its site's template."""
    name: int = 0
    """Of its title and heading."""


def substance_of(
    document: Document,
    canonicalizer: UrlCanonicalizer,
    is_followed: Callable[[Url], bool],
    fetched_at: float,
    main: str | None = None,
    edition: int = EDITION,
    draft: Draft | None = None,
) -> Substance:
    """`fetched_at` is a Unix time. Give `draft` if a reader has made it. Raises TooDeep."""
    if document.is_html:
        draft = draft or draft_of(DraftOrder(document, fetched_at, main, edition), canonicalizer)
        return _of_html(draft, document.url, canonicalizer, cache(is_followed))
    if document.kind == "text/plain":
        text = without_clocks(document.verbatim, fetched_at)
        return Substance(_digest(*document.robots_tags, text))
    return Substance(_digest(*document.robots_tags, xxh3_64_digest(document.body).hex()))


def _of_html(
    draft: Draft, url: Url, canonicalizer: UrlCanonicalizer, is_followed: Callable[[Url], bool]
) -> Substance:
    known = session_ids_of(url, canonicalizer)

    def lines_of(excerpt: Excerpt) -> list[str]:
        links = excerpt.cited.union(filter(is_followed, excerpt.links - excerpt.cited))
        session_ids = session_ids_among(links, url, known, False, canonicalizer)
        keys = {canonicalizer.without(link, session_ids).key.hex() for link in links}
        return [*sorted(keys), *excerpt.lines]

    whole = _digest(*draft.heads, *lines_of(draft.whole))
    if not draft.core:
        return Substance(whole)
    lines = lines_of(draft.core)
    core = _digest(*draft.heads, *(lines if draft.is_selected else [_digest(*lines).hex()]))
    parts = (xxh32_intdigest(_digest(*lines_of(part))) for part in draft.parts)
    return Substance(whole, core, tuple(parts), xxh32_intdigest(_digest(*draft.names)))


def _digest(*lines: str) -> bytes:
    return xxh3_64_digest("\n".join(lines).encode(errors="replace"))
