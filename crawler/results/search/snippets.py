"""The passage of a page that shows best why it was found.

tantivy's own would mark each character of a Chinese word, and each word of a phrase, wherever it
stands alone.
"""

import heapq
from typing import NamedTuple

from crawler.results.search.words import ANALYZER, Terms, terms_of

LENGTH, LEAD, SLACK = 200, 50, 20
SHORTLIST = 12
Range = tuple[int, int]


class Snippet(NamedTuple):
    text: str
    """Plain text: escape it for wherever it goes."""
    highlights: list[Range]
    """Slices of `text`, in characters, in order and apart."""


def snippet_of(text: str, sought: dict[Terms, float]) -> Snippet:
    """`sought` gives the weight of each word or phrase."""
    start = _best_start(text, sought) if len(text) > LENGTH else 0
    if start and (found := _find(_passage(text, start), sought)):
        first = _break_near(text, start) + min(found)[0]
        last = _break_near(text, start) + max(end for _, end in found)
        start = max(0, min(first - LEAD, len(text) - LENGTH), min(first, last - LENGTH))
    passage = _passage(text, start).strip()
    before = "…" if _break_near(text, start) else ""
    after = "…" if _break_near(text, start + LENGTH, ahead=True) < len(text) else ""
    shown = f"{before}{passage}{after}"
    merged: list[Range] = []
    for begin, end in sorted(_find(shown, sought)):
        if merged and begin <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((begin, end))
    return Snippet(shown, merged)


def _best_start(text: str, sought: dict[Terms, float]) -> int:
    # To stem a long page is slow, so first look for the letters that a stem's forms share.
    probes = {
        (" " if len(terms[0]) > 1 else "").join(terms) if len(terms) > 1 else _root(terms[0]): worth
        for terms, worth in sought.items()
    }
    spaced = {f" {' '.join(terms)} ": worth for terms, worth in sought.items()}

    def guess(start: int) -> float:
        passage = text[start : start + LENGTH].lower()
        return sum(worth for probe, worth in probes.items() if probe in passage)

    def worth_of(start: int) -> float:
        terms = f" {' '.join(terms_of(_passage(text, start)))} "
        return sum(worth for each, worth in spaced.items() if each in terms)

    starts = range(0, len(text) - LENGTH // 2, LENGTH // 2)
    best = max(heapq.nlargest(SHORTLIST, starts, key=guess), key=worth_of)
    return best if worth_of(best) >= max(sought.values(), default=0) else max(starts, key=worth_of)


def _root(term: str) -> str:
    return term[:-1] if len(term) > 3 else term


def _passage(text: str, start: int) -> str:
    return text[_break_near(text, start) : _break_near(text, start + LENGTH, ahead=True)]


def _break_near(text: str, place: int, ahead: bool = False) -> int:
    if ahead and place + SLACK >= len(text):
        return len(text)
    if not ahead and place <= SLACK:
        return 0
    space = text.find(" ", place, place + SLACK) if ahead else text.rfind(" ", place - SLACK, place)
    return place if space < 0 else space


def _find(passage: str, sought: dict[Terms, float]) -> list[Range]:
    tokens = ANALYZER.pre_tokenize(passage).tokens
    terms = tuple(token.text for token in tokens)
    return [
        (tokens[at].char_offset_from, tokens[at + len(each) - 1].char_offset_to)
        for each in sought
        for at, term in enumerate(terms)
        if term == each[0] and terms[at : at + len(each)] == each
    ]
