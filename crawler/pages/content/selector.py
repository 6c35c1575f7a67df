"""The user's own choice of a page's content, by a CSS selector."""

from turbohtml import Element, Node, SelectorSyntaxError

from crawler.errors import CrawlError

_PARTS_OF_TABLES = ("td", "th", "tr", "tbody", "thead", "tfoot", "caption")


def check_selector(selector: str) -> str:
    try:
        Element("p").select(selector)
    except (SelectorSyntaxError, ValueError) as error:
        raise CrawlError(f"The main content cannot be chosen by an {error}.") from None
    return selector


def take_selected(page: Node, selector: str) -> Element | None:
    """All that matches, moved into one new element. None if nothing does."""
    root = Element("div")
    for element in page.select(selector):
        if root not in element.ancestors:
            if element.tag in _PARTS_OF_TABLES:
                element.tag = "div"
            root.append(Element("div", children=[element]))
    return root if len(root) else None
