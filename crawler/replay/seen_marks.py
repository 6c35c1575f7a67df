"""The hashes that a site has shown. frontier/lua/lib/seen_marks.lua has the same table."""

from collections.abc import Sequence

_FIRST_CELLS, _MOST_CELLS = 256, 2**16


class SeenMarks:
    def __init__(self) -> None:
        self._cells, self._count = [b""] * _FIRST_CELLS, 0

    def sift(self, marks: Sequence[int], keeps: bool) -> list[int]:
        """The positions of those that are new."""
        if len(self._cells) < min(self._count, _MOST_CELLS):
            self._cells *= 2
        cells, new, changed = self._cells, [], {}
        for position, mark in enumerate(marks):
            at, tag = mark % len(cells), mark // _MOST_CELLS % 255 + 1
            if tag not in cells[at]:
                new.append(position)
                changed[at] = cells[at][-3:] + bytes([tag])
        if keeps:
            self._count += len(new)
            for at, cell in changed.items():
                cells[at] = cell
        return new
