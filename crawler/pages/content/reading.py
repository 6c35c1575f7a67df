"""A document in, its content out."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from turbohtml import Element, Node, Text

from crawler.pages.content import tree
from crawler.pages.content.blocks import Block, blocks_of, markdown_in
from crawler.pages.content.boxes import Boxes
from crawler.pages.content.choice import doubtful_boxes, dropped_boxes
from crawler.pages.content.layout import Layout
from crawler.pages.content.learning import TemplateLearner
from crawler.pages.content.markdown import markdown_of, reshape
from crawler.pages.content.model import chances_of
from crawler.pages.content.outline import Outline
from crawler.pages.content.selector import take_selected
from crawler.pages.content.template import Template, recurring
from crawler.pages.document import Document
from crawler.pages.lines import as_typed
from crawler.pages.lockstep import Steps, alone, together
from crawler.pages.pieces import is_too_large_for_a_tree, pieces_of

_SHORTEST_REST = 200
_PARAGRAPH = re.compile(r"[^\n]++(?:\n[^\n]++){0,200}+")


class Content(ABC):
    """Markdown and blocks are made only when they are asked for."""

    title: str = ""
    description: str = ""
    """As the page declares it."""
    is_selected: bool = False
    """Whether the user's selector found it."""
    text: str = ""
    """A block a line, a table's row a line with tabs between its cells, and code as typed."""

    @property
    @abstractmethod
    def markdown(self) -> str:
        """CommonMark with GFM tables, fenced code and absolute links."""

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """In order. `markdown` is theirs, with an empty line between."""

    @property
    def media(self) -> list[str]:
        """The sources of its pictures and of the page's films, as written."""
        return []

    @property
    def rest(self) -> str:
        """What was left out, less menus and the site's template, if that is more than a line."""
        return ""


def read_content(
    document: Document,
    main: str | None = None,
    template: Template | TemplateLearner = frozenset(),
    keeps_doubtful: bool = False,
) -> Content:
    """`main` is a CSS selector, which decides on any page where it matches. Raises TooDeep.

    With `keeps_doubtful`, only what is all but certain to be something else is left out.
    """
    return alone(reading_content(document, main, template, keeps_doubtful))


def reading_content(
    document: Document,
    main: str | None,
    template: Template | TemplateLearner,
    keeps_doubtful: bool = False,
    page: Node | None = None,
) -> Steps[Content]:
    """`read_content` for pages in lockstep, which is much quicker. `page` is as for a `Layout`."""
    if not document.is_html:
        return PlainContent(document.source if document.kind.startswith("text/") else "")
    if is_too_large_for_a_tree(document.source):
        return _LargeContent(document, main)
    layout = Layout(document, main, page)
    if isinstance(template, TemplateLearner):
        template = template.template_for(document.url.origin, layout)
    return (yield from choosing_content(layout, template, keeps_doubtful))


def choosing_content(
    layout: Layout, template: Template, keeps_doubtful: bool = False
) -> Steps[Content]:
    """Spoils the layout."""
    left_out: list[str] = []
    yield
    if not layout.is_selected and any((outline := layout.outline).texts):
        recurs = recurring(layout, template)
        for box in (yield from together(_dropped, _Case(outline, recurs, keeps_doubtful))):
            inside = range(box, outline.ends[box])
            left_out += filter(None, (outline.texts[n] for n in inside if not recurs[n]))
            # A cell keeps its place, and a block its break, or the words beside it would join.
            is_cell = outline.tags[box] in ("td", "th")
            outline.elements[box].replace_with(Element("td" if is_cell else "div"))
    return _PageContent(layout, left_out)


class _Case(NamedTuple):
    outline: Outline
    recurs: list[bool]
    keeps_doubtful: bool


def _dropped(cases: Sequence[_Case]) -> list[list[int]]:
    """The outermost boxes that each page loses."""
    boxes = Boxes([case.outline for case in cases])
    chances = chances_of(boxes)
    is_dropped = dropped_boxes(boxes, chances, boxes.column((case.recurs for case in cases), bool))
    if any(keeps := [case.keeps_doubtful for case in cases]):
        is_dropped &= ~(np.array(keeps)[boxes.pages] & doubtful_boxes(boxes, chances))
    return [each.nonzero()[0].tolist() for each in np.split(is_dropped, boxes.starts[1:])]


class PlainContent(Content):
    def __init__(self, text: str = "", title: str = "") -> None:
        self.text, self.title = as_typed(text), title

    @cached_property
    def markdown(self) -> str:
        return "\n\n".join(block.markdown for block in self.blocks())

    def blocks(self) -> Iterator[Block]:
        for found in _PARAGRAPH.finditer(self.text):
            if found[0].strip():
                lines = [(Text(line), Element("br")) for line in found[0].split("\n")]
                paragraph = Element("p", children=[node for line in lines for node in line][:-1])
                yield Block("paragraph", markdown_of(paragraph))


class _HtmlContent(Content):
    _base: str

    @cached_property
    def markdown(self) -> str:
        return markdown_in(self._reshaped())

    def blocks(self) -> Iterator[Block]:
        return blocks_of(self._reshaped())

    @abstractmethod
    def _reshaped(self) -> Iterator[Element]: ...


class _PageContent(_HtmlContent):
    def __init__(self, layout: Layout, left_out: list[str]) -> None:
        self.title, self.description, self._base = layout.head
        self._root, self._films, self._is_reshaped = layout.root, layout.films, False
        self._left_out, self.is_selected = left_out, layout.is_selected
        self.text = tree.text_of(self._root)

    @property
    def media(self) -> list[str]:
        images = (image.attrs.items() for image in self._root.iter_elements("img"))
        sources = [str(value) for each in images for name, value in each if "src" in name]
        return sources + self._films

    @property
    def rest(self) -> str:
        rest = "\n".join(self._left_out)
        return rest if len(rest) >= _SHORTEST_REST else ""

    def _reshaped(self) -> Iterator[Element]:
        if not self._is_reshaped:
            reshape(self._root, self._base)
            self._is_reshaped = True
        yield self._root


class _LargeContent(_HtmlContent):
    """Only one piece of it is a tree at a time, and so no main part is looked for."""

    def __init__(self, document: Document, main: str | None) -> None:
        self._source = document.source
        first = tree.parse(next(pieces_of(self._source)))
        self.title, self.description, self._base = tree.head_of(first, document.url.href)
        matches = main and any(tree.parse(p).select_one(main) for p in pieces_of(self._source))
        self._main, self.is_selected = main if matches else None, bool(matches)
        self.text = "\n".join(filter(None, map(tree.text_of, self._roots())))

    def _roots(self) -> Iterator[Element]:
        for page in map(tree.parse, pieces_of(self._source)):
            if root := take_selected(page, self._main) if self._main else tree.body_of(page):
                tree.clean(root)
                if not self._main:
                    tree.remove_margins(root)
                yield root

    def _reshaped(self) -> Iterator[Element]:
        for root in self._roots():
            reshape(root, self._base)
            yield root
