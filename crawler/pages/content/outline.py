"""A page as a table of its *boxes*: the block elements, numbered in document order."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress, count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from turbohtml import Element, Node, Text

from crawler.pages.elements import holders_of
from crawler.pages.lines import MARKS, tidy
from crawler.pages.names import FURTHER_NAMED, LONGEST_LABEL, Name, further_names, names_of

Numbers = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

BOX_TAGS = frozenset(MARKS) - {"br", "hr", "button"}
_NOT_PLAIN_TEXT = (*BOX_TAGS, "br", "img", "a", "button")
_TAG_NUMBERS = {tag: number for number, tag in enumerate(BOX_TAGS)}
# For so few boxes, it is quicker to mark all that is in each.
_FEW = 50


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
        totals[1:] = values  # A sum that converts as it goes is slower.
        np.add.accumulate(totals, out=totals)
        return totals.take(self.ends, axis=0) - totals[:-1]

    def nearest(self, wanted: Flags) -> Indices:
        """For each box, the nearest that is wanted of it and those around it, or else the root."""
        if len(few := wanted.nonzero()[0]) < _FEW:
            found = np.zeros(len(wanted), np.intp)
            for box, end in zip(few.tolist(), self.ends[few].tolist(), strict=True):
                found[box:end] = box
            return found
        found = np.where(wanted, np.arange(len(wanted)), self.parents)
        while ((further := found[found]) != found).any():
            found = further
        return found

    def around(self, box: int) -> Flags:
        """That box and those which it is in."""
        return (np.arange(len(self.ends)) <= box) & (self.ends > box)

    def named(self, names: Name) -> Flags:
        return (self.names & int(names)).astype(bool)

    def tagged(self, *tags: str) -> Flags:
        return _among(tags)[self._tag_numbers]

    @cached_property
    def _tag_numbers(self) -> Indices:
        return np.array([_TAG_NUMBERS.get(tag, -1) for tag in self.tags])


@cache
def _among(tags: tuple[str, ...]) -> Flags:
    """By a tag's number."""
    is_wanted = np.zeros(len(_TAG_NUMBERS) + 1, bool)
    is_wanted[[_TAG_NUMBERS[tag] for tag in tags]] = True
    return is_wanted


def outline_of(root: Element) -> Outline:
    elements, parents, ends = [root], [0], [0]
    images, holders = [0], holders_of(root.iter_elements(_NOT_PLAIN_TEXT))
    links: defaultdict[int, list[str]] = defaultdict(list)
    pieces: defaultdict[int, list[str]] = defaultdict(list)
    # The level that is being read: its nodes, their box, whether they are that box's own
    # children, and whether they are in a link.
    children, box, is_own, is_link = iter(root), 0, True, False
    stack: list[tuple[Iterator[Node], int, bool, bool]] = []
    while True:
        for node in children:
            if type(node) is Text:
                text, is_linked = node.data, is_link
            elif type(node) is not Element:
                continue
            elif (tag := node.tag) in BOX_TAGS:
                parents.append(box)
                elements.append(node)
                ends.append(len(elements))
                images.append(0)
                if not is_link and node not in holders:
                    pieces[len(elements) - 1].append(node.text)
                    continue
                stack.append((children, box, is_own, is_link))
                children, box, is_own = iter(node), len(elements) - 1, True
                break
            elif tag == "img":
                images[box] += 1
                continue
            elif tag == "br":
                text, is_linked = " ", False
            else:
                is_linked = is_link or tag == "button" or (tag == "a" and bool(node.attr("href")))
                if node in holders:
                    stack.append((children, box, is_own, is_link))
                    children, is_own, is_link = iter(node), False, is_linked
                    break
                text = node.text
            pieces[box].append(text)
            if is_linked:
                links[box].append(text)
        else:
            if is_own:
                ends[box] = len(elements)
            if not stack:
                break
            children, box, is_own, is_link = stack.pop()
    texts, linked = [""] * len(elements), np.zeros(len(elements))
    for box, parts in pieces.items():
        if not (text := "".join(parts)).isspace():
            texts[box] = tidy(text)
    for box, parts in links.items():
        if texts[box]:
            is_all = len(parts) == len(pieces[box])
            linked[box] = is_all or min(len(tidy("".join(parts))) / len(texts[box]), 1)
    tags = [element.tag for element in elements]
    classes = [(element.attr("class") or "")[:LONGEST_LABEL] for element in elements]
    return Outline(
        elements,
        tags,
        classes,
        _names(elements, tags, classes),
        np.array(parents),
        np.array(ends),
        texts,
        linked,
        np.array(images, float),
    )


def _names(elements: list[Element], tags: list[str], classes: list[str]) -> Indices:
    names = list(map(names_of, tags, classes))
    further = set(elements[0].select(FURTHER_NAMED))
    for box in compress(count(), map(further.__contains__, elements)):
        names[box] = further_names(elements[box], names[box])
    names[0] = 0  # A body's classes describe the page.
    return np.array(names)
