"""Hashes of all that a page says, by which the frontier tells a trap that varies a little."""

import heapq
import itertools
import re

from msgspec import Struct
from xxhash import xxh32_intdigest

from crawler.pages.gist import plain_text_of, says_it_is_empty, without_echoes, without_host
from crawler.pages.page import Page
from crawler.web.urls import Url

MOST_MARKS = 400
_LONGEST_EXAMINED = 200_000
# Scripts that have no spaces count a few characters as a word.
_TOKEN = re.compile(r"[\u3040-\u9fff]{1,3}|[^\W\u3040-\u9fff]+(?:[.,]\d+)*")
_HAS_DIGIT = re.compile(r"\d").search
_IS_LONG_NUMBER = re.compile(r"\d{4,}|\d{1,3}(?:,\d{3})+").fullmatch
_REFERENCE = re.compile(
    r"(?<![\w-])(?=[\w-]{0,64}\d)(?=[\w-]{0,64}[a-z])(?:[\da-f-]{8,64}|[\da-z]{8,64})(?![\w-])",
    re.ASCII | re.IGNORECASE,
)


class Wording(Struct, frozen=True):
    words: list[int]
    long_numbers: list[int]
    """Each may be a counter or a reference."""


def wording_of(page: Page, url: Url, is_soft_404: bool) -> Wording | None:
    """None for a page that has too much text, or none."""
    if not 0 < len(page.text) <= _LONGEST_EXAMINED:
        return None
    text = without_echoes(without_host(f"{page.title} {page.text}", url), url)
    long_numbers = set(_REFERENCE.findall(text))
    text = plain_text_of(_REFERENCE.sub("", text), url)
    is_empty = is_soft_404 or says_it_is_empty(page.text.lower())
    # A number that its URL has too is the page's name.
    own = set(re.findall(r"\d+", url.path))
    words, figures = set(page.media), []
    for token in _TOKEN.findall(text):
        if not _HAS_DIGIT(token) or (token in own and not is_empty):
            words.add(token)
        elif is_empty or _IS_LONG_NUMBER(token):
            long_numbers.add(token)
        else:
            figures.append(token)
    # Small numbers have all been seen before long, but not each after the other.
    words.update(map(" ".join, itertools.pairwise(["", *figures])))
    return Wording(_least_hashes(words), _least_hashes(long_numbers))


def _least_hashes(tokens: set[str]) -> list[int]:
    hashes = (xxh32_intdigest(token.encode(errors="replace")) for token in tokens)
    # Those that are kept must still spread over all of a table.
    return [each * 2654435761 % 2**32 for each in heapq.nsmallest(MOST_MARKS, hashes)]
