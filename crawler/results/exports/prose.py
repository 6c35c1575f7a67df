"""What is said of a page's text: its language and a summary."""

import re
from functools import cache
from typing import Any

from crawler.pages.content import Content
from crawler.pages.lines import tidy

SUMMARY_CHARACTERS = 300
_CHARACTERS_TRIED, _LEAST_PARAGRAPH_BYTES = 10_000, 60
_SAMPLES, _SAMPLE_CHARACTERS = 4, 500
_LEAST_CONFIDENCE = 0.5
_SENTENCE_END = re.compile(r"(?<!\d)[.!?](?=\s)|[。！？]")


def lead_of(content: Content) -> str:
    """The author's description, or else the content from its first paragraph of prose on."""
    if content.description and content.text:
        return content.description
    lines = content.text[:_CHARACTERS_TRIED].split("\n")
    start = next((number for number, line in enumerate(lines) if _is_prose(line)), 0)
    return tidy(" ".join(lines[start:]))


def _is_prose(line: str) -> bool:
    is_long = len(line.encode(errors="replace")) >= _LEAST_PARAGRAPH_BYTES  # To be fair to Chinese.
    return is_long and "\t" not in line and bool(_SENTENCE_END.search(f"{line} "))


def summary_of(title: str, text: str) -> str:
    """The sentences that the text opens with, after a heading that repeats the title."""
    rest = text.removeprefix(f"{title} ")
    text = text if rest[:1].islower() else rest  # There the title is a sentence's first words.
    if len(text) <= SUMMARY_CHARACTERS:
        return text
    opening, least = text[:SUMMARY_CHARACTERS], SUMMARY_CHARACTERS // 3
    if ends := [found.end() for found in _SENTENCE_END.finditer(opening, least)]:
        return opening[: ends[-1]]
    return opening[: opening.rfind(" ", least)] + "…"


def language_of(text: str) -> str | None:
    """An ISO 639-1 code, or None if the text does not show it."""
    step = max(len(text) // _SAMPLES, _SAMPLE_CHARACTERS)
    sample = "".join(text[at : at + _SAMPLE_CHARACTERS] for at in range(0, len(text), step))
    if not any(map(str.isalpha, sample)):
        return None
    language, confidence = _identifier().classify(sample)
    return language if confidence >= _LEAST_CONFIDENCE else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # type: ignore[import-untyped]

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # The longer codes are mostly dialects, which would take a short text from its language.
    identifier.set_languages([code for code in identifier.nb_classes if len(code) == 2])
    return identifier
