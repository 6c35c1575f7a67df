"""The content as a row of blocks, each with the headings that it stands under."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal, NamedTuple

from turbohtml import Element, Node, parse_fragment

from crawler.pages.content.markdown import markdown_of, writer_for
from crawler.pages.content.outline import BOX_TAGS
from crawler.pages.content.tree import HEADINGS, text_of
from crawler.pages.elements import holders_of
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
_BLOCKS, _PLAIN = BOX_TAGS | {"hr"}, ("div", "dt", "dd")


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
                own = Heading(int(element.tag[1]), tidy(text_of(element)), element.attr("id"))
                headings = (*(each for each in headings if each.level < own.level), own)
            yield Block(kind, markdown, headings)


def markdown_in(roots: Iterable[Element]) -> str:
    """That of their blocks, with an empty line between."""
    each = (map(writer_for(root), _units(root)) for root in roots)
    return "\n\n".join(filter(None, chain.from_iterable(each)))


def _heads_a_note(heading: Element) -> bool:
    parent = heading.parent
    return isinstance(parent, Element) and bool(is_note(parent.attr("class") or ""))


def _units(root: Element) -> Iterator[Element]:
    """The elements that are a block each, and a paragraph for each run of text between them."""
    stack, holders = [iter(root)], holders_of(root.iter_elements(_BLOCKS))
    run: list[Node] = []
    while stack:
        block = None
        for node in stack[-1]:
            if type(node) is not Element:
                if run or node.text.strip():
                    run.append(node)
            elif node.tag in _BLOCKS or (node in holders and not node.attr("href")):
                block = node
                break
            else:
                run.append(node)
        if run:
            yield parse_fragment("".join([each.html for each in run]), positions=False)
            run = []
        if block is None:
            stack.pop()
        elif (tag := block.tag) in _KINDS or tag == "hr":
            yield block
        elif tag in _PLAIN and block not in holders:
            block.tag = "div"  # It is one run, and so need not be copied.
            yield block
        else:
            stack.append(iter(block))
