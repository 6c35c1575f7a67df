"""What is said of a page's text: its language and a summary."""

import itertools
import re
from functools import cache
from typing import Any

from crawler.pages.document import Document, parse_html
from crawler.pages.text import tidy

SUMMARY_CHARACTERS = 300
_PARAGRAPHS_TRIED, _LEAST_PARAGRAPH_BYTES = 200, 60
_MARKUP_TRIED = 1_000_000
_SAMPLES, _SAMPLE_CHARACTERS = 4, 500
_LEAST_CONFIDENCE = 0.5
_SENTENCE_END = re.compile(r"(?<!\d)[.!?](?=\s)|[。！？]")


def lead_of(document: Document, main_text: str) -> str:
    """The author's description, or else the first paragraph of prose in the main text."""
    if not document.is_html or not main_text:
        return main_text
    tree = parse_html(document.source[:_MARKUP_TRIED])
    for meta in tree.css('meta[name="description" i], meta[property="og:description"]'):
        if description := tidy(meta.attrs.sget("content")):
            return description
    for paragraph in itertools.islice(tree.tags("p"), _PARAGRAPHS_TRIED):
        text = tidy(paragraph.text())
        is_long = len(text.encode()) >= _LEAST_PARAGRAPH_BYTES  # In bytes, to be fair to Chinese.
        if is_long and _SENTENCE_END.search(f"{text} ") and (at := main_text.find(text[:40])) >= 0:
            return main_text[at:]
    return main_text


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
