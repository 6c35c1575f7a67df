"""Text as weighted terms, for comparing it with a topic."""

import math
import re
import unicodedata
from collections import Counter
from functools import lru_cache

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e01-\u0e4e"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_STOP_WORDS = frozenset(
    (
        "a an and are as at be but by for from had has have in into is it its not of on or that "
        "the their there these they this to was were which will with"
    ).split()
)


def count_terms(text: str) -> Counter[str]:
    """Words; and for scripts without spaces, such as Chinese, characters and pairs of them."""
    terms: list[str] = []
    for unspaced, word in _RUNS.findall(unicodedata.normalize("NFKC", text).casefold()):
        if unspaced:
            terms += unspaced
            terms += map(str.__add__, unspaced, unspaced[1:])
        elif word not in _STOP_WORDS:
            terms.append(_stem(word))
    return Counter(terms)


class Topic:
    def __init__(self, keywords: str) -> None:
        self._weights = _unit_vector(keywords)

    def __bool__(self) -> bool:
        return bool(self._weights)

    def similarity(self, text: str) -> float:
        """The cosine of the two term vectors: 0 for nothing in common, at most 1."""
        vector = _unit_vector(text)
        return sum(weight * vector.get(term, 0.0) for term, weight in self._weights.items())


def _unit_vector(text: str) -> dict[str, float]:
    # A lone character says much less than a pair or a word does.
    weights = {
        term: (1 + math.log(count)) * (0.3 if len(term) == 1 else 1)
        for term, count in count_terms(text).items()
    }
    length = math.hypot(*weights.values())
    return {term: weight / length for term, weight in weights.items()}


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    """Maps an English plural and its singular to one term, which need not be a word."""
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    if len(word) > 3 and word.endswith("e"):
        word = word[:-1]
    return word[:-1] + "i" if len(word) > 3 and word.endswith("y") else word
