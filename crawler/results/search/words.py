"""Text as the terms of the index.

Scripts without spaces are indexed by character. It is the query that is cut into words, each then
sought as a phrase, so a word is found however a segmenter would have cut the sentence around it.
"""

import itertools
import re
import unicodedata

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

Terms = tuple[str, ...]
"""Terms that stand next to each other."""

_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_OTHER_UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc\uac00-\ud7af"
_UNSPACED = _HAN + _OTHER_UNSPACED
_TERM = (
    rf"[{_UNSPACED}\p{{Emoji_Presentation}}]|[cC]\+\+|[cCfF]#"
    rf"|[[\pL\pN]--[{_UNSPACED}]][[\pL\pN\pM]--[{_UNSPACED}]]*"
)
_RUNS = re.compile(f"([{_HAN}]+)|([{_OTHER_UNSPACED}]+)|([^{_UNSPACED}]+)")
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
    for han, unspaced, spaced in _RUNS.findall(text):
        if han:
            import rjieba  # Its dictionary takes a while to load.

            words += map(terms_of, rjieba.cut_for_search(han))
        elif unspaced:
            words += list(itertools.pairwise(terms := terms_of(unspaced))) or [terms]
        else:
            words += ((term,) for term in terms_of(spaced))
    return words
