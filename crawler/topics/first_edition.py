"""Words and stems as they are in the first edition of a topic's terms.

Jobs have stored these stems, and models learnt from their hashes. Neither can be turned back into
words, so nothing here may change.
"""

import re
from functools import lru_cache

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e01-\u0e4e"
_WORD = rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])+"


# These two are slow to compile, and only an old job needs them.
def split_words(text: str) -> list[str]:
    return re.findall(_WORD, text)


def is_matched_by_character(word: str) -> bool:
    return bool(re.match(f"[{_UNSPACED}]", word))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if "а" <= word[0] <= "я":
        return word if len(word) < 5 else re.sub("(?:[ая]ми|[оеая][вмх]|[аеиоуыэюяйь]+)$", "", word)
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    if len(word) > 3 and word.endswith("e"):
        word = word[:-1]
    return word[:-1] + "i" if len(word) > 3 and word.endswith("y") else word
