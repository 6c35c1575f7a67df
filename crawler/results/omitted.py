"""What main-text extraction leaves out of a page.

It takes lists and tables for menus if they hold links, and can lose most of a page of a manual.
"""

import re
from collections.abc import Iterator

from crawler.pages.page import Page

MIN_CHARACTERS = 200
# Menus have no sentences.
MOST_CHARACTERS_PER_SENTENCE = 400
_SENTENCE_END = re.compile(r"[^\W\d][)\"'”]?[.!?:](?:\s|$)|[。！？]")


def omitted_text(page: Page) -> str:
    """The long stretches, which a search counts for less."""
    return " ".join(text for text, is_main in _stretches(page) if not is_main)


def mended_main_text(page: Page) -> str:
    """The main text, with those of the long stretches that are prose back in their places."""
    kept = [
        (text, is_main)
        for text, is_main in _stretches(page)
        if is_main or len(_SENTENCE_END.findall(text)) * MOST_CHARACTERS_PER_SENTENCE > len(text)
    ]
    is_whole = all(is_main for _, is_main in kept)
    return page.main_text if is_whole else " ".join(text for text, _ in kept)


def _stretches(page: Page) -> Iterator[tuple[str, bool]]:
    if len(page.text) < MIN_CHARACTERS or page.text == page.main_text:
        return
    words, main = page.text.split(), page.main_text.split()
    known = set(map(hash, zip(main, main[1:], main[2:], strict=False)))
    is_main = bytearray(len(words))
    for at, three in enumerate(zip(words, words[1:], words[2:], strict=False)):
        if hash(three) in known:
            is_main[at : at + 3] = b"\1\1\1"
    for run in re.finditer(b"\0+|(\1+)", is_main):
        text = " ".join(words[run.start() : run.end()])
        if run[1] or len(text) >= MIN_CHARACTERS:
            yield text, bool(run[1])
