"""The content as a row of blocks, each with the headings that it stands under."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from turbohtml import Element, Node, parse_fragment

from crawler.pages.content.markdown import markdown_of
from crawler.pages.content.outline import BOX_TAGS
from crawler.pages.content.tree import HEADINGS, text_of
from crawler.pages.lines import tidy
from crawler.pages.names import is_note

Kind = Literal["heading", "paragraph", "list", "quote", "code", "table"]
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(HEADINGS, "heading"),
    "p": "paragraph",
    "ul": "list",
    "ol": "list",
    "blockquote": "quote",
    "pre": "code",
    "table": "table",
}
_ANY_BOX = ", ".join(sorted(BOX_TAGS))


class Heading(NamedTuple):
    level: int
    text: str
    anchor: str | None
    """The id that leads to it, as the page spells it."""


class Block(NamedTuple):
    kind: Kind
    markdown: str
    """Whole in itself. A table's has a row a line, after a header and a rule. A list or a quote
    may have fenced code in it."""
    headings: tuple[Heading, ...] = ()
    """From the outermost in. A heading's own is its last."""

    @property
    def anchor(self) -> str | None:
        """That of the nearest heading which has one."""
        return next((each.anchor for each in reversed(self.headings) if each.anchor), None)


def blocks_of(roots: Iterable[Element]) -> Iterator[Block]:
    """Of trees that have been reshaped for Markdown."""
    headings: tuple[Heading, ...] = ()
    for root in roots:
        for element in _units(root):
            if not (markdown := markdown_of(element)):
                continue
            kind = _KINDS.get(element.tag, "paragraph")
            if kind == "heading" and _heads_a_note(element):
                kind = "paragraph"  # What follows the note does not stand under it.
            elif kind == "heading":
                own = Heading(int(element.tag[1]), tidy(text_of([element])), element.attr("id"))
                headings = (*(each for each in headings if each.level < own.level), own)
            yield Block(kind, markdown, headings)


def markdown_in(roots: Iterable[Element]) -> str:
    """That of their blocks, with an empty line between."""
    return "\n\n".join(filter(None, (markdown_of(unit) for root in roots for unit in _units(root))))


def _heads_a_note(heading: Element) -> bool:
    parent = heading.parent
    return isinstance(parent, Element) and bool(is_note(parent.attr("class") or ""))


def _units(root: Element) -> Iterator[Element]:
    """The elements that are a block each, and a paragraph for each run of text between them."""
    stack = [iter(root)]
    run: list[Node] = []
    while stack:
        node = next(stack[-1], None)
        if node is not None and not (isinstance(node, Element) and _ends_a_run(node)):
            run.append(node)
            continue
        if any(isinstance(each, Element) or each.text.strip() for each in run):
            yield parse_fragment("".join(each.html for each in run), positions=False)
        run = []
        if node is None:
            stack.pop()
        elif node.tag in _KINDS or node.tag == "hr":
            yield node
        else:
            stack.append(iter(node))


def _ends_a_run(element: Element) -> bool:
    if element.tag in BOX_TAGS or element.tag == "hr":
        return True
    return not element.attr("href") and bool(element.select_one(_ANY_BOX))
