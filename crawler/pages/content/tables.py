"""A table as GFM can have it: a grid of cells that each fit on a line."""

from itertools import chain, islice

from turbohtml import Element

from crawler.pages.content.outline import BOX_TAGS
from crawler.pages.content.tree import HEADINGS

_NOT_FOR_A_CELL = ", ".join([*HEADINGS, "table", "pre"])
_BLOCKS = sorted(BOX_TAGS - {"tr", "td", "th"})
_BLOCK_IN_A_CELL = ", ".join(_BLOCKS)
_PARTS = ("thead", "tbody", "tfoot")
# Spans and ragged rows must not make a small table into a vast grid.
_MOST_PLACES_A_CELL = 20


def reshape_table(table: Element) -> None:
    """One that only lays out blocks becomes those blocks."""
    for caption in _children(table, "caption"):
        caption.tag = "div"
        table.insert_before(caption)
    parts = _children(table, *_PARTS)
    rows = [row for part in (table, *parts) for row in _children(part, "tr")]
    cells = [_children(row, "td", "th") for row in rows]
    is_layout = table.attr("role") == "presentation" or table.select_one(_NOT_FOR_A_CELL)
    if is_layout or sum(map(len, cells)) < 2 or not _fill_grid(rows, cells):
        for element in (table, *parts, *rows, *(cell for row in cells for cell in row)):
            element.tag = "div"
        return
    for part in parts:
        part.unwrap()
    if table.select_one(_BLOCK_IN_A_CELL):
        for cell in chain.from_iterable(cells):
            _flatten(cell)
    if not any(cell.tag == "th" for cell in cells[0]) and all(p.tag != "thead" for p in parts):
        # GFM needs a header, and the first row of data is none.
        width = max(len(_children(row, "td", "th")) for row in rows)
        rows[0].insert_before(Element("tr", children=[Element("th") for _ in range(width)]))


def _flatten(cell: Element) -> None:
    """Its blocks become lines."""
    for block in list(cell.iter_elements(_BLOCKS)):
        is_last = not any(each.text.strip() for each in islice(block.next_siblings, 2))
        if block.text.strip() and not is_last:
            block.insert_after(Element("br"))
        before = block.previous_sibling
        if before and before.text.strip():
            block.insert_before(Element("br"))
        block.unwrap()


def _fill_grid(rows: list[Element], cells: list[list[Element]]) -> bool:
    """Puts an empty cell in each place that a span covers. False if there are too many."""
    most = _MOST_PLACES_A_CELL * sum(map(len, cells))
    covered_until: dict[int, int] = {}
    for number, own in enumerate(cells):
        column = 0
        for cell in own:
            while covered_until.get(column, 0) > number:
                cell.insert_before(Element("td"))
                column += 1
            across, down = _take_span(cell, "colspan"), _take_span(cell, "rowspan")
            if (column + across) * len(rows) > most:
                return False
            if across > 1:
                cell.insert_after(*(Element("td") for _ in range(across - 1)))
            if down > 1:
                covered_until |= dict.fromkeys(range(column, column + across), number + down)
            column += across
    return True


def _take_span(cell: Element, name: str) -> int:
    if (given := cell.attr(name)) is None:
        return 1
    del cell.attrs[name]
    return max(int(given), 1) if given.isdecimal() and len(given) < 4 else 1


def _children(element: Element, *tags: str) -> list[Element]:
    return [child for child in element if isinstance(child, Element) and child.tag in tags]
