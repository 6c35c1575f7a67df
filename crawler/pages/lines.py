"""Text that keeps its lines: a block a line, a table's row a line, and code as it was typed.

Whoever walks a tree puts `MARKS` around each element's text, and gives the whole to `lines_of`.
Each mark starts with a NUL, which no parser lets into a text.
"""

import re

from crawler.pages.elements import BLOCKS, RARE_BLOCKS

LINE, _ROW, _CELL, _CODE = "\0", "\0\1", "\0\2", "\0\3"
MARKS = dict.fromkeys(BLOCKS | RARE_BLOCKS, (LINE, LINE)) | {
    "br": ("\n" + LINE, ""),
    "hr": (LINE, ""),
    "tr": (_ROW, _ROW),
    "td": (_CELL, ""),
    "th": (_CELL, ""),
    "pre": (_CODE, _CODE),
}
"""By tag: what goes before the element, and what after."""
NO_MARKS = ("", "")

_TIDIED_AT_ONCE = 1_000_000
_PART = re.compile(rf".{{1,{_TIDIED_AT_ONCE}}}\S*", re.DOTALL)
_MARKS_IN_CODE = re.compile("(\n?)(?:\0[\1\2]?)+")


def lines_of(marked: str) -> str:
    if _CODE[1] not in marked:  # One character is found ten times as fast as two.
        return _prose(marked)
    parts = marked.split(_CODE)
    parts[::2] = map(_prose, parts[::2])
    parts[1::2] = map(code_of, parts[1::2])
    return "\n".join(filter(None, parts))


def code_of(marked: str) -> str:
    """Less the empty lines around it. The blocks that a highlighter puts in it are lines."""
    if LINE in marked:
        marked = _MARKS_IN_CODE.sub("\n", marked.replace(_CODE, LINE))
    return as_typed(marked)


def as_typed(text: str) -> str:
    """A plain text, less the empty lines around it and with one kind of line end."""
    text = text.rstrip()
    for line_end in ("\r\n", "\r", "\x85", "\u2028", "\u2029"):
        text = text.replace(line_end, "\n")
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]


def tidy(text: str) -> str:
    """On one line, with one space between words."""
    if len(text) <= _TIDIED_AT_ONCE:
        return " ".join(text.split())
    # A list of all its words would take twenty times the memory of the text.
    return " ".join(filter(None, (" ".join(part[0].split()) for part in _PART.finditer(text))))


def _prose(marked: str) -> str:
    if _ROW[1] not in marked and _CELL[1] not in marked:
        return _blocks(marked)
    return "\n".join(filter(None, map(_row, marked.split(_ROW))))


def _row(marked: str) -> str:
    """Or a stretch between rows, which has no cells."""
    before, *cells = marked.split(_CELL)
    if not cells:
        return _blocks(before)
    return (_blocks(before) + "\t".join(map(_blocks, cells))).rstrip()


def _blocks(marked: str) -> str:
    lines = filter(None, map(str.strip, marked.split(LINE)))
    # Most are tidy as they are: of all white space, only the space is printable.
    return "\n".join([x if x.isprintable() and "  " not in x else tidy(x) for x in lines])
