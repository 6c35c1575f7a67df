"""Takes from an HTML page what its substance is made of (see substance.py).

This is nearly all of the work. It needs nothing of the job's scope, so a reader process can do it.
"""

import re
from collections.abc import Callable
from functools import cache

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.pages.clocks import without_clocks
from crawler.pages.content import read_content
from crawler.pages.document import Document, parse_html
from crawler.pages.first_edition import first_edition_of
from crawler.pages.lines import tidy
from crawler.pages.names import DESCRIPTION, is_advert, is_ornament, named
from crawler.pages.parts import parts_of
from crawler.pages.unshown import has_shadow_roots, with_shadow_roots_shown
from crawler.web.urls import LinkResolver, Url, UrlCanonicalizer

EDITION = 2
"""In the first, the text was all on one line, and was not the main content."""
_IS_MARGIN = named(
    "sidebar|footer|masthead|clock|timestamp|(?:current|server|local)[_-]?time|counter|visitors"
    "|cookies?[ _-]?(?:banner|bar|consent|notice|law|popup|warning|message|dialog)|trending"
    "|contentinfo|complementary|timer"
)
_HEADS = "base, meta[name=robots i], meta[http-equiv=refresh i], link[rel=canonical i]"
_LINKS = "a[href], area, frame, iframe, link[rel~=next]"
_LABELS = ("class", "id", "role", "aria-label")
_LABELLED = f"body :is({', '.join(f'[{name}]' for name in _LABELS)})"
_UTF8_HTML = "text/html; charset=utf-8"
_UNINDENTED_LINE = re.compile(r"\n(?![ \t])|(?<=\S)\t")
_MARGINS = {
    1: "aside, nav, header, footer, marquee",
    2: "aside:not([role=note], [role^=doc-], [class*=note]), nav, header, footer, marquee",
}


class Excerpt(Struct, array_like=True):
    """What counts of a page, or of a part of it."""

    links: set[Url]
    """They count only if the job follows them."""
    cited: set[Url] = set()
    """Links in the text, which count wherever they lead."""
    lines: list[str] = []


class Draft(Struct, array_like=True, tag=True):
    heads: list[str]
    whole: Excerpt
    core: Excerpt | None = None
    """The page less its parts. The first edition has none."""
    parts: list[Excerpt] = []
    names: list[str] = []
    is_selected: bool = False
    """Whether the job's selector has found the content."""


class DraftOrder(Struct, array_like=True, tag=True):
    document: Document
    fetched_at: float
    """A Unix time."""
    main: str | None = None
    edition: int = EDITION


def draft_of(order: DraftOrder, canonicalizer: UrlCanonicalizer) -> Draft:
    """Raises TooDeep."""
    return _Html(order, canonicalizer).draft(order.main)


class _Html:
    def __init__(self, order: DraftOrder, canonicalizer: UrlCanonicalizer) -> None:
        document, edition = order.document, order.edition
        source = document.verbatim if edition == 1 else document.source
        if edition > 1 and has_shadow_roots(source):
            source = with_shadow_roots_shown(source)
        self._document, self._tree = document, parse_html(source)
        self._resolve = LinkResolver(document.url.href, canonicalizer).resolve
        self._now, self._edition = order.fetched_at, edition

    def draft(self, main: str | None) -> Draft:
        """Spoils the tree."""
        tree = self._tree
        heads = [*self._document.robots_tags, *(node.html or "" for node in tree.css(_HEADS))]
        tree.strip_tags(["script", "style", "template"])
        size = len(tree.body.text()) if tree.body else 0
        _remove(tree, "a[rel~=sponsored], [data-ad-slot], [data-ad]", is_advert, size)
        parts = parts_of(tree.body) if tree.body and self._edition > 1 else []
        core_links, *parts_links = self._links_by(parts)
        links = core_links.union(*parts_links)
        _remove(tree, _MARGINS[self._edition], _IS_MARGIN, size)
        # Of links that leave the crawl, only those in the text: a bare picture may be an advert.
        for node in tree.css("a[href]"):
            if not node.text(strip=True):
                node.decompose(recursive=False)
        heading = tidy(h1.text()) if (h1 := tree.css_first("h1")) else ""
        has_selector = main and self._edition > 1
        if has_selector and (content := read_content(self._document, main)).is_selected:
            lines = self._lines("", content.title, content.text)
            whole, core = Excerpt(links, lines=lines), Excerpt(core_links, lines=lines)
            excerpts = list(map(Excerpt, parts_links))
            return Draft(heads, whole, core, excerpts, [content.title, heading], is_selected=True)
        cited, picture = self._links(tree.css("a[href]")), _main_picture(tree)
        if self._edition == 1:
            page = first_edition_of(tree)
            return Draft(heads, Excerpt(links, cited, self._lines(picture, page.title, page.text)))
        body = (tree.html or "").encode(errors="replace")
        content = read_content(Document(self._document.url, _UTF8_HTML, body), keeps_doubtful=True)
        whole = Excerpt(links, cited, self._lines(picture, content.title, content.text))
        excerpts = list(map(self._take_out, parts, parts_links))
        core = self._take_out(tree.root, core_links)
        return Draft(heads, whole, core, excerpts, [content.title, heading])

    def _lines(self, picture: str, title: str, text: str) -> list[str]:
        # A clock's label, date and time may each be a block. Of layout, only indentation counts.
        text = _UNINDENTED_LINE.sub(" ", text)
        return [picture, without_clocks(title, self._now), without_clocks(text, self._now)]

    def _links_by(self, parts: list[LexborNode]) -> list[set[Url]]:
        """Outside the parts, and then in each."""
        inside = [part.css(_LINKS) for part in parts]
        taken = {node.mem_id for nodes in inside for node in nodes}
        outside = [node for node in self._tree.css(_LINKS) if node.mem_id not in taken]
        return list(map(self._links, (outside, *inside)))

    def _links(self, nodes: list[LexborNode]) -> set[Url]:
        hrefs = {node.attrs.sget("href") or node.attrs.sget("src") for node in nodes}
        return {url for url in map(self._resolve, hrefs) if isinstance(url, Url)}

    def _take_out(self, node: LexborNode | None, links: set[Url]) -> Excerpt:
        """All that is in it. Of a margin, which has gone by now, only links count."""
        root = self._tree.root
        if not (node and root and _is_in(node, root)):
            return Excerpt(links)
        cited = self._links(node.css("a[href]"))
        text = without_clocks(tidy(node.text(separator=" ")), self._now)
        lines = [_main_picture(node), text, *(each.text() for each in node.css("pre"))]
        if node.mem_id != root.mem_id:
            node.decompose(recursive=False)
        return Excerpt(links, cited, lines)


def _is_in(node: LexborNode | None, root: LexborNode) -> bool:
    while node and node.mem_id != root.mem_id:
        node = node.parent
    return node is not None


def _main_picture(tree: LexborHTMLParser | LexborNode) -> str:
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
    @cache
    def is_labelled(*labels: str | None) -> object:
        return is_named(DESCRIPTION.sub("", " ".join(label or "" for label in labels)))

    labelled = tree.css(_LABELLED)
    named = [node for node in labelled if is_labelled(*map(node.attributes.get, _LABELS))]
    for node in {node.mem_id: node for node in [*tree.css(selector), *named]}.values():
        # A wrapper may be named after its sidebar, and a page of small ads after those.
        is_most = len(node.text()) > max(page_size / 2, 300)
        if not (is_most or node.css_first("main, article, h1") or _heads_the_content(node)):
            node.decompose(recursive=False)


def _heads_the_content(node: LexborNode) -> bool:
    parent = node.parent
    return node.tag == "header" and bool(parent and parent.tag in ("article", "section", "main"))
