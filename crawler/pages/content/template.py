"""A site's template: the texts that recur in the same place on its pages."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from xxhash import xxh3_64_intdigest

from crawler.pages.content import tree
from crawler.pages.content.outline import Flags, Outline, outline_of
from crawler.pages.document import Document
from crawler.pages.nesting import TooDeep
from crawler.pages.pieces import is_too_large_for_a_tree
from crawler.pages.words import without_digits

Template = frozenset[int]
"""A hash of each text with its place."""

LEAST_PAGES, LEAST_SHARE = 3, 0.4


def template_of(documents: Iterable[Document]) -> Template:
    """From a sample of a host's pages."""
    pages = set(filter(None, map(_marks_in, documents)))
    counts = Counter(mark for marks in pages for mark in marks)
    least = max(LEAST_PAGES, LEAST_SHARE * len(pages))
    return Template(mark for mark, count in counts.items() if count >= least)


def recurring(outline: Outline, template: Template) -> Flags:
    if not template:
        return np.zeros(len(outline.tags), bool)
    return np.array([mark in template for mark in _marks_of(outline)])


def _marks_in(document: Document) -> frozenset[int]:
    if not document.is_html or is_too_large_for_a_tree(document.source):
        return frozenset()
    try:
        body = tree.body_of(tree.parse(document.source))
    except TooDeep:
        return frozenset()
    tree.clean(body)
    tree.remove_margins(body)
    return frozenset(filter(None, _marks_of(outline_of(body))))


def _marks_of(outline: Outline) -> list[int]:
    """0 for a box with no text of its own."""
    boxes = zip(outline.texts, outline.places, outline.parents.tolist(), strict=True)
    return [_mark_of(text, place, outline.classes[up]) if text else 0 for text, place, up in boxes]


def _mark_of(text: str, place: str, classes: str) -> int:
    # Further classes, and numbers, differ from page to page.
    style = without_digits(classes.partition(" ")[0])
    return xxh3_64_intdigest(f"{place} {style} {text}".encode(errors="replace"))
