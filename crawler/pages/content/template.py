"""A site's template: the texts that recur in the same place on its pages."""

from collections import Counter
from collections.abc import Iterable

from crawler.pages.content.layout import Layout, layout_of
from crawler.pages.document import Document

Template = frozenset[int]
"""A hash of each text with its place."""

SAMPLE_PAGES, LARGEST_SAMPLED = 16, 2_000_000
LEAST_PAGES, LEAST_SHARE = 3, 0.4


def template_of(documents: Iterable[Document]) -> Template:
    """From a sample of a host's pages."""
    return template_in(layout.marks for layout in map(layout_of, documents) if layout)


def template_in(sample: Iterable[Iterable[int]]) -> Template:
    """From the marks of each page of a sample."""
    pages = set(filter(None, (frozenset(filter(None, marks)) for marks in sample)))
    counts: Counter[int] = Counter()
    for marks in pages:
        counts.update(marks)
    least = max(LEAST_PAGES, LEAST_SHARE * len(pages))
    return Template(mark for mark, count in counts.items() if count >= least)


def recurring(layout: Layout, template: Template) -> list[bool]:
    if not template:
        return [False] * len(layout.outline.tags)
    return list(map(template.__contains__, layout.marks))
