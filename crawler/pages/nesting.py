"""Refuses HTML that is nested so deeply that parsing it would take quadratic time."""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

# Browsers flatten a page at 512.
MAX_NESTING = 2048
# Whatever their order, this many tags are parsed within seconds.
_HARMLESS_TAGS = 20_000
_PIECE = re.compile(r"(?:[^<]*+<[^<]*+){1,2000}")


class TooDeep(Exception):
    pass


def check_nesting(source: str) -> None:
    """Parses a suspect page in pieces, each inside the elements that the last left open.

    Counting tags is not enough: real pages leave thousands unclosed, and the parser closes them.
    """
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
        node, still_open = tree.root, []
        while node and (node := node.last_child) and node.is_element_node:
            still_open.append(node.tag or "")
        if len(still_open) > MAX_NESTING:
            raise TooDeep
