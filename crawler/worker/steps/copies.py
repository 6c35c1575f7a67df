"""Finds the page that a page copies, and asks again if the two are alike only in their template."""

import time
from collections import Counter, deque
from dataclasses import replace
from functools import lru_cache

from crawler.pages.clocks import without_clocks
from crawler.pages.document import Document
from crawler.pages.fingerprint import Fingerprint, fingerprint_of, shingles_of
from crawler.pages.lines import tidy
from crawler.pages.page import Page
from crawler.pages.text import text_in
from crawler.state.duplicates import Duplicates, OriginalPage

_REMEMBERED_HOSTS, _PAGES_A_HOST, _LONGEST_TEXT = 100, 5, 30_000


class Copies:
    """An original costs only the keeping of its text. The work is left to the rare near-copy."""

    def __init__(self, duplicates: Duplicates) -> None:
        self._duplicates = duplicates
        self._originals_on = lru_cache(_REMEMBERED_HOSTS)(_no_originals)

    async def original_of(
        self, document: Document, page: Page, fingerprint: Fingerprint
    ) -> OriginalPage | None:
        original = await self._duplicates.original_of(document.url.href, fingerprint)
        if len(page.text) > _LONGEST_TEXT or not document.is_html:
            return original
        if original and not original.is_exact:
            original = await self._without_template(document, page, fingerprint, original)
        if not original:
            self._originals_on(document.url.host).append((document.url.href, page.text))
        return original

    async def _without_template(
        self, document: Document, page: Page, fingerprint: Fingerprint, original: OriginalPage
    ) -> OriginalPage | None:
        neighbours = dict(self._originals_on(document.url.host))
        neighbours.pop(document.url.href, None)
        originals_text = neighbours.pop(original.url, "")
        template = _template_in(list(neighbours.values()))
        if not _is_mostly(template, _lines_in(page.text)):
            return original
        whole = text_in(document.source)  # Its margins are not known any more.
        lines = _lines_in(whole.own_text or page.text)
        own = [line for line in lines if line not in template]
        now = time.time()
        if not _is_mostly(template, lines) or _is_among(own, originals_text, now):
            return original
        # Its name stands for its heading and its pictures.
        text, name = without_clocks(tidy(" ".join(own)), now), fingerprint.name
        body = name + text.encode(errors="replace")
        closer = fingerprint_of(replace(page, text=text), shingles_of(text), body, name.hex())
        found = await self._duplicates.original_of(document.url.href, closer)
        return found and OriginalPage(found.url, is_exact=False)


def _no_originals(host: str) -> deque[tuple[str, str]]:
    """For the URL and the text of each of its latest."""
    return deque(maxlen=_PAGES_A_HOST)


def _lines_in(text: str) -> list[str]:
    return text.split("\n")


def _template_in(texts: list[str]) -> set[str]:
    """The lines that two of them have, or those of the only one."""
    counts = Counter(line for text in texts for line in set(_lines_in(text)))
    return {line for line, count in counts.items() if count >= min(2, len(texts))}


def _is_mostly(template: set[str], lines: list[str]) -> bool:
    return 2 * sum(len(line) for line in lines if line in template) > sum(map(len, lines))


def _is_among(own: list[str], text: str, now: float) -> bool:
    """The original is filed under all of its text, so only this can show that it says the same."""
    known = {without_clocks(line, now) for line in _lines_in(text)}
    return all(without_clocks(line, now) in known for line in own)
