"""A page's text as the first release read it: on one line, with no stand-in for a script.

Jobs have stored hashes of it, so nothing here may change.
"""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.pages.elements import BLOCKS
from crawler.pages.lines import tidy
from crawler.pages.page import Page
from crawler.pages.text import MAX_HEADINGS, is_source


def first_edition_of(tree: LexborHTMLParser) -> Page:
    """Spoils the tree."""
    media = tree.css("img, source, video, audio, iframe, embed, object")
    given = (pair for node in media for pair in node.attributes.items())
    page = Page(media=[value for name, value in given if value and is_source(name)])
    for node in tree.css(", ".join(BLOCKS)):
        node.insert_before(b" ")
        node.insert_after(b" ")
    _remove(tree.css("script, style, noscript, template, svg, iframe, nav"))
    _remove(tree.css("[role=navigation]:not(html, body)"))
    if title := tree.css_first("title"):
        page.title = tidy(title.text())
        title.decompose()
    if body := tree.body:
        page.text = tidy(body.text())
        headings = tree.tags("h1")[:MAX_HEADINGS] + tree.tags("h2")[:1]
        page.headings = [tidy(node.text()) for node in headings]
    return page


def _remove(nodes: list[LexborNode]) -> None:
    for node in reversed(nodes):
        if node.tag in ("script", "style", "svg") or not node.css_first("main, article"):
            node.decompose(recursive=False)
