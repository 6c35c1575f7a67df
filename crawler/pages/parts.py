"""The boxes around a page's content, any of which may be the same on all of its site's pages."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from crawler.pages.lines import tidy

MOST_PARTS = 12
_CONTAINERS = frozenset("div section aside nav header footer center td tr table".split())
# Exports keep these even if they recur.
_STRUCTURES = "h1, pre, dt, th, main"
_SHORTEST_BLURB, _LEAST_LINKED = 100, 0.6
_MOST_PIECES, _MOST_TRIED = 4, 200


def parts_of(body: LexborNode) -> list[LexborNode]:
    """Those beside its heading, and beside each element around that. They do not overlap.

    A line such as "In stock" is none: many pages may say it, and yet each says it of itself.
    """
    heading = body.css_first("h1") or _opening_of(body)
    before: list[LexborNode] = []
    after: list[LexborNode] = []
    for node, follows in _beside(heading, body):
        if node.text(strip=True):
            (after if follows else before).append(node)
    # What comes first under the heading is the page's own, whoever else says it.
    after = [node for node in after[1:] if node.tag in _CONTAINERS]
    beside = [*before[-_MOST_TRIED:], *after[-_MOST_TRIED:]]
    parts = [piece for node in beside for piece in _pieces_of(node)]
    if after and _is_short_footer(after[-1], heading):
        parts.append(after[-1])
    return parts[-MOST_PARTS:]


def _opening_of(body: LexborNode) -> LexborNode:
    """For a page with no `h1`."""
    node = body
    while len(children := [child for child in node.iter() if child.text(strip=True)]) == 1:
        node = children[0]
    return node.css_first("h2") or node.first_child or node


def _beside(node: LexborNode, body: LexborNode) -> Iterator[tuple[LexborNode, bool]]:
    """From the inside out, each with whether it comes after the node."""
    while node.mem_id != body.mem_id and (parent := node.parent):
        follows = False
        for each in parent.iter(include_text=True):
            if each.mem_id == node.mem_id:
                follows = True
            elif not each.is_comment_node:
                yield each, follows
        node = parent


def _pieces_of(node: LexborNode) -> list[LexborNode]:
    """A sidebar may hold one box for the site and one for the page."""
    if not _may_recur(node):
        return []
    pieces = [each for each in node.iter(include_text=True) if each.text(strip=True)]
    return pieces if 1 < len(pieces) <= _MOST_PIECES and all(map(_may_recur, pieces)) else [node]


def _may_recur(node: LexborNode) -> bool:
    if node.tag not in _CONTAINERS or node.css_first(_STRUCTURES):
        return False
    size = _size_of(node)
    return size >= _SHORTEST_BLURB or sum(map(_size_of, node.css("a[href]"))) > _LEAST_LINKED * size


def _is_short_footer(last: LexborNode, heading: LexborNode) -> bool:
    if _may_recur(last) or last.css_first(_STRUCTURES):
        return False
    around = (node.parent and node.parent.mem_id for node in (last, heading))
    return "©" in last.text() or len(set(around)) > 1


def _size_of(node: LexborNode) -> int:
    return len(tidy(node.text()).encode(errors="replace"))
