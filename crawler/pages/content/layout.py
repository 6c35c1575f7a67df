"""A page that has been parsed and outlined, before its content is chosen."""

from functools import cached_property

from turbohtml import Node
from xxhash import xxh3_64_intdigest

from crawler.pages.content import tree
from crawler.pages.content.outline import Outline, outline_of
from crawler.pages.content.selector import take_selected
from crawler.pages.document import Document
from crawler.pages.nesting import TooDeep
from crawler.pages.pieces import is_too_large_for_a_tree
from crawler.pages.words import without_digits

_PLAYERS = ("iframe", "video", "audio", "source", "embed", "object")


class Layout:
    """It serves the site's template first, and is then spoilt by the choice of the content."""

    def __init__(
        self, document: Document, main: str | None = None, page: Node | None = None
    ) -> None:
        """`page` is a tree of the document that may be spoilt, if there is one. Raises TooDeep."""
        page = page or tree.parse(document.source)
        self.head = tree.head_of(page, document.url.href)
        selected = take_selected(page, main) if main else None
        self.root, self.is_selected = selected or tree.body_of(page), bool(selected)
        players = self.root.iter_elements(_PLAYERS)
        self.films = [each.attr("src") or each.attr("data") or "" for each in players]
        tree.clean(self.root)

    @cached_property
    def outline(self) -> Outline:
        tree.remove_margins(self.root)
        return outline_of(self.root)

    @cached_property
    def marks(self) -> list[int]:
        """A hash of each box's text with its place. 0 for a box with no text of its own."""
        outline = self.outline
        # Further classes, and numbers, differ from page to page.
        styles = {each: without_digits(each.partition(" ")[0]) for each in set(outline.classes)}
        classes = outline.classes
        boxes = zip(outline.texts, outline.places, outline.parents, strict=True)
        return [
            xxh3_64_intdigest(f"{place} {styles[classes[up]]} {text}".encode(errors="replace"))
            if text
            else 0
            for text, place, up in boxes
        ]


def layout_of(document: Document) -> Layout | None:
    """None if it cannot have one."""
    if not document.is_html or is_too_large_for_a_tree(document.source):
        return None
    try:
        return Layout(document)
    except TooDeep:
        return None
