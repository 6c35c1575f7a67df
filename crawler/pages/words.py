"""Where words begin and end: for topics, search, forms and forums alike.

The patterns are for tantivy's tokenizer. Unlike `re`, it knows that a vowel sign or an accent is
part of a word, and the search index can run it without Python.
"""

import re
from collections.abc import Callable
from functools import cache

from tantivy import TextAnalyzer, TextAnalyzerBuilder, Tokenizer

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# With Thai, Lao, Burmese, Khmer and kana.
_UNSPACED = HAN + "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc"
_HANGUL = "\uac00-\ud7af"
BY_CHARACTER = _UNSPACED + _HANGUL
"""Scripts that are matched by their characters. Korean has spaces, but joins particles to words."""
WORD = rf"[[\pL\pN]--[{BY_CHARACTER}]][[\pL\pN\pM]--[{BY_CHARACTER}]]*"
"""In any other script."""

_ASCII_WORD = re.compile("[a-zA-Z0-9]+")
_DIGITS = re.compile(r"\d+")
_HAN_OR_NOT = f"[{HAN}]+|[^{HAN}]+"
# Such wide ranges take milliseconds to compile, and a plain crawl needs none.
_compiled = cache(re.compile)


def _starts_with_one_of(characters: str) -> Callable[[str], bool]:
    pattern = f"[{characters}]"
    return lambda word: bool(_compiled(pattern).match(word))


is_han = _starts_with_one_of(HAN)
is_unspaced = _starts_with_one_of(_UNSPACED)
is_matched_by_character = _starts_with_one_of(BY_CHARACTER)


def split_words(text: str) -> list[str]:
    """As they are written. In a script without spaces, a whole run of characters comes as one."""
    if text.isascii():  # The same words, several times as fast.
        return _ASCII_WORD.findall(text)
    # tantivy refuses a lone surrogate.
    return _tokenizer().analyze(text.encode(errors="replace").decode())


def without_digits(text: str) -> str:
    return _DIGITS.sub(" ", text)


def cut_chinese(run: str, overlapping: bool = False) -> list[str]:
    """Cuts the Han in a run into words by a dictionary, and leaves the stretches between whole.

    With `overlapping`, a compound comes with the words that it is made of.
    """
    words: list[str] = []
    for stretch in _compiled(_HAN_OR_NOT).findall(run):
        if is_han(stretch):
            import rjieba  # Its dictionary takes a while to load.

            words += rjieba.cut_for_search(stretch) if overlapping else rjieba.cut(stretch)
        else:
            words.append(stretch)
    return words


@cache
def _tokenizer() -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.regex(f"[{_UNSPACED}]+|[{_HANGUL}]+|{WORD}")).build()
