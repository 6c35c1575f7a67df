"""A page's summary."""

import re

from crawler.pages.content import Content
from crawler.pages.lines import tidy

SUMMARY_CHARACTERS = 300
_CHARACTERS_TRIED, _LEAST_PARAGRAPH_BYTES = 10_000, 60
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
