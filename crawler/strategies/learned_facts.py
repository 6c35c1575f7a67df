"""What `learned` keeps in the graph about each link and page. Terms are hashed to slots."""

import heapq
from functools import lru_cache

import numpy as np
from xxhash import xxh32_intdigest

from crawler.pages.page import Page
from crawler.pages.sample import LINES, PICTURES
from crawler.pages.words import without_digits
from crawler.strategies.base import Parent
from crawler.strategies.content.messages import PageSample
from crawler.strategies.content.shapes import parts_of
from crawler.strategies.graph import Graph
from crawler.topics.terms import Analyzer
from crawler.topics.topic import Topic
from crawler.web.traps import pattern_of
from crawler.web.urls import Url

SLOTS = 1 << 14
"""Slot 0 is none."""
FULL = 65535
TERMS_PER_LINK, SHAPES_PER_LINK, TERMS_PER_PAGE = 10, 3, 32
# A link's columns: how like the topic its anchor and context are, its terms, its URL's shapes.
ANCHOR, CONTEXT = 0, 1
TERMS, SHAPES = slice(2, 2 + TERMS_PER_LINK), slice(2 + TERMS_PER_LINK, None)

_MARKS = 2 * LINES + PICTURES
_LONGEST_TEXT = 20_000
_PAGE = np.dtype(
    [
        *[("worth", "<f4"), ("is_original", "?")],
        *[("marks", "<u4", _MARKS), ("mark_weights", "<u2", _MARKS)],
        *[("terms", "<u2", TERMS_PER_PAGE), ("term_weights", "<f2", TERMS_PER_PAGE)],
    ]
)


def columns_for(topic: Topic) -> int:
    """The graphs of jobs with first-edition topics have none for shapes."""
    return TERMS.stop + (SHAPES_PER_LINK if topic.record.edition > 1 else 0)


def facts_of_link(parent: Parent, link: Url, topic: Topic) -> list[int]:
    label, context = parent.label_of(link), parent.page.contexts.get(link.key, "")
    likeness = [int(FULL * topic.similarity(text)) for text in (label, context)]
    shapes = _shape_slots(link) if columns_for(topic) > TERMS.stop else ()
    return [*likeness, *_term_slots(label, topic.analyzer), *shapes]


def facts_of_page(href: str, page: Page, analyzer: Analyzer) -> bytes:
    """Its sample and its strongest terms. A page that came with no sample counts as all new."""
    facts = np.zeros((), _PAGE)
    if page.noindex or page.is_junk:
        return facts.tobytes()
    if not page.sample:
        facts["worth"] = 1
    elif sample := PageSample.of(Url(b"", "", href), page):
        facts["worth"], facts["is_original"] = sample.worth, sample.is_original
        facts["marks"][: len(sample.marks)] = sample.marks
        facts["mark_weights"][: len(sample.marks)] = np.clip(sample.weights, 1, FULL)
    text = page.own_text or page.text
    vector = analyzer.unit_vector(f"{page.title} {text[:_LONGEST_TEXT]}")
    terms = heapq.nlargest(TERMS_PER_PAGE, vector, key=vector.__getitem__)
    facts["terms"][: len(terms)] = list(map(_slot_of, terms))
    facts["term_weights"][: len(terms)] = list(map(vector.__getitem__, terms))
    return facts.tobytes()


def read_page_facts(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """The nodes that are no redirects, in the order in which they were fetched; and their facts."""
    nodes = np.flatnonzero(graph.fetched & ~graph.is_redirect)
    nodes = nodes[np.argsort(graph.fetched_at[nodes], kind="stable")]
    unknown = np.zeros((), _PAGE)
    unknown["worth"] = 1
    # Rows that the first release wrote have no facts.
    packed = [graph.page_facts(node) or unknown.tobytes() for node in nodes.tolist()]
    return nodes, np.frombuffer(b"".join(packed), _PAGE)


def link_facts_by_node(graph: Graph) -> np.ndarray:
    """Those of one of the links to it."""
    facts = np.zeros((graph.size, graph.link_facts.shape[1]), np.uint16)
    facts[graph.targets] = graph.link_facts
    return facts


@lru_cache(maxsize=20_000)
def _term_slots(label: str, analyzer: Analyzer) -> tuple[int, ...]:
    """The label's first and last terms: its anchor's, and its path's."""
    terms = list(dict.fromkeys(analyzer.terms_of(without_digits(label))))
    if len(terms) > TERMS_PER_LINK:
        terms = terms[: TERMS_PER_LINK // 2] + terms[-TERMS_PER_LINK // 2 :]
    return (*map(_slot_of, terms), *[0] * (TERMS_PER_LINK - len(terms)))


@lru_cache(maxsize=20_000)
def _shape_slots(link: Url) -> tuple[int, ...]:
    """Its first folder and parameters; its outline, less all words; and whether it has a query."""
    outline = "".join(lead for lead, _, _ in parts_of(link.path))
    shapes = pattern_of(link), f"{link.host} {outline}", f"{link.host} {'?' in link.path}"
    return tuple(map(_slot_of, shapes))


def _slot_of(term: str) -> int:
    return 1 + xxh32_intdigest(term.encode(errors="replace")) % (SLOTS - 1)
