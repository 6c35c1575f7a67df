"""How much each page's changes matter (after Pandey and Olston, 2005), for the policy `impact`.

As a program it takes a job's folder, reads a query log as JSON, and prints keys with weights.
"""

import itertools
import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np

from crawler.errors import CrawlError
from crawler.results.cache import locked
from crawler.results.catalog import Catalog, open_catalog
from crawler.results.entries import State
from crawler.results.importance import Floats, importance_of
from crawler.results.search import open_index
from crawler.store.page_log import Change

Queries = Sequence[tuple[str, float]]
RANKS_SEEN = 30
# A page that no search finds today may be found after its next change.
LEAST_WEIGHT = 0.1
_PER_LINE = 500


class Record(msgspec.Struct):
    """What the last look at the index saw."""

    edition: str = ""
    revision: int = 0
    rankings: dict[str, list[int]] = {}
    impacts: dict[int, float] = {}
    """Of the pages that have changed while a search found them."""


def page_weights(folder: Path, queries: Queries) -> Iterator[tuple[bytes, float]]:
    """By key, with a mean of 1."""
    with open_catalog(folder) as catalog:
        if not (pages := catalog.count(State.PAGE)):
            return
        values = _impacts(catalog, queries) if queries else importance_of(catalog)
        if not (mean := float(values.sum()) / pages):
            values, mean = importance_of(catalog), 1.0
        for entry in catalog.entries(State.PAGE):
            if url := catalog.canonicalizer.parse(entry.url):
                weight = LEAST_WEIGHT + (1 - LEAST_WEIGHT) * values[entry.node] / mean
                yield url.key, float(np.float32(weight))


def _impacts(catalog: Catalog, queries: Queries) -> Floats:
    """How far a page's changes have moved what searchers see; until then, how much it is seen."""
    index, path = open_index(catalog.folder), catalog.cache / "impact.json"
    with locked(catalog.cache / "impact.lock"):
        last = msgspec.json.decode(path.read_bytes(), type=Record) if path.exists() else Record()
        last = last if last.edition == catalog.edition else Record()
        now = Record(catalog.edition, catalog.revision, impacts=last.impacts)
        seen: dict[int, float] = defaultdict(float)
        moved: dict[int, float] = defaultdict(float)
        for query, frequency in queries:
            hits = index.search(query, limit=RANKS_SEEN, snippets=False).hits
            ranking = now.rankings[query] = [hit.node for hit in hits if hit.node < catalog.nodes]
            after, before = _attention(ranking), _attention(last.rankings.get(query, ranking))
            for node in after.keys() | before.keys():
                seen[node] += frequency * after.get(node, 0)
                moved[node] += frequency * abs(after.get(node, 0) - before.get(node, 0))
        for entry in catalog.changed_since(last.revision if last.edition else catalog.revision):
            node = entry.node
            if entry.line.change == Change.CHANGED and (node in seen or node in now.impacts):
                now.impacts[node] = (now.impacts.get(node, seen[node]) + moved[node]) / 2
        (draft := path.with_suffix(".draft")).write_bytes(msgspec.json.encode(now))
        draft.replace(path)
    values = np.zeros(catalog.nodes)
    for node, value in {**seen, **now.impacts}.items():
        values[node] = value
    return values


def _attention(ranking: list[int]) -> dict[int, float]:
    return {node: rank**-1.5 for rank, node in enumerate(ranking, 1)}


def _main() -> None:
    try:
        weights = page_weights(Path(sys.argv[1]), json.load(sys.stdin))
        while batch := [(key.hex(), w) for key, w in itertools.islice(weights, _PER_LINE)]:
            print(json.dumps(batch))
    except CrawlError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main()
