"""A very large page as a row of smaller ones, so that no tree grows with the page."""

import re
from collections.abc import Iterator
from html import escape

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from crawler.pages.nesting import check_nesting, open_elements

# A tag costs up to a kilobyte in a tree, and a page within the size limit can have millions.
MOST_TAGS = 200_000
_TAGS_A_PIECE = 20_000
_TAG = r"<!--.*?(?:-->|\Z)[^<]*+|<[^<]*+"
# A piece goes on to the next block if that is near, so that it cuts no line or row.
_BLOCK = r"<(?i:tr|li|p|div|dt|h\d|pre|section|table)[\s>]"
_PIECE = re.compile(
    rf"(?=.)[^<]*+(?:{_TAG}){{0,{_TAGS_A_PIECE}}}+(?:(?!{_BLOCK})(?:{_TAG})){{0,2000}}+", re.DOTALL
)


def is_too_large_for_a_tree(source: str) -> bool:
    return len(source) > MOST_TAGS and source.count("<") > MOST_TAGS


def pieces_of(source: str) -> Iterator[str]:
    """Each is HTML, inside the elements that the last left open. Raises TooDeep."""
    check_nesting(source)
    base = context = ""
    for found in _PIECE.finditer(source):
        yield (piece := base + context + found[0])
        # The comment lands in the innermost element that is still open.
        tree = LexborHTMLParser(f"{piece}<!---->", options=LexborDocumentOptions.WO_EVENTS)
        context = "".join(f"<{tag}>" for tag in open_elements(tree))
        if node := tree.css_first("base[href]"):
            base = f'<base href="{escape(node.attrs.sget("href"))}">'
