"""A page's text as the first release read it: on one line, with no stand-in for a script.

Jobs have stored hashes of it, so nothing here may change.
"""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.pages.elements import BLOCKS, elements_of
from crawler.pages.lines import tidy
from crawler.pages.page import Page
from crawler.pages.text import MAX_HEADINGS, read_title, sources_of


def first_edition_of(tree: LexborHTMLParser) -> Page:
    """Spoils the tree."""
    page = Page(media=sources_of(elements_of(tree).media))
    for node in tree.css(", ".join(BLOCKS)):
        node.insert_before(b" ")
        node.insert_after(b" ")
    _remove(tree.css("script, style, noscript, template, svg, iframe, nav"))
    _remove(tree.css("[role=navigation]:not(html, body)"))
    read_title(tree, page)
    if body := tree.body:
        page.text = tidy(body.text())
        headings = tree.tags("h1")[:MAX_HEADINGS] + tree.tags("h2")[:1]
        page.headings = [tidy(node.text()) for node in headings]
    return page


def _remove(nodes: list[LexborNode]) -> None:
    for node in reversed(nodes):
        if node.tag in ("script", "style", "svg") or not node.css_first("main, article"):
            node.decompose(recursive=False)
