"""The links of a response that lead to other pages."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from urllib.parse import unquote

from turbohtml import Document, Element, Node, Text

from crawler.pages.document import parse_tree
from crawler.pages.elements import BLOCKS, LINK_TAGS, attributes_of, remove_templates
from crawler.pages.embedded import is_inner_page
from crawler.pages.lines import tidy
from crawler.pages.nesting import TooDeep
from crawler.pages.page import Page
from crawler.web.link_header import links_in_header
from crawler.web.media import HTML, media_type, type_by_name
from crawler.web.urls import LinkResolver, Url, UrlCanonicalizer

MAX_LINKS = 100_000
CONTEXT_LENGTH = 100
MERGED = "merged"
"""The rule for a link that is taken for another spelling of a URL."""

_NEIGHBOURS = frozenset(["next", "prev", "previous"])
REFRESH = re.compile(r"\s*([\d.]+)[\s;,]+(?:url\s*=\s*)?(?:'([^']*)|\"([^\"]*)|(.+))", re.I | re.S)


class LinkReader:
    """Fills in one page's links, its refresh and its canonical URL. Its headers come first."""

    def __init__(
        self, page: Page, url: Url, canonicalizer: UrlCanonicalizer, obeys_nofollow: bool
    ) -> None:
        self._page, self._url, self._canonicalizer = page, url, canonicalizer
        self._obeys_nofollow = obeys_nofollow
        self._ids: set[str | None] | None = None

    def read_headers(self, link: str, refresh: str) -> None:
        resolver = LinkResolver(self._url.href, self._canonicalizer)
        hrefs = [self._refresh_href(refresh, resolver)]
        for href, parameters in links_in_header(link):
            hrefs.append(self._related_href(href, parameters, resolver))
        self._page.links = distinct_urls(filter(None, hrefs), resolver, self._url, self._page)

    def read_elements(
        self, tree: Document, resolver: LinkResolver, anchors: bool
    ) -> Iterator[tuple[str, Element]]:
        """Returns each link that is followed, with its element."""
        page, has_routes = self._page, self._canonicalizer.has_routes
        followed: list[str] = []
        barred: list[str] = []
        sources: list[Element] = []
        nodes = list(tree.iter_elements(LINK_TAGS))
        for node in nodes:
            if node.tag == "a":
                href = node.attr("href") or node.attr("xlink:href")
            elif node.attr("srcdoc") is not None:
                nodes.extend(self._inner_links(node, resolver))
                href = node.attr("src")
            else:
                href = self._other_href(node, resolver)
            if not href:
                continue
            if "#" in href:
                href = self._without_section(href, tree) if has_routes else href.partition("#")[0]
            rel = node.attr("rel")
            if rel and self._obeys_nofollow and "nofollow" in _relations(rel):
                barred.append(href)
            else:
                followed.append(href)
                sources.append(node)
        of_headers = [url.href for url in page.links]
        page.links = distinct_urls(followed + of_headers, resolver, self._url, page)
        if barred:
            keys = {link.key for link in page.links}
            urls = distinct_urls(barred, resolver, self._url, page)
            page.barred = [url for url in urls if url.key not in keys]
        if anchors:
            self._read_anchors(zip(followed[:MAX_LINKS], sources, strict=False), resolver)
        return zip(followed[:MAX_LINKS], sources, strict=False)

    def _read_anchors(self, links: Iterable[tuple[str, Element]], resolver: LinkResolver) -> None:
        page = self._page
        texts: dict[bytes, list[str]] = {link.key: [] for link in page.links}
        for href, node in links:
            if isinstance(target := resolver.resolve(href), Url) and target.key in texts:
                texts[target.key].append(node.text)
                if target.key not in page.contexts:
                    page.contexts[target.key] = _context_of(node)
        page.anchors = {key: tidy(" ".join(dict.fromkeys(each))) for key, each in texts.items()}

    def _inner_links(self, frame: Element, resolver: LinkResolver) -> Iterator[Element]:
        """Of the page in a `srcdoc`, whose head says nothing of the page around it."""
        source = frame.attr("srcdoc") or ""
        if not is_inner_page(frame.tag, "srcdoc", source):
            return
        try:
            tree = parse_tree(source)
        except TooDeep:
            return
        remove_templates(tree)
        base = tree.select_one("base[href]")
        base_url = resolver.resolve(base.attr("href") or "") if base else None
        for node in list(tree.iter_elements(LINK_TAGS)):
            if node.tag in ("meta", "link"):
                continue
            if isinstance(base_url, Url):
                self._make_absolute(node, base_url.href)
            yield node

    def _make_absolute(self, node: Element, base: str) -> None:
        for name in ("href", "src", "data"):
            if (href := node.attr(name)) and (url := self._canonicalizer.parse(href, base)):
                node.attrs[name] = url.href

    def _without_section(self, href: str, tree: Document) -> str:
        """Some routers name a section of the page that they show as `#/guide?id=section`."""
        route, _, section = href.rpartition("?id=")
        if "#" not in route:
            return href
        if self._ids is None:
            self._ids = {node.attr("id") for node in tree.select("[id]")}
        return route if unquote(section) in self._ids else href

    def _other_href(self, node: Element, resolver: LinkResolver) -> str | None:
        tag, attributes = node.tag, attributes_of(node)
        if tag == "meta":
            if (attributes.get("http-equiv") or "").strip().lower() != "refresh":
                return None
            is_fallback = _tag_of(node.parent) == "noscript"
            return self._refresh_href(attributes.get("content") or "", resolver, is_fallback)
        if tag == "link":
            if "href" not in attributes:
                return None
            return self._related_href(attributes["href"] or "", attributes, resolver)
        if tag in ("object", "embed"):
            href = attributes.get("data" if tag == "object" else "src") or ""
            kind = media_type(attributes.get("type") or "") or type_by_name(href)
            return href if kind in HTML or not (kind or href.startswith("data:")) else None
        return attributes.get("href" if tag == "area" else "src")

    def _related_href(
        self, href: str, attributes: Mapping[str, str | None], resolver: LinkResolver
    ) -> str | None:
        """Of a `link` element or a `Link` header, if that names a page to follow."""
        relations = _relations(attributes.get("rel"))
        if "canonical" in relations and isinstance(target := resolver.resolve(href), Url):
            self._page.canonical = self._page.canonical or target.href
        if "alternate" in relations and attributes.get("hreflang"):
            return href if media_type(attributes.get("type") or HTML[0]) in HTML else None
        return None if _NEIGHBOURS.isdisjoint(relations) else href

    def _refresh_href(
        self, content: str, resolver: LinkResolver, is_fallback: bool = False
    ) -> str | None:
        if not (refresh := REFRESH.match(content)):
            return None
        href = refresh[2] or refresh[3] or refresh[4] or ""
        is_at_once = not refresh[1].strip("0.") and not is_fallback
        if is_at_once and isinstance(target := resolver.resolve(href), Url):
            self._page.refresh = self._page.refresh or target
        return href


def distinct_urls(hrefs: Iterable[str], resolver: LinkResolver, own: Url, page: Page) -> list[Url]:
    """In order, and without the page itself. What is left out is counted in `page.drops`."""
    distinct = list(dict.fromkeys(hrefs))
    if len(distinct) > MAX_LINKS:
        page.count_drop("too many links", len(distinct) - MAX_LINKS)
    urls: dict[bytes, Url] = {own.key: own}
    for target in map(resolver.resolve, distinct[:MAX_LINKS]):
        if not isinstance(target, Url):
            page.count_drop(target.value)
        elif (first := urls.setdefault(target.key, target)) is not target and first != target:
            page.count_drop(MERGED)
    return list(urls.values())[1:]


def _context_of(link: Node) -> str:
    """The text on both sides, up to the next link or the end of the block."""
    while not (link.previous_sibling or link.next_sibling):
        if not link.parent or _tag_of(link.parent) in BLOCKS:
            break
        link = link.parent
    sides = []
    for siblings, way in ((link.previous_siblings, -1), (link.next_siblings, 1)):
        texts: list[str] = []
        for node in islice(siblings, 5):
            if (tag := _tag_of(node)) == "a" or tag in BLOCKS:
                break
            if isinstance(node, Text | Element) and tag not in ("script", "style"):
                texts.append(node.text)
        sides.append("".join(texts[::way]))
    return tidy(f"{sides[0][-CONTEXT_LENGTH:]} {sides[1][:CONTEXT_LENGTH]}")


def _tag_of(node: Node | None) -> str:
    return node.tag if isinstance(node, Element) else ""


def _relations(rel: str | None) -> list[str]:
    return (rel or "").lower().replace(",", " ").split()
