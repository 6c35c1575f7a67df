"""The text of an HTML page: its body's, less scripts and navigation."""

from selectolax.lexbor import LexborHTMLParser

from crawler.pages.page import Page

MAX_HEADINGS = 3

_NOT_CONTENT = (
    "script, style, noscript, template, svg, iframe, nav, [role=navigation]:not(html, body)"
)
_BLOCKS = frozenset(
    (
        "address article aside blockquote br button caption dd details div dl dt fieldset "
        "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main ol option p pre "
        "section summary table td th ul"
    ).split()
)


def read_text(tree: LexborHTMLParser, page: Page) -> None:
    """Spoils the tree."""
    for node in reversed(tree.css(_NOT_CONTENT)):
        node.decompose(recursive=False)
    if title := tree.css_first("title"):
        page.title = tidy(title.text())
        title.decompose()
    if body := tree.body:
        # Words end at blocks, but run on through inline markup.
        for node in [node for node in body.traverse() if node.tag in _BLOCKS]:
            node.insert_before(" ")
            node.insert_after(" ")
        page.text = tidy(body.text())
        page.headings = [tidy(node.text()) for node in tree.tags("h1")[:MAX_HEADINGS]]
        page.images = [node.attrs.sget("src") for node in tree.tags("img")]


def tidy(text: str) -> str:
    return " ".join(text.split())
