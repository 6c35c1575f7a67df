"""The text of an HTML page: its body's, less scripts and navigation."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.pages.elements import Elements, elements_of
from crawler.pages.lines import tidy
from crawler.pages.page import Page

MAX_HEADINGS = 3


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
