"""Cuts a page's Markdown into chunks, each of which is whole Markdown in itself."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawler.pages.content import Block

_PART = re.compile(
    r"""(?P<code>(?P<fence>`{3,}+(?!.*`)|~{3,}+).*(?:\n(?!(?P=fence)[`~]*$).*)*+(?:\n.*)?)
    | (?P<table>\|.*\n\|[-:|\ ]+$(?:\n\|.*)*+)
    | (?P<quote>>.*(?:\n>.*)*+)
    | (?P<item>(?P<marker>(?:[-*+]|\d{1,9}[.)])\ ).*(?:\n++\ .*)*+)
    | (?P<heading>\#{1,6}\ .*)
    | (?P<line>.+)""",
    re.MULTILINE | re.VERBOSE,
)
# Inline code, a link and an escape are not cut either. Their lengths are bounded for speed's sake.
_IMAGE = r"!?\[(?:\\.|[^\[\]\\]){0,1000}+\]\((?:\\.|[^)\\]){0,4000}+\)"
_LINK = (
    rf"!?\[(?:{_IMAGE}|\\.|[^\[\]\\]){{0,1000}}+\]\((?:<[^>]{{0,4000}}+>|\\.|[^)\\]){{0,4000}}+\)"
)
_ATOM = rf"\\.|(?<!`)(?P<ticks>`{{1,9}}+).{{1,2000}}?(?<!`)(?P=ticks)(?!`)|{_LINK}"
# The best places first: after a sentence, after a word or a clause, and anywhere.
_CUTS = [
    re.compile(rf"{_ATOM}|(?P<cut>[.!?] +(?![a-z])|[。！？])"),
    re.compile(rf"{_ATOM}|(?P<cut> +|[，、；])"),
    re.compile(rf"(?P<cut>(?:\\.|&#?\w{{1,8}};|!(?!\[)|[^\\`\[!]){{1,10}})|{_ATOM}"),
]
_OPENS_A_BLOCK = re.compile(r"(?=[-+*]+(?: |$)|#{1,6}(?: |$)|[>|]|~~~)|\d{1,9}(?=[.)](?: |$))")
_WIDEST_MARGIN = 60


class Chunk(NamedTuple):
    markdown: str
    headings: list[str]
    anchor: str | None


class _Room(NamedTuple):
    size: int
    margin: int = 0
    """What the lists and quotes around will put before each line."""

    def taken_by(self, text: str) -> int:
        return len(text) + self.margin * (text.count("\n") + 1)

    def holds(self, text: str) -> bool:
        return self.taken_by(text) <= self.size


def chunks_of(blocks: Iterable[Block], size: int) -> Iterator[Chunk]:
    """Only code, a table's row, a heading or a link that is larger than `size` exceeds it."""
    for section in _sections(blocks):
        last, markdown = section[-1], "\n\n".join(block.markdown for block in section)
        for piece in _pieces(markdown, _Room(size)):
            yield Chunk(piece, [heading.text for heading in last.headings], last.anchor)


def _sections(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """A heading with nothing under it but a lower one stays with that."""
    section: list[Block] = []
    for block in blocks:
        if section and block.kind == "heading":
            last = section[-1]
            if last.kind != "heading" or last.headings != block.headings[:-1]:
                yield section
                section = []
        section.append(block)
    if section:
        yield section


def _pieces(markdown: str, room: _Room) -> Iterator[str]:
    if room.holds(markdown) or room.margin > min(_WIDEST_MARGIN, room.size // 2):
        return iter([markdown])
    return _packed(_parts(markdown, room), room)


def _packed(parts: Iterable[tuple[str, str]], room: _Room) -> Iterator[str]:
    """Each part comes after what joins it to the one before."""
    piece: list[str] = []
    taken = 0
    for joint, part in parts:
        more = room.taken_by(joint + part) - room.margin
        if piece and taken + more <= room.size:
            piece += joint, part
            taken += more
        else:
            if piece:
                yield "".join(piece)
            piece, taken = [part], room.taken_by(part)
    if piece:
        yield "".join(piece)


def _parts(markdown: str, room: _Room) -> Iterator[tuple[str, str]]:
    end, was_cut, after_heading = 0, False, 0
    for found in _PART.finditer(markdown):
        joint, end = markdown[end : found.start()], found.end()
        # What must be cut anyway leaves room for its heading, which would else stand alone.
        own = room if room.holds(found[0]) else room._replace(size=room.size - after_heading)
        for number, part in enumerate([found[0]] if own.holds(found[0]) else _cut(found, own)):
            yield "\n\n" if number or was_cut else joint, part
        was_cut = not own.holds(found[0])
        after_heading = (
            min(after_heading + len(found[0]) + 2, room.size // 2) if found["heading"] else 0
        )


def _cut(part: re.Match[str], room: _Room) -> Iterable[str]:
    if part["table"]:
        return _cut_table(part[0], room)
    if part["quote"]:
        inner = re.sub(r"(?m)^> ?", "", part[0])
        pieces = _pieces(inner, room._replace(margin=room.margin + 2))
        return ("> " + piece.replace("\n", "\n> ") for piece in pieces)
    if marker := part["marker"]:
        return _cut_item(part[0], marker, room)
    if part["line"]:
        # A backslash may be needed before a piece.
        return map(_as_prose, _cut_line(part[0], room._replace(size=room.size - 1), _CUTS))
    return [part[0]]


def _cut_table(table: str, room: _Room) -> Iterator[str]:
    """Each piece has the header."""
    header, rule, *rows = table.split("\n")
    head = f"{header}\n{rule}\n"
    rest = room._replace(size=room.size - room.taken_by(head))
    pieces = _packed((("\n", row) for row in rows), rest)
    return (head + piece for piece in pieces) if rows else iter([table])


def _cut_item(item: str, marker: str, room: _Room) -> Iterator[str]:
    """What goes on in a later piece is not indented, or it would be taken for code."""
    inner = re.sub(rf"\n {{1,{len(marker)}}}", "\n", item.removeprefix(marker))
    pieces = _pieces(inner, room._replace(margin=room.margin + len(marker)))
    yield marker + re.sub(r"\n(?=.)", "\n" + " " * len(marker), next(pieces, ""))
    yield from pieces


def _cut_line(line: str, room: _Room, cuts: list[re.Pattern[str]]) -> Iterator[str]:
    if room.holds(line) or not cuts:
        return iter([line])
    ends = [found.end() for found in cuts[0].finditer(line) if found["cut"]]
    stretches = (line[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True))
    parts = (part for each in stretches if each for part in _cut_line(each, room, cuts[1:]))
    return _packed((("", part) for part in parts), room)


def _as_prose(piece: str) -> str:
    """What stood within a line must not become a list, a heading or code at the start of one."""
    piece = piece.strip(" ")
    opening = _OPENS_A_BLOCK.match(piece)
    return f"{opening[0]}\\{piece[opening.end() :]}" if opening else piece
