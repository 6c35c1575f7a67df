"""What must differ for a page to have changed: its content or its links, not a clock or advert.

To miss a change is the worse fault, so text that may be content counts as content.
"""

import re
import time
from collections.abc import Callable

from selectolax.lexbor import LexborHTMLParser, LexborNode
from xxhash import xxh3_64_digest

from crawler.pages.clocks import without_clocks
from crawler.pages.content import read_content
from crawler.pages.document import Document, parse_html
from crawler.pages.first_edition import first_edition_of
from crawler.pages.names import DESCRIPTION, is_advert, is_ornament, named
from crawler.pages.unshown import has_shadow_roots, with_shadow_roots_shown
from crawler.web.session_ids import session_ids_among, session_ids_of
from crawler.web.urls import LinkResolver, Url, UrlCanonicalizer

EDITION = 2
"""In the first, the text was all on one line, and was not the main content."""
_IS_MARGIN = named(
    "sidebar|footer|masthead|clock|timestamp|(?:current|server|local)[_-]?time|counter|visitors"
    "|cookies?[ _-]?(?:banner|bar|consent|notice|law|popup|warning|message|dialog)|trending"
    "|contentinfo|complementary|timer"
)
_UTF8_HTML = "text/html; charset=utf-8"
_UNINDENTED_LINE = re.compile(r"\n(?![ \t])|(?<=\S)\t")
_MARGINS = {
    1: "aside, nav, header, footer, marquee",
    2: "aside:not([role=note], [role^=doc-], [class*=note]), nav, header, footer, marquee",
}


def substance_of(
    document: Document,
    canonicalizer: UrlCanonicalizer,
    is_followed: Callable[[Url], bool],
    fetched_at: float | None = None,
    main: str | None = None,
    edition: int = EDITION,
) -> bytes:
    """`fetched_at` is a Unix time, and is now if it is not given. Raises TooDeep."""
    parts, now = [*document.robots_tags], time.time() if fetched_at is None else fetched_at
    if document.is_html:
        parts += _parts_of_html(document, canonicalizer, is_followed, now, main, edition)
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
    main: str | None,
    edition: int,
) -> list[str]:
    source = document.verbatim if edition == 1 else document.source
    if edition > 1 and has_shadow_roots(source):
        source = with_shadow_roots_shown(source)
    tree = parse_html(source)
    resolve = LinkResolver(document.url.href, canonicalizer).resolve

    def links_in(selector: str) -> set[Url]:
        hrefs = {node.attrs.sget("href") or node.attrs.sget("src") for node in tree.css(selector)}
        return {url for url in map(resolve, hrefs) if isinstance(url, Url)}

    heads = "base, meta[name=robots i], meta[http-equiv=refresh i], link[rel=canonical i]"
    parts = [node.html or "" for node in tree.css(heads)]
    tree.strip_tags(["script", "style", "template"])
    size = len(tree.body.text()) if tree.body else 0
    _remove(tree, "a[rel~=sponsored], [data-ad-slot], [data-ad]", is_advert, size)
    links = set(filter(is_followed, links_in("a[href], area, frame, iframe, link[rel~=next]")))
    _remove(tree, _MARGINS[edition], _IS_MARGIN, size)
    # Of links that leave the crawl, only those in the text: a bare picture may be an advert.
    for node in tree.css("a[href]"):
        if not node.text(strip=True):
            node.decompose(recursive=False)
    if edition == 1:
        links, picture = links | links_in("a[href]"), _main_picture(tree)
        page = first_edition_of(tree)
        title, text = page.title, page.text
    elif main and (selected := read_content(document, main)).is_selected:
        title, text, picture = selected.title, selected.text, ""
    else:
        links, picture = links | links_in("a[href]"), _main_picture(tree)
        body = (tree.html or "").encode(errors="replace")
        content = read_content(Document(document.url, _UTF8_HTML, body), keeps_doubtful=True)
        title, text = content.title, content.text
    known = session_ids_of(document.url, canonicalizer)
    session_ids = session_ids_among(links, document.url, known, False, canonicalizer)
    keys = sorted({canonicalizer.without(link, session_ids).key.hex() for link in links})
    # A clock's label, date and time may each be a block. Of the layout, only indentation counts.
    text = _UNINDENTED_LINE.sub(" ", text)
    return [*parts, *keys, picture, without_clocks(title, now), without_clocks(text, now)]


def _main_picture(tree: LexborHTMLParser) -> str:
    """Less its query, which is often a signature or a way round caches."""
    for selector in (":is(main, article, figure) img[src]", 'img[src][alt]:not([alt=""])'):
        for node in tree.css(selector):
            source = node.attrs.sget("src").partition("?")[0]
            words = re.sub(r"[/.]", " ", f"{source} {node.attrs.sget('alt')}")
            if not (is_advert(words) or is_ornament(words) or node.attrs.sget("width") == "1"):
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
    return DESCRIPTION.sub("", labels)


def _heads_the_content(node: LexborNode) -> bool:
    parent = node.parent
    return node.tag == "header" and bool(parent and parent.tag in ("article", "section", "main"))
