"""The links of an HTML page that lead to other pages."""

import re
from collections.abc import Iterable
from operator import attrgetter

from selectolax.lexbor import LexborNode

from crawler.pages.elements import BLOCKS, tag_id
from crawler.pages.lines import tidy
from crawler.pages.page import Page
from crawler.web.urls import LinkResolver, Url

MAX_LINKS = 100_000
CONTEXT_LENGTH = 100

_ANCHOR = tag_id("a")
REFRESH = re.compile(r"\s*([\d.]+)[\s;,]+(?:url\s*=\s*)?(?:'([^']*)|\"([^\"]*)|(.+))", re.I | re.S)


def read_links(
    nodes: list[LexborNode], resolver: LinkResolver, url: Url, page: Page, anchors: bool
) -> None:
    followed: list[str] = []
    barred: list[str] = []
    sources: list[LexborNode] = []
    for node in nodes:
        attributes, is_anchor = node.attributes, node.tag_id == _ANCHOR
        if not (href := attributes.get("href") if is_anchor else _other_href(node, resolver, page)):
            continue
        if "#" in href:
            href = href.partition("#")[0]
        if "rel" in attributes and "nofollow" in _relations(node):
            barred.append(href)
        else:
            followed.append(href)
            sources.append(node)
    page.links = distinct_urls(followed, resolver, url, page)
    if barred:
        keys = {link.key for link in page.links}
        page.barred = [u for u in distinct_urls(barred, resolver, url, page) if u.key not in keys]
    if anchors:
        texts: dict[bytes, list[str]] = {link.key: [] for link in page.links}
        for href, node in zip(followed[:MAX_LINKS], sources, strict=False):
            if isinstance(target := resolver.resolve(href), Url) and target.key in texts:
                texts[target.key].append(node.text())
                if target.key not in page.contexts:
                    page.contexts[target.key] = _context_of(node)
        page.anchors = {key: tidy(" ".join(dict.fromkeys(each))) for key, each in texts.items()}


def distinct_urls(hrefs: Iterable[str], resolver: LinkResolver, own: Url, page: Page) -> list[Url]:
    """In order, and without the page itself. What is left out is counted in `page.drops`."""
    distinct = list(dict.fromkeys(hrefs))
    if len(distinct) > MAX_LINKS:
        page.drops["too many links"] += len(distinct) - MAX_LINKS
    urls: dict[bytes, Url] = {own.key: own}
    for target in map(resolver.resolve, distinct[:MAX_LINKS]):
        if isinstance(target, Url):
            urls.setdefault(target.key, target)
        else:
            page.drops[target.value] += 1
    return list(urls.values())[1:]


def _context_of(link: LexborNode) -> str:
    """The text on both sides, up to the next link or the end of the block."""
    while not (link.prev or link.next) and link.parent and link.parent.tag not in BLOCKS:
        link = link.parent
    sides = []
    for step, way in ((attrgetter("prev"), -1), (attrgetter("next"), 1)):
        texts: list[str] = []
        node = step(link)
        while node and len(texts) < 5 and node.tag != "a" and node.tag not in BLOCKS:
            texts.append(node.text() if node.tag not in ("script", "style", "-comment") else "")
            node = step(node)
        sides.append("".join(texts[::way]))
    return tidy(f"{sides[0][-CONTEXT_LENGTH:]} {sides[1][:CONTEXT_LENGTH]}")


def _other_href(node: LexborNode, resolver: LinkResolver, page: Page) -> str | None:
    attributes = node.attrs
    if node.tag == "meta":
        return _refresh_href(node, resolver, page)
    if node.tag != "link":
        return attributes.get("href" if node.tag == "area" else "src")
    relations, href = _relations(node), attributes.sget("href")
    is_canonical = "canonical" in relations and "href" in attributes
    if is_canonical and isinstance(target := resolver.resolve(href), Url):
        page.canonical = page.canonical or target.href
    return href if "next" in relations else None


def _refresh_href(node: LexborNode, resolver: LinkResolver, page: Page) -> str | None:
    is_refresh = node.attrs.sget("http-equiv").strip().lower() == "refresh"
    if not is_refresh or not (refresh := REFRESH.match(node.attrs.sget("content"))):
        return None
    href = refresh[2] or refresh[3] or refresh[4] or ""
    is_at_once = not refresh[1].strip("0.") and not (node.parent and node.parent.tag == "noscript")
    if is_at_once and isinstance(target := resolver.resolve(href), Url):
        page.refresh = page.refresh or target
    return href


def _relations(node: LexborNode) -> list[str]:
    return node.attrs.sget("rel").lower().replace(",", " ").split()
