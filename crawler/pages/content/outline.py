"""A page as a table of its *boxes*: the block elements, numbered in document order."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count

from turbohtml import Element, Node, Text

from crawler.pages.elements import holders_of
from crawler.pages.lines import MARKS, tidy
from crawler.pages.names import FURTHER_NAMED, LONGEST_LABEL, further_names, names_of

BOX_TAGS = frozenset(MARKS) - {"br", "hr", "button"}
_NOT_PLAIN_TEXT = (*BOX_TAGS, "br", "img", "a", "button")


@dataclass
class Outline:
    """Box 0 is the root. The boxes inside box n are those from n + 1 up to `ends[n]`."""

    elements: list[Element]
    tags: list[str]
    classes: list[str]
    names: list[int]
    parents: list[int]
    """The root is its own."""
    ends: list[int]
    texts: list[str]
    """A box's own text, less that of the boxes inside it. So too for `linked` and `images`."""
    linked: list[float]
    """The share of that text which is in links."""
    images: list[int]

    @property
    def sizes(self) -> list[int]:
        """Of `texts`, in UTF-8, in which a word of most scripts is about as long."""
        return [
            len(text if text.isascii() else text.encode(errors="replace")) for text in self.texts
        ]

    @cached_property
    def places(self) -> list[str]:
        """The tags on the way to each box, as far as the nearest few."""
        places = [""]
        for tag, parent in zip(self.tags[1:], self.parents[1:], strict=True):
            places.append(f"{places[parent][-60:]}/{tag}")
        return places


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
    texts, linked = [""] * len(elements), [0.0] * len(elements)
    for box, parts in pieces.items():
        if not (text := "".join(parts)).isspace():
            texts[box] = tidy(text)
    for box, parts in links.items():
        if texts[box]:
            is_all = len(parts) == len(pieces[box])
            linked[box] = is_all or min(len(tidy("".join(parts))) / len(texts[box]), 1)
    tags = [element.tag for element in elements]
    classes = [(element.attr("class") or "")[:LONGEST_LABEL] for element in elements]
    names = _names(elements, tags, classes)
    return Outline(elements, tags, classes, names, parents, ends, texts, linked, images)


def _names(elements: list[Element], tags: list[str], classes: list[str]) -> list[int]:
    names = list(map(names_of, tags, classes))
    further = set(elements[0].select(FURTHER_NAMED))
    for box in compress(count(), map(further.__contains__, elements)):
        names[box] = further_names(elements[box], names[box])
    names[0] = 0  # A body's classes describe the page.
    return names
