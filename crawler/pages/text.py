"""The text of an HTML page: its body's, less scripts and navigation."""

from selectolax.lexbor import LexborHTMLParser

from crawler.pages.page import Page

MAX_HEADINGS = 3

_MEDIA = "img, source, video, audio, iframe, embed, object"
_NOT_CONTENT = (
    "script, style, noscript, template, svg, iframe, nav, [role=navigation]:not(html, body)"
)
BLOCKS = frozenset(
    (
        "address article aside blockquote br button caption dd details div dl dt fieldset "
        "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main ol option p pre "
        "section summary table td th ul"
    ).split()
)


def read_text(tree: LexborHTMLParser, page: Page) -> None:
    """Spoils the tree."""
    page.media = [
        value
        for node in tree.css(_MEDIA)
        for name, value in node.attributes.items()
        if value and ("src" in name or name.startswith("data"))
    ]
    for node in reversed(tree.css(_NOT_CONTENT)):
        # A menu that was never closed holds the rest of the page.
        if node.tag in ("script", "style", "svg") or not node.css_first("main, article"):
            node.decompose(recursive=False)
    read_title(tree, page)
    if body := tree.body:
        # Words end at blocks, but run on through inline markup.
        for node in [node for node in body.traverse() if node.tag in BLOCKS]:
            node.insert_before(" ")
            node.insert_after(" ")
        page.text = tidy(body.text())
        headings = tree.tags("h1")[:MAX_HEADINGS] + tree.tags("h2")[:1]
        page.headings = [tidy(node.text()) for node in headings]


def read_title(tree: LexborHTMLParser, page: Page) -> None:
    if title := tree.css_first("title"):
        page.title = tidy(title.text())
        title.decompose()


def main_text_of(source: str) -> str:
    # It is slow, so only a topic asks for it.
    from resiliparse.extract.html2text import extract_plain_text

    return tidy(extract_plain_text(source, main_content=True, list_bullets=False, alt_texts=False))


def tidy(text: str) -> str:
    return " ".join(text.split())
