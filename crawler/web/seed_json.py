"""Seeds in JSON: a list or JSON Lines, of URLs or of objects that have one."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from crawler.errors import CrawlError
from crawler.web.tables import URL_HEADING
from crawler.web.text_files import open_text

MAX_VALUE = 64_000_000
"""Characters in one entry of the list, which may hold a page's whole text."""

_CHUNK = 1 << 16
_COMMENT = r"(?:#|//|```)[^\r\n]*+"  # Or the fence of a list that was pasted from Markdown.
_OPENING = re.compile(rf"""(?:[\s\ufeff]|{_COMMENT})*+(?:\[[\s\[]*+(?:["'{{\]#]|//)|\{{\s*["}}])""")
# A list's own marks are passed over, so that its entries come one by one.
_GAP = re.compile(rf"(?:[\s\ufeff\x1a\x1e\0,\[\]]|{_COMMENT}(?=[\r\n]))*+")
_SINGLE_QUOTED = re.compile(r"'([^'\r\n]*)'")
_DECODER = json.JSONDecoder(parse_int=float)  # Python refuses very long integers.


def is_json(path: Path) -> bool:
    with open_text(path) as file:
        return bool(_OPENING.match(file.read(_CHUNK)))


def read_json(path: Path) -> Iterator[tuple[int, str]]:
    """Each URL, with the line on which its entry begins. An entry that has none gives ""."""
    with open_text(path, newline=None) as file:
        reader = _Reader(file, path)
        try:
            for value in reader.values():
                yield from ((reader.line, text) for text in reader.urls_in(value))
        except RecursionError:
            raise reader.error("is nested too deeply") from None


class _Reader:
    def __init__(self, file: IO[str], path: Path) -> None:
        self.line = 1
        self._file, self._path = file, path
        self._text, self._at = "", 0

    def values(self) -> Iterator[object]:
        while True:
            gap = _GAP.match(self._text, self._at)
            assert gap
            self._advance(gap.end())
            try:
                value, end = self._decode()
            except json.JSONDecodeError:
                if self._read_more():
                    continue
                yield from self._last_words()
                return
            yield value
            self._advance(end)

    def urls_in(self, value: object) -> Iterator[str]:
        if isinstance(value, list):
            for each in value:
                yield from self.urls_in(each)
        elif isinstance(value, dict):
            yield from self.urls_in(self._url_field(value))
        else:
            yield value.strip() if isinstance(value, str) else ""

    def error(self, problem: str) -> CrawlError:
        return CrawlError(f"The entry at line {self.line} of {self._path} {problem}.")

    def _url_field(self, entry: dict[str, object]) -> object:
        if "url" in entry:
            return entry["url"]
        names = [name for name in entry if name.strip().lower() == "url"]
        names = names or [name for name in entry if URL_HEADING.fullmatch(name.strip())]
        if len(names) > 1:
            raise self.error(f"has both {names[0]!r} and {names[1]!r}. Name one of them 'url'")
        if names:
            return entry[names[0]]
        # A wrapper, as in {"pages": [{"url": ...}]}.
        lists = [each for each in entry.values() if isinstance(each, list) and each]
        return lists[0] if len(lists) == 1 and isinstance(lists[0][0], dict) else None

    def _decode(self) -> tuple[object, int]:
        if quoted := _SINGLE_QUOTED.match(self._text, self._at):
            return quoted[1], quoted.end()
        return _DECODER.raw_decode(self._text, self._at)

    def _advance(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        """As much again, so that a long entry is not parsed many times over."""
        rest = self._text[self._at :]
        if len(rest) >= MAX_VALUE:
            raise self.error(f"is not valid JSON, or has over {MAX_VALUE:,} characters")
        more = self._file.read(min(max(len(rest), _CHUNK), MAX_VALUE - len(rest)))
        self._text, self._at = rest + more, 0
        return bool(more)

    def _last_words(self) -> Iterator[None]:
        """The feed of a worker that was killed may end in half an item. All else is a mistake."""
        rest = self._text.rstrip("\0 \t\n")
        if not rest or re.fullmatch(_COMMENT, rest):
            return
        try:
            _DECODER.raw_decode(rest)
        except json.JSONDecodeError as error:
            is_cut = error.msg.startswith("Unterminated") or not set(rest[error.pos :]) & {*'\n,"}'}
            if not (is_cut and rest.startswith("{")):
                problem = error.msg.removesuffix(" at").removesuffix(" starting")
                raise self.error(f"is not valid JSON: {problem}") from None
        yield None
