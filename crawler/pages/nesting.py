"""Refuses HTML that is nested so deeply that parsing it would take quadratic time."""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

# Browsers flatten a page at 512.
MAX_NESTING = 2048
MAX_ATTRIBUTES = 5000
# Whatever their order, this many tags are parsed within seconds.
_HARMLESS_TAGS = 20_000
_PIECE = re.compile(r"(?:[^<]*+<[^<]*+){1,2000}")
_CROWDED_TAG = re.compile(
    rf"""<[a-zA-Z](?:(?:"[^"]*+"|'[^']*+'|[^\s>])*+\s++){{{MAX_ATTRIBUTES}}}"""
)


class TooDeep(Exception):
    pass


def check_nesting(source: str) -> None:
    """Parses a suspect page in pieces, each inside the elements that the last left open.

    Counting tags is not enough: real pages leave thousands unclosed, and the parser closes them.
    """
    if len(source) < len("<b>") * MAX_NESTING:
        return
    _check_attributes(source)
    tags = source.count("<")
    if tags <= _HARMLESS_TAGS and (
        tags < MAX_NESTING or tags - 2 * source.count("</") < MAX_NESTING
    ):
        return
    still_open: list[str] = []
    for piece in _PIECE.finditer(source):
        # With distinct attributes, as the parser forgets repeats of the same formatting.
        context = "".join(f"<{tag} id={n}>" for n, tag in enumerate(still_open))
        tree = LexborHTMLParser(context + piece[0], options=LexborDocumentOptions.WO_EVENTS)
        if len(still_open := open_elements(tree)) > MAX_NESTING:
            raise TooDeep


def open_elements(tree: LexborHTMLParser) -> list[str]:
    """The tags on the way to its last node, from the outside in."""
    node, tags = tree.root, []
    while node and (node := node.last_child) and node.is_element_node:
        tags.append(node.tag or "")
    return tags


def _check_attributes(source: str) -> None:
    """A tag's attributes cost quadratic time too. So many make a long stretch with no ">"."""
    at = 0
    while 0 <= at < len(source) - MAX_ATTRIBUTES:
        if (close := source.rfind(">", at, at + MAX_ATTRIBUTES)) >= 0:
            at = close + 1
            continue
        if (tag := source.find("<", at, at + MAX_ATTRIBUTES)) < 0:
            at += MAX_ATTRIBUTES
        elif _CROWDED_TAG.match(source, tag):
            raise TooDeep
        else:
            at = source.find(">", tag)
