"""Answers from a job's stored pages. All of this blocks, so it runs in threads."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from crawler.results.catalog import open_catalog
from crawler.results.contents import Contents
from crawler.results.entries import State
from crawler.results.exports.broken_links import first_pointers
from crawler.results.importance import importance_of
from crawler.results.search import open_index
from crawler.results.versions import versions_of

HITS_A_PAGE = 10
LONGEST_TEXT = 20_000
MOST_VERSIONS = 100
MOST_REFERRERS = 5


def search(folder: Path, query: str, offset: int) -> dict[str, Any]:
    found = open_index(folder).search(query, limit=HITS_A_PAGE, offset=offset)
    return {"total": found.total, "offset": offset, "hits": found.as_data()}


def content_of(folder: Path, href: str) -> dict[str, Any]:
    with open_catalog(folder) as catalog:
        if not (entry := catalog.entry(catalog.node_of(href))):
            return {}
        versions = versions_of(catalog, entry.node)[: -MOST_VERSIONS - 1 : -1]
        facts: dict[str, Any] = {"versions": [version._asdict() for version in versions]}
        if entry.state is State.PAGE and (document := catalog.document(entry)):
            text = Contents(catalog).of(entry, document).text
            facts["text"] = text[:LONGEST_TEXT] + "…" * (len(text) > LONGEST_TEXT)
            facts["importance"] = float(importance_of(catalog)[entry.node])
        return facts


def pages_linking_to(folder: Path, failed: Collection[str]) -> dict[str, dict[str, Any]]:
    with open_catalog(folder) as catalog:
        rows, totals = first_pointers(catalog, failed, MOST_REFERRERS)
    return {
        url: {
            "linked_from": [{"url": r.page, "anchor": r.anchor} for r in rows if r.url == url],
            "links_in": total,
        }
        for url, total in totals.items()
    }


def core_of_graph(folder: Path, size: int) -> dict[str, Any]:
    """The most important pages, and the links among them by their places in that list."""
    with open_catalog(folder) as catalog:
        catalog.require_pages()
        ranks = importance_of(catalog)
        best = [node for node in np.argsort(-ranks, kind="stable")[:size].tolist() if ranks[node]]
        places = {node: place for place, node in enumerate(best)}
        pages = [
            {"url": entry.url, "title": entry.line.title, "importance": float(ranks[entry.node])}
            for entry in filter(None, map(catalog.entry, best))
        ]
        links = {
            (places[node], places[end])
            for node in best
            for link in catalog.links_of(node)
            if not link.rule and (end := catalog.destination(link.target)) in places and end != node
        }
        counts = {state.name.lower(): catalog.count(state) for state in State}
        return {"total": counts["page"], "counts": counts, "pages": pages, "links": sorted(links)}
