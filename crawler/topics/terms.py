"""Text as weighted terms, for comparing it with a topic."""

import math
import re
import unicodedata
from collections import Counter
from functools import lru_cache

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e01-\u0e4e"
# Python's \w leaves out the vowel signs of Indic scripts.
_RUNS = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])+)")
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


def terms_of(text: str) -> list[str]:
    """Words; and for scripts without spaces, such as Chinese, characters and pairs of them."""
    terms: list[str] = []
    for unspaced, word in _RUNS.findall(unicodedata.normalize("NFKC", text).casefold()):
        if unspaced:
            terms += (each for each in unspaced if each not in _FUNCTION_CHARACTERS)
            terms += map(str.__add__, unspaced, unspaced[1:])
        elif word not in _STOP_WORDS:
            terms.append(_stem(word))
    return terms


def unit_vector(text: str) -> dict[str, float]:
    # A lone character says much less than a pair or a word does.
    return normalised(
        {
            term: (1 + math.log(count)) * (0.3 if len(term) == 1 else 1)
            for term, count in Counter(terms_of(text)).items()
        }
    )


def normalised(weights: dict[str, float]) -> dict[str, float]:
    length = math.hypot(*weights.values())
    return {term: weight / length for term, weight in weights.items()}


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    """Maps a word's usual forms to one term, which need not be a word."""
    if "а" <= word[0] <= "я":
        return word if len(word) < 5 else re.sub("(?:[ая]ми|[оеая][вмх]|[аеиоуыэюяйь]+)$", "", word)
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    if len(word) > 3 and word.endswith("e"):
        word = word[:-1]
    return word[:-1] + "i" if len(word) > 3 and word.endswith("y") else word
