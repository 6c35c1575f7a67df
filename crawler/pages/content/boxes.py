"""The boxes of several pages as one table of numbers.

On most pages a call of numpy costs more than its work, so pages are judged together. What is found
for one page does not depend on the others.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawler.pages.content.outline import BOX_TAGS, Outline
from crawler.pages.names import Name

Numbers = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

_TAG_NUMBERS = {tag: number for number, tag in enumerate(BOX_TAGS)}
# For so few boxes, it is quicker to mark all that is in each.
_FEW = 50


class Boxes:
    """Each array has a value for each box, as in `Outline`, but numbered on from page to page."""

    def __init__(self, outlines: Sequence[Outline]) -> None:
        self.outlines = outlines
        counts = np.array([len(each.tags) for each in outlines])
        self.starts: Indices = counts.cumsum() - counts
        """Each page's root."""
        self.pages: Indices = np.arange(len(outlines)).repeat(counts)
        self.roots: Indices = self.starts[self.pages]
        self.numbers: Indices = np.arange(len(self.pages))
        self.parents: Indices = self.column(each.parents for each in outlines) + self.roots
        self.ends: Indices = self.column(each.ends for each in outlines) + self.roots
        self.names: Indices = self.column(each.names for each in outlines)
        self.sizes: Numbers = self.column((each.sizes for each in outlines), float)
        self.linked: Numbers = self.column((each.linked for each in outlines), float)
        self.images: Numbers = self.column((each.images for each in outlines), float)
        self._tags = self.column(map(_TAG_NUMBERS.get, each.tags, repeat(-1)) for each in outlines)

    def column(self, by_page: Iterable[Iterable[Any]], kind: type = np.intp) -> NDArray[Any]:
        return np.fromiter(chain.from_iterable(by_page), kind, len(self.numbers))

    def named(self, names: Name) -> Flags:
        return (self.names & int(names)).astype(bool)

    def tagged(self, *tags: str) -> Flags:
        is_tagged: Flags = _among(tags)[self._tags]
        return is_tagged

    def within(self, values: Numbers | Flags) -> Numbers:
        """For each box, the sum over it and all boxes inside it."""
        totals = np.zeros((len(values) + 1, *values.shape[1:]))
        totals[1:] = values  # A sum that converts as it goes is slower.
        np.add.accumulate(totals, out=totals)
        return totals.take(self.ends, axis=0) - totals[:-1]

    def holding(self, wanted: Flags) -> Flags:
        """Those that are wanted, and all that they are in."""
        holds: Flags = self.within(wanted) > 0
        return holds

    def inside(self, wanted: Flags) -> Flags:
        """Those that are wanted, and all that is in them."""
        is_inside: Flags = np.maximum.accumulate(self.ends * wanted) > self.numbers
        return is_inside

    def nearest(self, wanted: Flags) -> Indices:
        """For each box, the nearest that is wanted of it and those around it, or else its root."""
        if len(few := wanted.nonzero()[0]) < _FEW:
            found = self.roots.copy()
            for box, end in zip(few.tolist(), self.ends[few].tolist(), strict=True):
                found[box:end] = box
            return found
        found = np.where(wanted, self.numbers, self.parents)
        while ((further := found[found]) != found).any():
            found = further
        return found

    def around(self, chosen: Indices) -> Flags:
        """The box that is chosen for its page, as `first` gives one, and those which it is in."""
        return (self.numbers <= chosen) & (self.ends > chosen)

    def before(self, values: Numbers | Flags) -> Numbers:
        """For each box, the sum over the earlier ones of its page."""
        totals = values.cumsum(dtype=float) - values
        sums: Numbers = totals - totals[self.roots]
        return sums

    # These give each box the answer for its whole page.

    def total(self, values: Numbers) -> Numbers:
        return self._of_page(np.add, values)

    def greatest(self, values: Numbers) -> Numbers:
        return self._of_page(np.maximum, values)

    def anywhere(self, wanted: Flags) -> Flags:
        return self._of_page(np.logical_or, wanted)

    def first(self, wanted: Flags) -> Indices:
        """Or the last box of all, if none is wanted."""
        return self._of_page(np.minimum, np.where(wanted, self.numbers, self.numbers[-1]))

    def last(self, wanted: Flags) -> Indices:
        """Or the root, if none is wanted."""
        return self._of_page(np.maximum, np.where(wanted, self.numbers, self.roots))

    def _of_page(self, operation: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        return operation.reduceat(values, self.starts)[self.pages]


@cache
def _among(tags: tuple[str, ...]) -> Flags:
    """By a tag's number."""
    is_wanted = np.zeros(len(_TAG_NUMBERS) + 1, bool)
    is_wanted[[_TAG_NUMBERS[tag] for tag in tags]] = True
    return is_wanted
