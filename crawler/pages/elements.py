"""The elements of a page that its reader needs, found in one walk: each selector would take one."""

from collections.abc import Iterable
from typing import NamedTuple

from turbohtml import Element, Node

# The commonest first, since selectors are made of it.
BLOCK_TAGS = (
    "div li p td dd dt ul h3 h2 br section dl pre th h4 table h1 h5 h6 ol hr option button form "
    "figure figcaption article header footer aside main blockquote caption address details "
    "summary fieldset legend"
).split()
BLOCKS = frozenset(BLOCK_TAGS)
# Stored hashes were made of text that did not end a word at these.
RARE_BLOCKS = frozenset("center dialog dir hgroup menu search".split())
LINK_TAGS = "a area frame iframe link meta object embed".split()
"""Those that may lead to another page."""


class Elements(NamedTuple):
    """Each list is in document order."""

    heads: list[Element]
    headings: list[Element]
    marked: list[Element]
    """Blocks that are more than a line of the text."""
    media: list[Element]
    not_content: list[Element]
    landmarks: list[Element]
    """Those that say what a part of the page is."""
    rare: list[Element]
    """Those that the first release did not know."""


_TAGS = {
    "heads": "base meta".split(),
    "headings": "h1 h2 h3 h4 h5".split(),
    "marked": "br tr td th pre".split(),
    "media": "img source video audio iframe embed object".split(),
    "not_content": "script style noscript svg iframe nav rt rp".split(),
    "landmarks": "main article header footer aside title h1".split(),
    "rare": [*RARE_BLOCKS, "rt", "rp"],
}
_LISTS_OF = {
    tag: [number for number, field in enumerate(Elements._fields) if tag in _TAGS[field]]
    for tags in _TAGS.values()
    for tag in tags
}


def elements_of(tree: Node) -> Elements:
    found: list[list[Element]] = [[] for _ in Elements._fields]
    for node in tree.iter_elements(_LISTS_OF):
        for number in _LISTS_OF.get(node.tag, ()):
            found[number].append(node)
    return Elements(*found)


def attributes_of(node: Element) -> dict[str, str]:
    """As they are written: `attrs` would give a list for some."""
    return {name: node.attr(name) or "" for name in node.attrs}


def remove_templates(tree: Node) -> None:
    """Only a script would show what is in them."""
    for template in list(tree.iter_elements("template")):
        template.extract()


def holders_of(nodes: Iterable[Node]) -> set[Node]:
    """All that they are in."""
    holders: set[Node] = set()
    for node in nodes:
        around = node.parent
        while around is not None and around not in holders:
            holders.add(around)
            around = around.parent
    return holders
