"""The text of an HTML page: its body's, less scripts and navigation."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.pages.elements import Elements, ancestors_of, elements_of, tag_id
from crawler.pages.lines import MARKS, lines_of, tidy
from crawler.pages.page import Page
from crawler.pages.regions import Regions
from crawler.pages.unshown import is_noscript_content

MAX_HEADINGS = 3
_MARKS = {tag_id(tag): (before.encode(), after.encode()) for tag, (before, after) in MARKS.items()}
_MENU_ROLE = re.compile(rb"navigation(?<=[=\"']navigation)")
_TITLE, _H1, _H2 = map(tag_id, ("title", "h1", "h2"))
_CONTENT = (tag_id("main"), tag_id("article"))


def read_text(tree: LexborHTMLParser, page: Page, elements: Elements | None = None) -> None:
    """Spoils the tree."""
    elements = elements or elements_of(tree)
    page.media, page.has_new_text = sources_of(elements.media), bool(elements.rare)
    regions = Regions(elements)
    # Words end at blocks, but run on through inline markup.
    for node in elements.blocks:
        before, after = _MARKS[node.tag_id]
        node.insert_before(before)
        if after:
            node.insert_after(after)
    # A menu that was never closed holds the rest of the page.
    holders = ancestors_of(node for node in elements.landmarks if node.tag_id in _CONTENT)
    stand_ins = []
    for node in [*elements.not_content, *_other_menus(tree)][::-1]:
        tag = node.tag
        if tag in ("html", "body") or (node.mem_id in holders and tag != "svg"):
            continue
        if tag == "noscript":
            stand_ins.append(node)
        elif node.parent:
            node.decompose(recursive=False)
    # Not one that has gone with a drawing.
    titles = (node for node in elements.landmarks if node.tag_id == _TITLE)
    _take_title(next((node for node in titles if _is_in(node, tree.root)), None), page)
    if body := tree.body:
        page.has_new_text |= _sift_stand_ins(stand_ins, body)
        page.headings = [
            *islice(_headings(elements, _H1, body), MAX_HEADINGS),
            *islice(_headings(elements, _H2, body), 1),
        ]
        page.text, page.own_text = regions.texts_of(body)
        page.own_media = regions.own_media


def sources_of(media: list[LexborNode]) -> list[str]:
    return [
        value
        for node in media
        for name, value in node.attributes.items()
        if value and ("src" in name or name.startswith("data"))
    ]


def read_title(tree: LexborHTMLParser, page: Page) -> None:
    _take_title(tree.css_first("title"), page)


def _take_title(title: LexborNode | None, page: Page) -> None:
    if title:
        page.title = tidy(title.text())
        title.decompose()


def _text_of(node: LexborNode) -> str:
    return lines_of(node.text())


def _other_menus(tree: LexborHTMLParser) -> list[LexborNode]:
    """Those that are no `nav`. A look at the source spares most pages a walk of the tree."""
    source = tree.raw_html
    for found in _MENU_ROLE.finditer(source):
        tag = source.rfind(b"<", max(found.start() - 200, 0), found.start())
        if tag < 0 or not source.startswith(b"<nav ", tag):
            return tree.css("[role=navigation]")
    return []


def _is_in(node: LexborNode, root: LexborNode | None) -> bool:
    return bool(root and root.mem_id in ancestors_of([node]))


def _headings(elements: Elements, tag: int, body: LexborNode) -> Iterator[str]:
    """Those that have not been taken out."""
    for node in elements.landmarks:
        if node.tag_id == tag and _is_in(node, body):
            yield tidy(_text_of(node))


def _sift_stand_ins(stand_ins: list[LexborNode], body: LexborNode) -> bool:
    """Whether one was kept for its text alone."""
    is_any_kept, page_length = False, cache(lambda: len(_text_of(body)))
    for node in stand_ins:
        if is_noscript_content(_text_of(node), page_length):
            is_any_kept = True
        else:
            node.decompose(recursive=False)
    return is_any_kept
