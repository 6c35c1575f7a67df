"""A topic: keywords, example pages, or both."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from crawler.errors import CrawlError
from crawler.pages.page import Page
from crawler.topics.terms import ANALYZERS, EDITION, normalised, passages_of, vector_of

if TYPE_CHECKING:
    from crawler.topics.embedding import Embedder

TERMS_PER_GROUP = 150
EXCERPTS_PER_GROUP, EXCERPT_LENGTH = 20, 1000
# Where on-topic begins if the user does not say: see docs/topics.md.
# By edition, since the more forms a stem has, the more alike any two pages are.
USUAL_THRESHOLDS = {
    1: {"keywords": 0.07, "examples": 0.22, "model": 0.35},
    2: {"keywords": 0.07, "examples": 0.25, "model": 0.35},
}


class Keyword(Struct, frozen=True):
    phrases: tuple[str, ...]
    """Synonyms. A passage has a phrase if it has all its terms."""
    weight: float = 1.0


class Group(Struct, frozen=True):
    """What is kept of the examples under one name."""

    name: str | None
    terms: dict[str, float]
    excerpts: tuple[str, ...]

    @classmethod
    def of(cls, name: str | None, texts: Sequence[str]) -> "Group":
        total: Counter[str] = Counter()
        for text in texts:
            total.update(ANALYZERS[EDITION].unit_vector(text))
        excerpts = tuple(text[:EXCERPT_LENGTH] for text in texts[:EXCERPTS_PER_GROUP])
        return cls(name, normalised(dict(total.most_common(TERMS_PER_GROUP))), excerpts)


class TopicRecord(Struct, frozen=True):
    """All that a worker needs to judge pages. The job stores it."""

    words: str = ""
    keywords: tuple[Keyword, ...] = ()
    groups: tuple[Group, ...] = ()
    model: str | None = None
    threshold: float | None = None
    edition: int = 1
    """Of its terms. Records of the first were stored without this field."""


class Topic:
    def __init__(self, record: TopicRecord) -> None:
        self.record = record
        if record.edition not in ANALYZERS:
            raise CrawlError("The job's topic was made by a later version. Upgrade Crawlrank.")
        self.analyzer = analyzer = ANALYZERS[record.edition]
        vector = analyzer.unit_vector(record.words)
        # 火 in 火车 says nothing of 火山: where a keyword has pairs, its characters do not count.
        paired = {char for term in vector if len(term) == 2 and not term.isascii() for char in term}
        vector = normalised({term: w for term, w in vector.items() if term not in paired})
        self._concepts = [([[term]], weight) for term, weight in vector.items()]
        length = math.hypot(*(keyword.weight for keyword in record.keywords))
        self._concepts += [
            (
                [terms for phrase in each.phrases if (terms := analyzer.terms_of(phrase))],
                each.weight / length,
            )
            for each in record.keywords
        ]
        if not any(phrases for phrases, _ in self._concepts) and not record.groups:
            raise CrawlError("The topic has no word to look for.")
        self._uses: dict[str, list[int]] = {}
        """For a term, the concepts that have a phrase which begins with it."""
        for number, (synonyms, _) in enumerate(self._concepts):
            for first, *_ in synonyms:
                self._uses.setdefault(first, []).append(number)
        kind = "model" if record.model else "examples" if record.groups else "keywords"
        self.threshold = record.threshold or USUAL_THRESHOLDS[record.edition][kind]
        self._embedder: Embedder | None = None
        if record.model:
            from crawler.topics import embedding

            phrases = [phrase for keyword in record.keywords for phrase in keyword.phrases]
            words = " ".join([record.words, *phrases]).strip()
            excerpts = {group.name: group.excerpts for group in record.groups}
            self._embedder = embedding.Embedder(record.model, words, excerpts)
        self.similarity = lru_cache(20_000)(self._similarity)

    def judge(self, page: Page) -> None:
        """Give the page its relevance and category, by its title and main text."""
        text = f"{page.title} {page.main_text}"
        embedder = self._embedder
        scores = embedder.scores(text[:EXCERPT_LENGTH]) if embedder else self._scores(text)
        best = max(scores, key=scores.__getitem__)
        page.relevance = round(min(max(scores[best], 0.0), 1.0), 4)
        page.category = best if page.relevance else None

    def _similarity(self, text: str) -> float:
        """For short texts, such as a link's: from 0 to 1, and always by terms."""
        return min(max(self._scores(text).values()), 1.0)

    def _scores(self, text: str) -> Mapping[str | None, float]:
        terms = self.analyzer.terms_of(text)
        by_keywords = self._by_passages(terms) if self._concepts else 0.0
        if not self.record.groups:
            return {None: by_keywords}
        vector = vector_of(terms)
        cosines = {group.name: _dot(vector, group.terms) for group in self.record.groups}
        if not self._concepts:
            return cosines
        return {name: (cosine + by_keywords) / 2 for name, cosine in cosines.items()}

    def _by_passages(self, terms: list[str]) -> float:
        """The root mean square of its passages' cosines with the keywords.

        One cosine for all of a text falls as the text grows, however well it keeps to its subject:
        every new word adds to its vector, and a keyword only by the logarithm of its count.
        """
        passages = [terms] if self.record.edition == 1 else passages_of(terms)
        with_keyword = (each for each in passages if not self._uses.keys().isdisjoint(each))
        cosines = [self._by_keywords(vector_of(passage)) for passage in with_keyword]
        return math.hypot(*cosines) / math.sqrt(len(passages))

    def _by_keywords(self, vector: dict[str, float]) -> float:
        # A file may have thousands of keywords, of which a passage has few.
        met = sorted({n for term in self._uses.keys() & vector.keys() for n in self._uses[term]})
        return sum(
            weight * math.hypot(*(min(vector.get(t, 0.0) for t in terms) for terms in phrases))
            for phrases, weight in map(self._concepts.__getitem__, met)
        )


def _dot(one: dict[str, float], other: dict[str, float]) -> float:
    short, long = sorted((one, other), key=len)
    return sum(weight * long.get(term, 0.0) for term, weight in short.items())
