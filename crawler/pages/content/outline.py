"""A page as a table of its *boxes*: the block elements, numbered in document order."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from turbohtml import Element, Node, Text

from crawler.pages.lines import MARKS, tidy
from crawler.pages.names import Name, names_of

Numbers = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

BOX_TAGS = frozenset(MARKS) - {"br", "hr", "button"}


@dataclass
class Outline:
    """Box 0 is the root. The boxes inside box n are those from n + 1 up to `ends[n]`."""

    elements: list[Element]
    tags: list[str]
    classes: list[str]
    names: Indices
    parents: Indices
    """The root is its own."""
    ends: Indices
    texts: list[str]
    """A box's own text, less that of the boxes inside it. So too for `linked` and `images`."""
    linked: Numbers
    """The share of that text which is in links."""
    images: Numbers

    @cached_property
    def sizes(self) -> Numbers:
        """Of `texts`, in UTF-8, in which a word of most scripts is about as long."""
        return np.array([len(text.encode(errors="replace")) for text in self.texts], float)

    @cached_property
    def places(self) -> list[str]:
        """The tags on the way to each box, as far as the nearest few."""
        places = [""]
        for tag, parent in zip(self.tags[1:], self.parents.tolist()[1:], strict=True):
            places.append(f"{places[parent][-60:]}/{tag}")
        return places

    def within(self, values: Numbers | Flags) -> Numbers:
        """For each box, the sum over it and all boxes inside it."""
        totals = np.zeros((len(values) + 1, *values.shape[1:]))
        np.cumsum(values, axis=0, out=totals[1:])
        return totals[self.ends] - totals[:-1]

    def nearest(self, wanted: Flags) -> Indices:
        """For each box, the nearest that is wanted of it and those around it, or else the root."""
        found = np.where(wanted, np.arange(len(wanted)), self.parents)
        while ((further := found[found]) != found).any():
            found = further
        return found

    def around(self, box: int) -> Flags:
        """That box and those which it is in."""
        return (np.arange(len(self.ends)) <= box) & (self.ends > box)

    def children(self, box: int) -> Iterator[int]:
        child, end = box + 1, self.ends[box]
        while child < end:
            yield child
            child = int(self.ends[child])

    def named(self, names: Name) -> Flags:
        return (self.names & int(names)).astype(bool)

    def tagged(self, *tags: str) -> Flags:
        return np.array([tag in tags for tag in self.tags])


def outline_of(root: Element) -> Outline:
    elements, tags, classes, names = [root], [root.tag], [""], [0]
    parents, ends, images = [0], [0], [0]
    texts: list[list[str]] = [[]]
    links: dict[int, list[str]] = {}
    # Each level has its box, whether it is that box's own element, and whether it is in a link.
    stack: list[tuple[Iterator[Node], int, bool, bool]] = [(iter(root), 0, True, False)]
    while stack:
        children, box, is_own, is_link = stack[-1]
        for node in children:
            if type(node) is Text:
                texts[box].append(node.data)
                if is_link:
                    links.setdefault(box, []).append(node.data)
            elif type(node) is Element:
                if (tag := node.tag) in BOX_TAGS:
                    stack.append((iter(node), len(elements), True, is_link))
                    elements.append(node)
                    tags.append(tag)
                    classes.append(label := node.attr("class") or "")
                    names.append(names_of(node, tag, label))
                    parents.append(box)
                    ends.append(0)
                    images.append(0)
                    texts.append([])
                    break
                if tag == "img":
                    images[box] += 1
                elif tag == "br":
                    texts[box].append(" ")
                else:
                    leads_away = tag == "button" or (tag == "a" and bool(node.attr("href")))
                    stack.append((iter(node), box, False, is_link or leads_away))
                    break
        else:
            stack.pop()
            if is_own:
                ends[box] = len(elements)
    own = [tidy("".join(parts)) for parts in texts]
    linked = np.zeros(len(own))
    for box, parts in links.items():
        linked[box] = min(len(tidy("".join(parts))) / (len(own[box]) or 1), 1)
    return Outline(
        elements,
        tags,
        classes,
        np.array(names),
        np.array(parents),
        np.array(ends),
        own,
        linked,
        np.array(images, float),
    )
