"""Takes links that differ only in a session id for one URL."""

from collections.abc import Collection, Sequence

from crawler.frontier.messages import Lease
from crawler.pages.links import MERGED
from crawler.pages.page import Page
from crawler.web.session_ids import session_ids_among, session_ids_of
from crawler.web.urls import Url, UrlCanonicalizer


def ignore_session_ids(
    page: Page, lease: Lease, is_copy: bool, canonicalizer: UrlCanonicalizer
) -> list[str]:
    """Gives the page's links keys that leave out what it shows to be session ids. Returns those."""
    links = [*page.links, *page.barred, *page.embedded]
    hrefs = " ".join([link.href for link in links])
    if "=" not in hrefs or not canonicalizer.tokens_in(hrefs):
        return []
    known = session_ids_of(lease.url, canonicalizer, lease.redirect_chain)
    if not (found := session_ids_among(links, lease.url, known, is_copy, canonicalizer)):
        return []
    own = canonicalizer.without(lease.url, known)
    page.links = _rekeyed(page.links, found, own, page, canonicalizer)
    page.barred = _rekeyed(page.barred, found, own, page, canonicalizer)
    page.embedded = _rekeyed(page.embedded, found, own, page, canonicalizer)
    return sorted(found)


def _rekeyed(
    links: Sequence[Url],
    session_ids: Collection[str],
    own: Url,
    page: Page,
    canonicalizer: UrlCanonicalizer,
) -> list[Url]:
    urls = {own.key: own}
    for link in links:
        url = canonicalizer.without(link, session_ids)
        if urls.setdefault(url.key, url) != url:
            page.count_drop(MERGED)
        for texts in (page.anchors, page.contexts):
            if link.key in texts:
                texts.setdefault(url.key, texts[link.key])
    return list(urls.values())[1:]
