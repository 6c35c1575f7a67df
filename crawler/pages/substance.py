"""What must differ for a page to have changed: its content or its links, not a clock or advert.

To miss a change is the worse fault, so text that may be content counts as content.
"""

import re
import time
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode
from xxhash import xxh3_64_digest, xxh32_intdigest

from crawler.pages.clocks import without_clocks
from crawler.pages.content import read_content
from crawler.pages.document import Document, parse_html
from crawler.pages.first_edition import first_edition_of
from crawler.pages.lines import tidy
from crawler.pages.names import DESCRIPTION, is_advert, is_ornament, named
from crawler.pages.parts import parts_of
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
    fetched_at: float | None = None,
    main: str | None = None,
    edition: int = EDITION,
) -> Substance:
    """`fetched_at` is a Unix time, and is now if it is not given. Raises TooDeep."""
    now = time.time() if fetched_at is None else fetched_at
    if document.is_html:
        return _Html(document, canonicalizer, is_followed, now, edition).substance(main)
    if document.kind == "text/plain":
        return Substance(_digest(*document.robots_tags, without_clocks(document.verbatim, now)))
    return Substance(_digest(*document.robots_tags, xxh3_64_digest(document.body).hex()))


class _Html:
    def __init__(
        self,
        document: Document,
        canonicalizer: UrlCanonicalizer,
        is_followed: Callable[[Url], bool],
        now: float,
        edition: int,
    ) -> None:
        source = document.verbatim if edition == 1 else document.source
        if edition > 1 and has_shadow_roots(source):
            source = with_shadow_roots_shown(source)
        self._document, self._tree = document, parse_html(source)
        self._canonicalizer = canonicalizer
        self._resolve = LinkResolver(document.url.href, canonicalizer).resolve
        self._is_followed, self._now, self._edition = cache(is_followed), now, edition

    def substance(self, main: str | None) -> Substance:
        """Spoils the tree."""
        tree = self._tree
        heads = [*self._document.robots_tags, *(node.html or "" for node in tree.css(_HEADS))]
        tree.strip_tags(["script", "style", "template"])
        size = len(tree.body.text()) if tree.body else 0
        _remove(tree, "a[rel~=sponsored], [data-ad-slot], [data-ad]", is_advert, size)
        parts = parts_of(tree.body) if tree.body and self._edition > 1 else []
        core_links, *parts_links = self._followed_in(parts)
        links = core_links.union(*parts_links)
        _remove(tree, _MARGINS[self._edition], _IS_MARGIN, size)
        # Of links that leave the crawl, only those in the text: a bare picture may be an advert.
        for node in tree.css("a[href]"):
            if not node.text(strip=True):
                node.decompose(recursive=False)
        if self._edition == 1:
            links, picture = links | self._links(tree.css("a[href]")), _main_picture(tree)
            page = first_edition_of(tree)
            return Substance(self._whole(heads, links, picture, page.title, page.text))
        heading = tidy(h1.text()) if (h1 := tree.css_first("h1")) else ""
        if main and (content := read_content(self._document, main)).is_selected:
            whole = self._whole(heads, links, "", content.title, content.text)
            core = self._whole(heads, core_links, "", content.title, content.text)
            digests = [_digest(*self._keys_of(each)) for each in parts_links]
        else:
            links, picture = links | self._links(tree.css("a[href]")), _main_picture(tree)
            body = (tree.html or "").encode(errors="replace")
            cleaned = Document(self._document.url, _UTF8_HTML, body)
            content = read_content(cleaned, keeps_doubtful=True)
            whole = self._whole(heads, links, picture, content.title, content.text)
            digests = list(map(self._take_out, parts, parts_links))
            core = _digest(*heads, self._take_out(tree.root, core_links).hex())
        name = xxh32_intdigest(_digest(content.title, heading))
        return Substance(whole, core, tuple(map(xxh32_intdigest, digests)), name)

    def _whole(
        self, heads: list[str], links: set[Url], picture: str, title: str, text: str
    ) -> bytes:
        # A clock's label, date and time may each be a block. Of layout, only indentation counts.
        text = without_clocks(_UNINDENTED_LINE.sub(" ", text), self._now)
        return _digest(
            *heads, *self._keys_of(links), picture, without_clocks(title, self._now), text
        )

    def _keys_of(self, links: set[Url]) -> list[str]:
        url, canonicalizer = self._document.url, self._canonicalizer
        known = session_ids_of(url, canonicalizer)
        session_ids = session_ids_among(links, url, known, False, canonicalizer)
        return sorted({canonicalizer.without(link, session_ids).key.hex() for link in links})

    def _followed_in(self, parts: list[LexborNode]) -> list[set[Url]]:
        """Outside the parts, and then in each."""
        inside = [part.css(_LINKS) for part in parts]
        taken = {node.mem_id for nodes in inside for node in nodes}
        outside = [node for node in self._tree.css(_LINKS) if node.mem_id not in taken]
        return [set(filter(self._is_followed, self._links(each))) for each in (outside, *inside)]

    def _links(self, nodes: list[LexborNode]) -> set[Url]:
        hrefs = {node.attrs.sget("href") or node.attrs.sget("src") for node in nodes}
        return {url for url in map(self._resolve, hrefs) if isinstance(url, Url)}

    def _take_out(self, node: LexborNode | None, followed: set[Url]) -> bytes:
        """A digest of all that is in it. Of a margin, which has gone by now, only links count."""
        root = self._tree.root
        if not (node and root and _is_in(node, root)):
            return _digest(*self._keys_of(followed))
        links = followed | self._links(node.css("a[href]"))
        text = without_clocks(tidy(node.text(separator=" ")), self._now)
        code = [each.text() for each in node.css("pre")]
        digest = _digest(*self._keys_of(links), _main_picture(node), text, *code)
        if node.mem_id != root.mem_id:
            node.decompose(recursive=False)
        return digest


def _is_in(node: LexborNode | None, root: LexborNode) -> bool:
    while node and node.mem_id != root.mem_id:
        node = node.parent
    return node is not None


def _digest(*lines: str) -> bytes:
    return xxh3_64_digest("\n".join(lines).encode(errors="replace"))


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
