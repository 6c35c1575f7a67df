"""An open index, and the answers that it gives."""

import math
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from tantivy import DocAddress, Index, Query

from crawler.errors import CrawlError
from crawler.results.cache import cache_of, locked
from crawler.results.catalog import Catalog, open_catalog
from crawler.results.importance import importance_of
from crawler.results.search.question import Question, read_question
from crawler.results.search.ranking import lift_of, query_of
from crawler.results.search.sites import site_named
from crawler.results.search.snippets import Snippet, snippet_of
from crawler.results.search.update import updated_index
from crawler.results.search.words import Terms
from crawler.store.folder import read_marker

MIN_CANDIDATES, MAX_CANDIDATES = 100, 25_000


@dataclass(frozen=True, slots=True)
class Hit:
    node: int
    url: str
    title: str
    score: float
    snippet: Snippet | None


@dataclass(frozen=True, slots=True)
class Hits:
    hits: list[Hit]
    offset: int
    total: int
    """Of all pages that match."""

    def as_data(self) -> list[dict[str, object]]:
        return [
            {"rank": rank, "url": hit.url, "title": hit.title, "score": round(hit.score, 4)}
            | dict(zip(("snippet", "highlights"), hit.snippet or ("", []), strict=True))
            for rank, hit in enumerate(self.hits, self.offset + 1)
        ]


def open_index(folder: Path) -> "SearchIndex":
    """Up to date when it is opened, and unchanging from then on. It needs no closing."""
    if not read_marker(folder):
        raise CrawlError(f"{folder} is not a job's folder.")
    cache = cache_of(folder)
    try:
        # The lock comes first, so that no catalog is older than the index that it updates.
        with locked(cache / "search.lock"), open_catalog(folder) as catalog:
            catalog.require_pages()
            return SearchIndex(updated_index(catalog), catalog)
    except (OSError, ValueError, sqlite3.Error) as error:
        raise CrawlError(
            f"Cannot bring {cache} up to date: {error}. That folder can safely be deleted."
        ) from None


class SearchIndex:
    """Threads may share one."""

    def __init__(self, index: Index, catalog: Catalog) -> None:
        self._schema, self._searcher = index.schema, index.searcher()
        self._importance = importance_of(catalog)
        self._greatest_lift = lift_of(float(self._importance.max()))
        self.pages = self._searcher.num_docs
        self.edition, self.revision = catalog.edition, catalog.revision
        self.unreadable, self.first_read_error = catalog.unreadable, catalog.first_read_error

    def search(
        self,
        text: str,
        *,
        host: str | None = None,
        limit: int = 10,
        offset: int = 0,
        snippets: bool = True,
    ) -> Hits:
        """The best first. Any `text` will do."""
        if limit < 1 or offset < 0:
            raise CrawlError("The limit must be 1 or more, and the offset 0 or more.")
        site = None
        if host and not (site := site_named(host)):
            raise CrawlError(f"{host!r} is not a host.")
        question = read_question(text)
        best, total = self._best(query_of(self._schema, question, site), offset + limit)
        sought = self._weighted(question) if snippets else {}
        hits = []
        for score, node, address in best[offset:]:
            page = self._searcher.doc(address)
            snippet = None
            if snippets:
                snippet = snippet_of(" … ".join(filter(None, page["text"] + page["rest"])), sought)
            hits.append(Hit(node, page["url"][0], page["title"][0], score, snippet))
        return Hits(hits, offset, total)

    def _best(self, query: Query, wanted: int) -> tuple[list[tuple[float, int, DocAddress]], int]:
        """Importance changes with each link, so it is not in the index but applied here."""
        size = max(MIN_CANDIDATES, 2 * min(wanted, self.pages))
        while True:
            found = self._searcher.search(query, size)
            candidates, total = found.hits, found.count  # type: ignore[attr-defined]
            nodes = self._searcher.fast_field_values("node", [each for _, each in candidates])
            scored = [
                (bm25 * lift_of(self._importance.item(node)), node, address)
                for (bm25, address), node in zip(candidates, map(int, nodes), strict=True)  # type: ignore[arg-type]
            ]
            best = sorted(scored, key=lambda each: (-each[0], each[1]))[:wanted]
            # Go deeper while a page further down could still be lifted past the last of these.
            if size >= min(total, MAX_CANDIDATES) or (
                candidates[-1][0] * self._greatest_lift < best[-1][0]
            ):
                return best, total
            size *= 4

    def _weighted(self, question: Question) -> dict[Terms, float]:
        def rarity(term: str) -> float:
            return math.log(2 + self.pages / (1 + self._searcher.doc_freq("text", term)))

        sought = (*question.phrases, *question.words)
        weights = {terms: sum(map(rarity, terms)) for terms in sought}
        return weights | dict.fromkeys(question.runs, min(weights.values(), default=0))
