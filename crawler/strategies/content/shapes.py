"""What the URLs of one kind have in common, as `/wiki/*?action=edit` says it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

# A word is a keyword once it has stood in that many URLs, and in that share of those like them.
LEAST_USES, LEAST_SHARE = 3, 0.1
_FIXED_SHARE = 0.9
_MOST_SEGMENTS, _MOST_PARAMETERS, _LONGEST_WORD = 6, 6, 24
_IS_NUMBER = re.compile(r"[\d.,_-]+").fullmatch
_IS_TOKEN = re.compile(r"(?=[a-zA-Z_-]*\d)(?:[\da-f-]{7,}|\w{20,})").fullmatch
_ENDING = re.compile(r"\.[a-z][a-z\d]{1,4}$").search
_NAMESPACE = re.compile(r"[A-Za-z_]{2,20}(?::|%3A)").match

Part = tuple[str, str, str]
"""What goes before a word, the word, and what stands for it if it is no keyword."""


def parts_of(path: str) -> list[Part]:
    folder, _, query = path.partition("?")
    segments = folder.split("/")[1:]
    if len(segments) > _MOST_SEGMENTS:
        segments[_MOST_SEGMENTS - 2 : -1] = ["*"]
    parts = [_part("/", segment) for segment in segments]
    if query:
        pairs = dict(pair.partition("=")[::2] for pair in re.split("[&;]", query)[:50])
        for number, name in enumerate(sorted(pairs)[:_MOST_PARAMETERS]):
            mark = "&" if number else "?"
            if pairs[name] and len(name) <= _LONGEST_WORD:
                parts.append(_part(f"{mark}{re.sub('[0-9]+', 'N', name)}=", pairs[name]))
            else:
                parts.append(_part(mark, name))
    return parts


def _part(lead: str, word: str) -> Part:
    if not word:
        return lead, "", ""
    if _IS_NUMBER(word):
        return lead + "N", "", ""
    if _IS_TOKEN(word):
        return lead + "X", "", ""
    ending = found[0] if (found := _ENDING(word)) else ""
    if namespace := _NAMESPACE(word):
        return lead, namespace[0] + "*", "*" + ending
    return lead, word if len(word) <= _LONGEST_WORD else "", "*" + ending


def shape_of(parts: Sequence[Part], shares: Sequence[float]) -> str:
    """Of the keywords that vary, only the commonest stays, or there would be too many shapes."""
    least = max([share for share in shares if share < _FIXED_SHARE], default=0) or _FIXED_SHARE
    pairs = zip(parts, shares, strict=True)
    return "".join(
        [lead + (word if share >= least else other) for (lead, word, other), share in pairs]
    )


class Keywords:
    """Tells the words that name a kind of page, such as `edit`, from those that name one page."""

    def __init__(self) -> None:
        self._uses: Counter[int] = Counter()

    def __len__(self) -> int:
        return len(self._uses)

    def count(self, words: Iterable[tuple[int, str]]) -> None:
        """Each word comes with its position."""
        uses = self._uses
        for position, word in words:
            uses[position] += 1
            uses[hash((position, word))] += 1

    def share_of(self, position: int, word: str) -> float:
        """Of the uses of its position; 0 unless it is a keyword."""
        uses = self._uses[hash((position, word))] if word else 0
        share = uses / self._uses[position] if uses >= LEAST_USES else 0
        return share if share >= LEAST_SHARE else 0
