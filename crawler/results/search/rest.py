"""What a page says outside its main text.

Main-text extraction takes lists and tables for menus if they hold links, and can lose most of a
page of a manual that way. So the long stretches that it leaves out are indexed too, for less.
"""

import re

from crawler.pages.page import Page

MIN_CHARACTERS = 200


def rest_of(page: Page) -> str:
    if len(page.text) < MIN_CHARACTERS or page.text == page.main_text:
        return ""
    words, main = page.text.split(), page.main_text.split()
    known = set(map(hash, zip(main, main[1:], main[2:], strict=False)))
    is_main = bytearray(len(words))
    for at, three in enumerate(zip(words, words[1:], words[2:], strict=False)):
        if hash(three) in known:
            is_main[at : at + 3] = b"\1\1\1"
    stretches = (" ".join(words[run.start() : run.end()]) for run in re.finditer(b"\0+", is_main))
    return " ".join(each for each in stretches if len(each) >= MIN_CHARACTERS)
