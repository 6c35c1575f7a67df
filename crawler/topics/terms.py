"""Text as weighted terms, for comparing it with a topic."""

import math
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from Stemmer import Stemmer

from crawler.pages.words import is_matched_by_character, split_words
from crawler.topics import first_edition

EDITION = 2
"""Of the terms of a new topic. A job keeps the edition that it was made with."""
TERMS_PER_PASSAGE = 300
"""About 3,000 characters of English: the length of the pages that gave the usual thresholds."""

_STOP_WORDS = frozenset(
    (
        "a about after all also an and any are as at be been between but by for from had has have "
        "he her his how if in into is it its many more most not of on one only or other our over "
        "she some such than that the their them then there these they this to was we were what "
        "when where which while who will with would you your "
        "auch auf aus bei das dem den der des die ein eine einer ist mit nicht sich sie sind und "
        "von wird zu au aux avec ce dans de du en est et il la le les ne par pas pour que qui sont "
        "sur un une al como con del el es las lo los para por se una uno che da della di non per "
        "com dos em não os um uma dat een het op te van voor zijn "
        "в во и из к как на не но о от по с что это"
    ).split()
)
_FUNCTION_CHARACTERS = frozenset("的了是在和与也有这那个们就都而及或之为以のはをにがでとも")
_ENGLISH, _RUSSIAN = Stemmer("english", 0), Stemmer("russian", 0)


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    """Snowball's. A page's language is not known, so the script chooses."""
    stemmer = _RUSSIAN if "а" <= word[0] <= "ё" else _ENGLISH
    return str(stemmer.stemWord(word))


@dataclass(frozen=True, eq=False)
class Analyzer:
    """Makes terms of text. Terms from two analyzers cannot be compared."""

    split_words: Callable[[str], list[str]]
    is_matched_by_character: Callable[[str], object]
    stem: Callable[[str], str]

    def terms_of(self, text: str) -> list[str]:
        """Stems; and for scripts without spaces, such as Chinese, characters and pairs of them."""
        terms: list[str] = []
        for word in self.split_words(unicodedata.normalize("NFKC", text).casefold()):
            if not word.isascii() and self.is_matched_by_character(word):
                terms += (each for each in word if each not in _FUNCTION_CHARACTERS)
                terms += map(str.__add__, word, word[1:])
            elif word not in _STOP_WORDS:
                terms.append(self.stem(word))
        return terms

    def unit_vector(self, text: str) -> dict[str, float]:
        return vector_of(self.terms_of(text))


ANALYZERS = {
    1: Analyzer(
        first_edition.split_words, first_edition.is_matched_by_character, first_edition.stem
    ),
    2: Analyzer(split_words, is_matched_by_character, _stem),
}
terms_of = ANALYZERS[EDITION].terms_of


def vector_of(terms: list[str]) -> dict[str, float]:
    # A lone character says much less than a pair or a word does.
    return normalised(
        {
            term: (1 + math.log(count)) * (0.3 if len(term) == 1 else 1)
            for term, count in Counter(terms).items()
        }
    )


def passages_of(terms: list[str]) -> list[list[str]]:
    """One or more, of equal length."""
    count = max(1, round(len(terms) / TERMS_PER_PASSAGE))
    return [terms[n * len(terms) // count : (n + 1) * len(terms) // count] for n in range(count)]


def normalised(weights: dict[str, float]) -> dict[str, float]:
    length = math.hypot(*weights.values())
    return {term: weight / length for term, weight in weights.items()}
