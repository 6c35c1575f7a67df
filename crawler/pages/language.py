"""A text's language, and its length in words."""

import re
from functools import cache
from typing import Any

import numpy as np
from turbohtml.detect import detect_language

from crawler.pages.words import HAN

_SAMPLED_LINES, _LINE_BYTES = 6, 160
_LEAST_CONFIDENCE = 0.5
_CHARACTERS_SEARCHED = 3000
# Common words that other languages seldom have, unlike "in", "is" and "to".
_ENGLISH = frozenset(
    "the and of that with this are from which you your it not or can has have will be they their "
    "if when there been were would should than these its our what how about into each other".split()
)
_ENGLISH_SHARE, _ENGLISH_WORDS = 0.12, 5

_KANA = "\u3041-\u30fa\u30fc"
_OF_SYLLABLES = re.compile(f"[{HAN}{_KANA}]+")
# Thai, Lao, Burmese and Khmer.
_OF_LETTERS, _LETTERS_A_WORD = re.compile("[\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3]+"), 4
_WIDE_PUNCTUATION = re.compile("[\u3000-\u303f\uff01-\uff0f\uff1a-\uff1f]")
# How their characters begin in UTF-8.
_ANY_UNSPACED = re.compile(rb"[\xe0\xe1\xe3-\xe9\xef\xf0]")


def language_of(text: str, declared: str = "") -> str | None:
    """An ISO 639-1 code, or None if the text does not show it.

    Templates declare their own language for any text, so `declared` only confirms a guess.
    """
    if not any(map(str.isalpha, sample := _sample_of(text))):
        return None
    is_mostly_ascii = len(sample.encode(errors="replace")) <= 1.05 * len(sample)
    may_be_english = is_mostly_ascii and len(sample) >= _LINE_BYTES
    if may_be_english and _has_english_words(sample):
        return "en"
    language, confidence = identifier().classify(sample)
    if confidence >= _LEAST_CONFIDENCE or language == declared:
        return str(language)
    return "en" if may_be_english and _has_english_trigrams(sample) else None


def _has_english_words(sample: str) -> bool:
    """Most pages are plainly English, and this is ten times as fast as the model."""
    words = sample.lower().split()
    english = list(filter(_ENGLISH.__contains__, words))
    return len(english) >= _ENGLISH_SHARE * len(words) and len(set(english)) >= _ENGLISH_WORDS


def _has_english_trigrams(sample: str) -> bool:
    """Code among the words makes the model unsure, but not this detector. For other languages it
    is no help, since it takes one that it lacks for a relative."""
    match = detect_language(sample)
    return match.language == "eng" and match.confidence == 1


def _sample_of(text: str) -> str:
    """The longest line of each stretch, which is more often prose than code or a table."""
    if len(text) <= _SAMPLED_LINES * _LINE_BYTES:
        return text
    step, sample = len(text) // _SAMPLED_LINES, []
    for start in range(0, step * _SAMPLED_LINES, step):
        stretch = text[start : start + min(step, _CHARACTERS_SEARCHED)].encode(errors="replace")
        longest = max(stretch.replace(b"\t", b"\n").replace(b"  ", b"\n").split(b"\n"), key=len)
        sample.append((longest if 2 * len(longest) >= _LINE_BYTES else stretch)[:_LINE_BYTES])
    return b" ".join(sample).decode(errors="ignore")


@cache
def identifier() -> Any:
    from crawler.pages.language_model import load_identifier

    return load_identifier()


def count_words(text: str) -> int:
    """What stands between spaces. A script that has none is counted by its characters."""
    spelt, unspaced = text.encode(errors="replace"), 0
    if not text.isascii() and _ANY_UNSPACED.search(spelt):
        for script, each in ((_OF_SYLLABLES, 1), (_OF_LETTERS, _LETTERS_A_WORD)):
            rest, runs = script.subn(" ", text)
            unspaced += -((len(rest) - runs - len(text)) // each)
            text = rest
        spelt = _WIDE_PUNCTUATION.sub(" ", text).encode(errors="replace")
    in_word = np.frombuffer(b" " + spelt, np.uint8) > ord(" ")
    return unspaced + int(np.count_nonzero(in_word[1:] > in_word[:-1]))
