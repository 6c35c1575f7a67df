"""The text of an HTML page: its body's, less scripts and navigation."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.pages.elements import Elements, elements_of
from crawler.pages.page import Page

MAX_HEADINGS = 3
_TIDIED_AT_ONCE = 1_000_000
_PART = re.compile(rf".{{1,{_TIDIED_AT_ONCE}}}\S*", re.DOTALL)


def read_text(tree: LexborHTMLParser, page: Page, elements: Elements | None = None) -> None:
    """Spoils the tree."""
    elements = elements or elements_of(tree)
    page.media = [
        value
        for node in elements.media
        for name, value in node.attributes.items()
        if value and ("src" in name or name.startswith("data"))
    ]
    # Words end at blocks, but run on through inline markup.
    for node in elements.blocks:
        node.insert_before(b" ")
        node.insert_after(b" ")
    _remove(elements.not_content)
    _remove(tree.css("[role=navigation]:not(html, body)"))
    read_title(tree, page)
    if body := tree.body:
        page.text = tidy(body.text())
        headings = tree.tags("h1")[:MAX_HEADINGS] + tree.tags("h2")[:1]
        page.headings = [tidy(node.text()) for node in headings]


def _remove(nodes: list[LexborNode]) -> None:
    for node in reversed(nodes):
        # A menu that was never closed holds the rest of the page.
        if node.tag in ("script", "style", "svg") or not node.css_first("main, article"):
            node.decompose(recursive=False)


def read_title(tree: LexborHTMLParser, page: Page) -> None:
    if title := tree.css_first("title"):
        page.title = tidy(title.text())
        title.decompose()


def main_text_of(source: str) -> str:
    # It is slow, so only a topic asks for it.
    from resiliparse.extract.html2text import extract_plain_text

    return tidy(extract_plain_text(source, main_content=True, list_bullets=False, alt_texts=False))


def tidy(text: str) -> str:
    if len(text) <= _TIDIED_AT_ONCE:
        return " ".join(text.split())
    # A list of all its words would take twenty times the memory of the text.
    return " ".join(filter(None, (" ".join(part[0].split()) for part in _PART.finditer(text))))
