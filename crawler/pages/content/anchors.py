"""The fragment that leads to a heading."""

from itertools import islice

from turbohtml import Element, Node

_MOST_BEFORE = 10


def anchor_of(heading: Element) -> str | None:
    """Its own, one in it or just before it, or that of a section which it opens."""
    if named := heading.attr("id") or _name_within(heading):
        return named
    node: Node = heading
    while True:
        for before in islice(node.previous_siblings, _MOST_BEFORE):
            if before.text.strip():
                return None
            if isinstance(before, Element) and before.tag == "a" and (named := _name_of(before)):
                return named
        if not isinstance(parent := node.parent, Element) or parent.tag in ("body", "main"):
            return None
        if named := parent.attr("id"):
            return named
        node = parent


def _name_within(heading: Element) -> str | None:
    """To an HTML parser, XHTML's `<a id="x"/>` stays open, and comes again before the next."""
    for each in heading.select("[id], a[name]"):
        if len(each) or not (isinstance(after := each.next_sibling, Element) and _name_of(after)):
            return _name_of(each)
    return None


def _name_of(element: Element | None) -> str | None:
    return (element.attr("id") or element.attr("name")) if element else None
