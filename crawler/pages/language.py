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
    if _is_plainly_english(sample):
        return "en"
    language, confidence = identifier().classify(sample)
    return language if confidence >= _LEAST_CONFIDENCE or language == declared else None


def _is_plainly_english(sample: str) -> bool:
    """This detector is ten times as fast, but takes a language that it lacks for a relative."""
    if len(sample) < _LINE_BYTES or len(sample.encode(errors="replace")) > 1.05 * len(sample):
        return False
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
    """It takes most of a second to load."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # type: ignore[import-untyped]

    loaded = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # The longer codes are mostly dialects, which would take a short text from its language.
    loaded.set_languages([code for code in loaded.nb_classes if len(code) == 2])
    return loaded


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
