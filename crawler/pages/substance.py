"""What must differ for a page to have changed: its main text or its links, not a clock or advert.

To miss a change is the worse fault, so only what is plainly marked as something else is left out.
"""

import re
import time
from collections.abc import Callable

from selectolax.lexbor import LexborHTMLParser, LexborNode
from xxhash import xxh3_64_digest

from crawler.pages.clocks import without_clocks
from crawler.pages.document import Document, parse_html
from crawler.pages.page import Page
from crawler.pages.text import read_text
from crawler.web.urls import LinkResolver, Url, UrlCanonicalizer


def _named(words: str) -> Callable[[str], object]:
    return re.compile(rf"(?:^|[\s_-])(?:{words})\d*(?:$|[\s_-])", re.IGNORECASE).search


_IS_ADVERT = _named(r"ads?|advert\w*|ad(?:box|slot|unit|sense|sbygoogle)|sponsor\w*|promo|banner")
_IS_ORNAMENT = _named("logo|icons?|avatars?|captcha|pixel|counter")
_IS_MARGIN = _named(
    "sidebar|footer|masthead|clock|timestamp|(?:current|server|local)[_-]?time|counter|visitors"
    "|cookies?[ _-]?(?:banner|bar|consent|notice|law|popup|warning|message|dialog)|trending"
    "|contentinfo|complementary|timer"
)
# A class such as these says what an element is about or what is beside it, not what it is.
_DESCRIPTION = re.compile(
    r"(?<!\S)(?:\w+_)?(?:category|cat|tag|topic|author|has|with|without|no)[_-]\S*", re.IGNORECASE
)


def substance_of(
    document: Document,
    canonicalizer: UrlCanonicalizer,
    is_followed: Callable[[Url], bool],
    fetched_at: float | None = None,
) -> bytes:
    """`fetched_at` is a Unix time, and is now if it is not given. Raises TooDeep."""
    parts, now = [*document.robots_tags], time.time() if fetched_at is None else fetched_at
    if document.is_html:
        parts += _parts_of_html(document, canonicalizer, is_followed, now)
    elif document.kind == "text/plain":
        parts.append(without_clocks(document.verbatim, now))
    else:
        parts.append(xxh3_64_digest(document.body).hex())
    return xxh3_64_digest("\n".join(parts).encode(errors="replace"))


def _parts_of_html(
    document: Document,
    canonicalizer: UrlCanonicalizer,
    is_followed: Callable[[Url], bool],
    now: float,
) -> list[str]:
    # Not `source`: jobs have stored digests that were made of the text as it was sent.
    tree = parse_html(document.verbatim)
    resolve = LinkResolver(document.url.href, canonicalizer).resolve

    def links_in(selector: str) -> set[Url]:
        hrefs = {node.attrs.sget("href") or node.attrs.sget("src") for node in tree.css(selector)}
        return {url for url in map(resolve, hrefs) if isinstance(url, Url)}

    heads = "base, meta[name=robots i], meta[http-equiv=refresh i], link[rel=canonical i]"
    parts = [node.html or "" for node in tree.css(heads)]
    tree.strip_tags(["script", "style", "template"])
    size = len(tree.body.text()) if tree.body else 0
    _remove(tree, "a[rel~=sponsored], [data-ad-slot], [data-ad]", _IS_ADVERT, size)
    links = set(filter(is_followed, links_in("a[href], area, frame, iframe, link[rel~=next]")))
    _remove(tree, "aside, nav, header, footer, marquee", _IS_MARGIN, size)
    # Of links that leave the crawl, only those in the text: a bare picture may be an advert.
    for node in tree.css("a[href]"):
        if not node.text(strip=True):
            node.decompose(recursive=False)
    keys = sorted({link.key.hex() for link in links | links_in("a[href]")})
    picture = _main_picture(tree)
    read_text(tree, page := Page())
    return [*parts, *keys, picture, without_clocks(page.title, now), without_clocks(page.text, now)]


def _main_picture(tree: LexborHTMLParser) -> str:
    """Less its query, which is often a signature or a way round caches."""
    for selector in (":is(main, article, figure) img[src]", 'img[src][alt]:not([alt=""])'):
        for node in tree.css(selector):
            source = node.attrs.sget("src").partition("?")[0]
            words = re.sub(r"[/.]", " ", f"{source} {node.attrs.sget('alt')}")
            if not (_IS_ADVERT(words) or _IS_ORNAMENT(words) or node.attrs.sget("width") == "1"):
                return source
    return ""


def _remove(
    tree: LexborHTMLParser, selector: str, is_named: Callable[[str], object], page_size: int
) -> None:
    labelled = tree.css("body [class], body [id], body [role], body [aria-label]")
    named = [node for node in labelled if is_named(_labels_of(node))]
    for node in {node.mem_id: node for node in [*tree.css(selector), *named]}.values():
        # A wrapper may be named after its sidebar, and a page of small ads after those.
        is_most = len(node.text()) > max(page_size / 2, 300)
        if not (is_most or node.css_first("main, article, h1") or _heads_the_content(node)):
            node.decompose(recursive=False)


def _labels_of(node: LexborNode) -> str:
    labels = " ".join(node.attrs.sget(name) for name in ("class", "id", "role", "aria-label"))
    return _DESCRIPTION.sub("", labels)


def _heads_the_content(node: LexborNode) -> bool:
    parent = node.parent
    return node.tag == "header" and bool(parent and parent.tag in ("article", "section", "main"))
