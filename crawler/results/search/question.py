"""What was typed, as words, phrases and sites. No text is an error."""

import re
from dataclasses import dataclass, field

from crawler.results.search.sites import site_named
from crawler.results.search.words import Terms, normal, terms_of, words_of

MAX_CHARACTERS, MAX_WORDS = 10_000, 64
"""What comes after is ignored."""

_QUOTES = '"“”„«»「」＂'
_PARTS = re.compile(
    rf"site:[{_QUOTES}]?([^\s{_QUOTES}]+)[{_QUOTES}]?"
    rf"|[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]|[^\s{_QUOTES}]+",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Question:
    words: list[Terms] = field(default_factory=list)
    """A page needs one of them, unless there is a phrase."""
    phrases: list[Terms] = field(default_factory=list)
    """A page needs all of them."""
    runs: list[Terms] = field(default_factory=list)
    """Neighbouring words. A page is better for having them side by side."""
    sites: list[list[str]] = field(default_factory=list)


def read_question(typed: str) -> Question:
    question, texts = Question(), []
    for part in _PARTS.finditer(normal(typed[:MAX_CHARACTERS])):
        if part[1] and (site := site_named(part[1])):
            question.sites.append(site)
            continue
        texts.append(part[0])
        if part[2]:
            question.phrases.append(terms_of(part[2]))
        else:
            question.words += words_of(part[0])
            question.runs.append(terms_of(part[0]))
    whole = terms_of(" ".join(texts))[:MAX_WORDS]
    question.words, question.phrases = _distinct(question.words), _distinct(question.phrases)
    known = {*question.words, *question.phrases}
    runs = [whole, *question.runs]
    question.runs = _distinct([run for run in runs if len(run) > 1 and run not in known])
    return question


def _distinct(each: list[Terms]) -> list[Terms]:
    return list(dict.fromkeys(filter(None, each)))[:MAX_WORDS]
