"""The elements of a page that its reader needs, found in one walk: each selector would take one."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

BLOCKS = frozenset(
    (
        "address article aside blockquote br button caption dd details div dl dt fieldset "
        "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main ol option p pre "
        "section summary table td th ul"
    ).split()
)
# Stored hashes were made of text that did not end a word at these.
RARE_BLOCKS = frozenset("center dialog dir hgroup menu search".split())


class Elements(NamedTuple):
    """Each list is in document order."""

    blocks: list[LexborNode]
    links: list[LexborNode]
    """Those that may lead to another page."""
    heads: list[LexborNode]
    media: list[LexborNode]
    not_content: list[LexborNode]
    landmarks: list[LexborNode]
    """Those that say what a part of the page is."""
    rare: list[LexborNode]
    """Those that the first release did not know."""


_TAGS = {
    "blocks": BLOCKS | RARE_BLOCKS | {"tr"},
    "links": "a area frame iframe link meta object embed".split(),
    "heads": "base meta template".split(),
    "media": "img source video audio iframe embed object".split(),
    "not_content": "script style noscript template svg iframe nav rt rp".split(),
    "landmarks": "main article header footer aside title h1 h2".split(),
    "rare": RARE_BLOCKS | {"rt", "rp"},
}


def tag_id(name: str) -> int:
    """The parser's number for a tag of HTML, which is quicker to read than its name."""
    return LexborHTMLParser("").create_node(name).tag_id


@cache
def _lists_by_tag(fields: tuple[str, ...]) -> dict[int, list[int]]:
    return {
        tag_id(tag): [Elements._fields.index(each) for each in fields if tag in _TAGS[each]]
        for field in fields
        for tag in _TAGS[field]
    }


def elements_of(tree: LexborHTMLParser, for_text: bool = True) -> Elements:
    found: list[list[LexborNode]] = [[] for _ in Elements._fields]
    lists_of = _lists_by_tag(Elements._fields if for_text else ("links", "heads")).get
    for node in tree.root.traverse() if tree.root else ():
        if numbers := lists_of(node.tag_id):
            for number in numbers:
                found[number].append(node)
    return Elements(*found)


def ancestors_of(nodes: Iterable[LexborNode]) -> set[int]:
    """The `mem_id` of each of them, and of all that they are in."""
    found: set[int] = set()
    for start in nodes:
        node: LexborNode | None = start
        while node and node.mem_id not in found:
            found.add(node.mem_id)
            node = node.parent
    return found
