"""PageRank and HITS of a job's pages. The links stay on disk; memory holds a few numbers a URL."""

import tempfile
from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import NDArray

from crawler.results.cache import locked
from crawler.results.catalog import MAX_REDIRECTS, Catalog
from crawler.results.entries import State
from crawler.results.progress import track
from crawler.strategies.opic import DAMPING

Floats = NDArray[np.float64]
Nodes = NDArray[np.uint32]
TOLERANCE, MAX_ROUNDS = 1e-6, 100
PAGES_PER_BLOCK, LINKS_PER_BLOCK = 20_000, 1_000_000


class PageGraph:
    """The followed links between stored pages, each once. A link to a redirect goes to its end."""

    def __init__(self, catalog: Catalog) -> None:
        self.is_page = np.zeros(catalog.nodes, bool)
        pages = catalog.db.execute("SELECT node FROM entries WHERE state = ?", (State.PAGE,))
        self.is_page[np.fromiter((node for (node,) in pages), np.uint32)] = True
        self._file = tempfile.TemporaryFile(dir=catalog.cache)  # noqa: SIM115
        destinations = _destinations(catalog)
        for sources, linked in _blocks_of(catalog, State.PAGE):
            targets = destinations[linked]
            kept = self.is_page[targets] & (targets != sources)
            pairs = np.unique(sources[kept].astype(np.uint64) << np.uint64(32) | targets[kept])
            self._file.write(pairs.astype("<u8").tobytes())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def blocks(self) -> Iterator[tuple[Nodes, Nodes]]:
        """All links, as arrays of sources and of targets."""
        self._file.seek(0)
        while block := self._file.read(8 * LINKS_PER_BLOCK):
            halves = np.frombuffer(block, "<u4")
            yield halves[1::2], halves[::2]

    def pagerank(self) -> Floats:
        """By node. Pages have a mean of 1, and all else has 0."""
        pages = max(self.is_page.sum(), 1)
        ranks: Floats = self.is_page.astype(np.float64)
        share = DAMPING / np.maximum(self._spread(ranks, backwards=True), 1)
        for _ in track(range(MAX_ROUNDS), "PageRank", MAX_ROUNDS):
            passed = self._spread(ranks * share)
            before, ranks = ranks, passed + self.is_page * (1 - passed.sum() / pages)
            if np.abs(ranks - before).sum() < TOLERANCE * pages:
                break
        return ranks

    def hits(self) -> tuple[Floats, Floats]:
        """Hubs and authorities by node. Each sums to 1, if there is a link."""
        hubs: Floats = self.is_page.astype(np.float64)
        for _ in track(range(MAX_ROUNDS), "HITS", MAX_ROUNDS):
            authorities = self._spread(hubs)
            authorities /= authorities.sum() or 1
            before, hubs = hubs, self._spread(authorities, backwards=True)
            hubs /= hubs.sum() or 1
            if np.abs(hubs - before).sum() < TOLERANCE:
                break
        return hubs, authorities

    def _spread(self, values: Floats, backwards: bool = False) -> Floats:
        total = np.zeros(len(values))
        for block in self.blocks():
            sources, targets = block[::-1] if backwards else block
            total += np.bincount(targets, values[sources], len(values))
        return total


def importance_of(catalog: Catalog) -> Floats:
    """`PageGraph.pagerank`, worked out once for each revision of the catalog."""
    path = catalog.cache / f"importance-{catalog.edition}-{catalog.revision}.npy"
    with locked(catalog.cache / "importance.lock"):
        if not path.exists():
            for old in catalog.cache.glob("importance-*"):
                old.unlink()
            with PageGraph(catalog) as graph:
                np.save(draft := path.with_suffix(".draft.npy"), graph.pagerank())
            draft.replace(path)
        ranks: Floats = np.load(path, mmap_mode="r")
    return ranks


def _destinations(catalog: Catalog) -> Nodes:
    ends = np.arange(catalog.nodes, dtype=np.uint32)
    for sources, targets in _blocks_of(catalog, State.REDIRECT):
        ends[sources] = targets
    for _ in range(MAX_REDIRECTS.bit_length()):
        ends = ends[ends]
    return ends


def _blocks_of(catalog: Catalog, state: State) -> Iterator[tuple[Nodes, Nodes]]:
    rows = catalog.db.execute(
        "SELECT source, followed, substr(targets, 1, 4 * followed) FROM links "
        "JOIN entries ON node = source WHERE state = ? AND followed",
        (state,),
    )
    while True:
        block: list[tuple[int, int, bytes]] = []
        links = 0
        while links < LINKS_PER_BLOCK and len(block) < PAGES_PER_BLOCK and (row := rows.fetchone()):
            block.append(row)
            links += row[1]
        if not block:
            return
        sources, counts, targets = zip(*block, strict=True)
        yield np.array(sources, np.uint32).repeat(counts), np.frombuffer(b"".join(targets), "u4")
