"""What must differ for a page to have changed: its main text or its links, not a clock or advert.

To miss a change is the worse fault, so only what is plainly marked as something else is left out.
"""

import re
from collections.abc import Callable

from frostwork.encoding import decode
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode
from xxhash import xxh3_64_digest

from crawler.pages.nesting import check_nesting
from crawler.pages.page import Page
from crawler.pages.reader import Document
from crawler.pages.text import read_text
from crawler.web.urls import LinkResolver, Spellings, Url


def _named(words: str) -> Callable[[str], object]:
    return re.compile(rf"(?:^|[\s_-])(?:{words})\d*(?:$|[\s_-])", re.IGNORECASE).search


_IS_ADVERT = _named(r"ads?|advert\w*|ad(?:box|slot|unit|sense|sbygoogle)|sponsor\w*|promo|banner")
_IS_MARGIN = _named(
    "sidebar|footer|masthead|clock|timestamp|(?:current|server|local)[_-]?time|counter|visitors"
    "|cookies?|trending|contentinfo|complementary|timer"
)
_DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d? [a-z]{3,9},? \d{4}|[a-z]{3,9} \d\d?(?:,? \d{4})?"
    r"|\d{4}年\d\d?月\d\d?日)"
)
_CLOCK = re.compile(
    rf"(?:\b{_DATE}(?:,? (?:at )?|t))?(?<![\d:])\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[ap]m\b)?"
    r"|(?:\b(?:time|now|today|generated|rendered|served|loaded|retrieved)"
    r"(?: is| at| on| in| now)+:?"
    rf"|\b(?:current|local|server) time:?|当前时间[:：]?) ?(?:{_DATE},? (?:at )?)?"
    rf"(?:\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b)?|{_DATE}|\d+\.\d+|\d{{10,}}|\d+ ?ms\b)"
    r"|\b(?:\d+|an?) (?:sec|min|hour|day|week|month|year)[a-z]* ago\b|\bjust now\b"
    r"|\d+ ?(?:秒|分钟|小时|天)前",
    re.IGNORECASE,
)
# More times of day than this are a timetable or a list of results.
_MOST_CLOCKS = 3


def substance_of(
    document: Document, spellings: Spellings, is_followed: Callable[[Url], bool]
) -> bytes:
    """Raises TooDeep."""
    parts = [*document.robots_tags]
    if document.is_html:
        parts += _parts_of_html(document, spellings, is_followed)
    elif document.kind == "text/plain":
        parts.append(_without_clocks(decode(document.body, document.encoding)))
    else:
        parts.append(xxh3_64_digest(document.body).hex())
    return xxh3_64_digest("\n".join(parts).encode(errors="replace"))


def _parts_of_html(
    document: Document, spellings: Spellings, is_followed: Callable[[Url], bool]
) -> list[str]:
    check_nesting(source := decode(document.body, document.encoding))
    tree = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)
    resolve = LinkResolver(document.url.href, spellings).resolve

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
    read_text(tree, page := Page())
    return [*parts, *keys, _without_clocks(page.title), _without_clocks(page.text)]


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
    return " ".join(node.attrs.sget(name) for name in ("class", "id", "role", "aria-label"))


def _heads_the_content(node: LexborNode) -> bool:
    parent = node.parent
    return node.tag == "header" and bool(parent and parent.tag in ("article", "section", "main"))


def _without_clocks(text: str) -> str:
    is_table = len(re.findall(r":\d\d:\d\d", text)) > _MOST_CLOCKS
    return _CLOCK.sub(lambda found: found[0] if is_table and ":" in found[0] else "", text)
