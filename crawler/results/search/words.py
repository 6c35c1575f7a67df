"""Text as the terms of the index.

Scripts without spaces are indexed by character. It is the query that is cut into words, each then
sought as a phrase, so a word is found however a segmenter would have cut the sentence around it.
"""

import itertools
import re
import unicodedata

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from crawler.pages.words import BY_CHARACTER, WORD, cut_chinese, is_han

Terms = tuple[str, ...]
"""Terms that stand next to each other."""

# People also search for emoji, C++ and C#.
_TERM = rf"[{BY_CHARACTER}\p{{Emoji_Presentation}}]|[cC]\+\+|[cCfF]#|{WORD}"
_BY_CHARACTER_OR_NOT = re.compile(f"([{BY_CHARACTER}]+)|([^{BY_CHARACTER}]+)")
_INVISIBLE = re.compile("[\xad\u2060\ufeff\ud800-\udfff]")
MAX_TERM_BYTES = 200


def new_analyzer() -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.regex(_TERM)).filter(Filter.remove_long(MAX_TERM_BYTES))
    builder = builder.filter(Filter.lowercase()).filter(Filter.ascii_fold())
    return builder.filter(Filter.stemmer("english")).build()


ANALYZER = new_analyzer()


def normal(text: str) -> str:
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def terms_of(text: str) -> Terms:
    return tuple(ANALYZER.analyze(text))


def words_of(text: str) -> list[Terms]:
    """A term each; but a Chinese word is several, and Japanese kana, Korean and Thai are pairs."""
    words: list[Terms] = []
    for run, spaced in _BY_CHARACTER_OR_NOT.findall(text):
        words += ((term,) for term in terms_of(spaced))
        for word in cut_chinese(run, overlapping=True):
            terms = terms_of(word)
            words += [terms] if is_han(word) or len(terms) < 2 else itertools.pairwise(terms)
    return words
