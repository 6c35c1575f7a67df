"""The text of an HTML page: its body's, less scripts and navigation."""

from collections.abc import Iterator
from functools import cache
from itertools import islice

from turbohtml import Document, Element, Node, Text

from crawler.pages.document import parse_tree
from crawler.pages.elements import (
    BLOCK_TAGS,
    RARE_BLOCKS,
    Elements,
    elements_of,
    holders_of,
    remove_templates,
)
from crawler.pages.lines import LINE, MARKS, lines_of, tidy
from crawler.pages.page import Page
from crawler.pages.regions import Regions
from crawler.pages.unshown import is_noscript_content

MAX_HEADINGS = 3
# The first three only save time.
_INLINE = f"a, code, span, :not({', '.join([*BLOCK_TAGS, 'tr', *sorted(RARE_BLOCKS)])})"
_NO_TEXT = "//comment() | //processing-instruction()"


def read_text(tree: Document, page: Page, elements: Elements) -> None:
    """Spoils the tree, which must have no templates."""
    page.media = [source for node in elements.media for source in _sources_of(node)]
    page.has_new_text = bool(elements.rare)
    regions = Regions(tree, elements)
    stand_ins = _remove_all_but_content(tree, elements)
    # Not one that has gone with a drawing.
    titles = (node for node in elements.landmarks if node.tag == "title")
    _take_title(next((node for node in titles if tree in node.ancestors), None), page)
    if not (body := tree.find("body")):
        return
    page.has_new_text |= _sift_stand_ins(stand_ins, body)
    _leave_only_blocks(body, elements)
    page.headings = [
        *islice(_headings(elements, "h1", body), MAX_HEADINGS),
        *islice(_headings(elements, "h2", body), 1),
    ]
    regions.mark()
    page.text, page.own_text = regions.texts_in(_marked_text_of(body))
    page.own_media = regions.own_media


def text_in(markup: str) -> Page:
    """A page with only what `read_text` gives it. Raises TooDeep."""
    remove_templates(tree := parse_tree(markup))
    read_text(tree, page := Page(), elements_of(tree))
    return page


def is_source(attribute: str) -> bool:
    """Whether it may name a picture, a film or a frame."""
    return "src" in attribute or attribute.startswith("data")


def read_title(tree: Document, page: Page) -> None:
    _take_title(tree.find("title"), page)


def _sources_of(node: Element) -> Iterator[str]:
    return filter(None, map(node.attr, filter(is_source, node.attrs)))


def _take_title(title: Element | None, page: Page) -> None:
    if title:
        page.title = tidy(title.text)
        title.extract()


def _remove_all_but_content(tree: Document, elements: Elements) -> list[Element]:
    """Returns the stand-ins for scripts, which may yet be content."""
    # A menu that was never closed holds the rest of the page.
    contents = [node for node in elements.landmarks if node.tag in ("main", "article")]
    holders = holders_of(contents).union(contents)
    stand_ins = []
    for node in [*elements.not_content, *tree.select("[role=navigation]")][::-1]:
        tag = node.tag
        if tag in ("html", "body") or (node in holders and tag != "svg"):
            continue
        if tag == "noscript":
            stand_ins.append(node)
        elif tag in MARKS and node.parent:
            node.replace_with(Text(LINE))  # A block still ends the words beside it.
        else:
            node.extract()
    return stand_ins


def _leave_only_blocks(body: Element, elements: Elements) -> None:
    """Words end at blocks, but run on through inline markup. Each text that is left is a line."""
    for node in elements.marked:
        if node.parent:
            before, after = MARKS[node.tag]
            node.insert_before(Text(before))
            if after:
                node.insert_after(Text(after))
    for remark in list(body.xpath_iter(_NO_TEXT)):
        assert isinstance(remark, Node)
        remark.extract()
    body.strip_tags(_INLINE)
    body.normalize()


def _marked_text_of(block: Element) -> str:
    return LINE.join(block.strings)


def _headings(elements: Elements, tag: str, body: Element) -> Iterator[str]:
    """Those that have not been taken out."""
    for node in elements.headings:
        if node.tag == tag and body in node.ancestors:
            yield tidy(lines_of(_marked_text_of(node)))


def _sift_stand_ins(stand_ins: list[Element], body: Element) -> bool:
    """Whether one was kept for its text alone."""
    is_any_kept, page_length = False, cache(lambda: len(tidy(body.text)))
    for node in stand_ins:
        if is_noscript_content(tidy(node.text), page_length):
            is_any_kept = True
        else:
            node.extract()
    return is_any_kept
