"""The link graph known so far, as arrays."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from crawler.errors import CrawlError
from crawler.strategies.row_format import HEADER, URL_END
from crawler.strategies.sparse import Matrix

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.float64]

_KEY = np.dtype([("shard", "u1"), ("fingerprint", ">u8")])
_HEADER = np.dtype(
    [
        *[("step", "u1"), ("links", "<u4"), ("at", "<f8")],
        *[("depth", "<u4"), ("relevance", "<f4"), ("seconds", "<f4")],
    ]
)


class Graph:
    """Nodes are the fetched pages and all that they link to.

    `sources`, `targets` and `link_facts` have an entry for each link. The other arrays have one for
    each node, which is 0 if it has not been fetched.
    """

    def __init__(self, rows: Mapping[bytes, bytes], fact_columns: int = 0) -> None:
        # In the order of their keys, so that no sum depends on the order in which rows were read.
        own, values = np.frombuffer(b"".join(rows), _KEY), list(rows.values())
        order = np.argsort(own["fingerprint"].astype(np.uint64))
        self._rows: list[bytes] = [values[n] for n in order.tolist()]
        headers = np.frombuffer(b"".join([row[: HEADER.size] for row in self._rows]), _HEADER)
        counts = headers["links"].astype(np.int64)
        keys_end = HEADER.size + counts * _KEY.itemsize
        self._facts_end = keys_end + counts * 2 * fact_columns

        linked = np.frombuffer(self._join(np.full(len(own), HEADER.size), keys_end), _KEY)
        distinct, nodes = _numbered([own["fingerprint"][order], linked["fingerprint"]])
        self.size = len(distinct)
        self._pages, self.targets = nodes[: len(own)], nodes[len(own) :]
        self.sources = np.repeat(self._pages, counts)
        self._keys = np.zeros(self.size, _KEY)
        self._keys["fingerprint"], self._keys["shard"][self.targets] = distinct, linked["shard"]
        facts = self._join(keys_end, self._facts_end) if fact_columns else b""
        self.link_facts = np.frombuffer(facts, "<u2").reshape(len(linked), fact_columns)

        self.fetched = self._by_node(1) > 0
        self.is_redirect = self._by_node(headers["step"] == 0) > 0
        self.fetched_at = self._by_node(headers["at"])
        self.depth = self._by_node(headers["depth"])
        self.relevance = self._by_node(headers["relevance"])
        self.seconds = self._by_node(headers["seconds"])

    @cached_property
    def out_degree(self) -> NDArray[np.int64]:
        return np.bincount(self.sources, minlength=self.size)

    def adjacency(self, weights: Floats | None = None) -> Matrix:
        """At `i, j` it has 1 if i links to j, or that link's weight."""
        return Matrix((self.size, self.size), self.sources, self.targets, weights)

    @cached_property
    def links(self) -> "csr_array":
        """`adjacency()` as a SciPy matrix, for users' strategies."""
        return self.matrix(np.ones(len(self.targets)))

    def matrix(self, weights: Floats) -> "csr_array":
        """`links`, with a weight for each link."""
        try:
            from scipy.sparse import csr_array
        except ImportError:
            raise CrawlError("graph.links needs SciPy: pip install 'crawlrank[scipy]'") from None
        starts = np.append(0, self._links_end)
        return csr_array((weights, self.targets, starts), shape=(self.size,) * 2)

    def sum_over_links_in(self, values: NDArray[Any]) -> Floats:
        return np.bincount(self.targets, values, self.size).astype(np.float64)

    def mean_over_links_in(self, values: NDArray[Any]) -> Floats:
        count = np.bincount(self.targets, minlength=self.size)
        return self.sum_over_links_in(values) / np.maximum(count, 1)

    def url_of(self, fetched_node: int) -> str:
        return self._tail(fetched_node).partition(URL_END)[0].decode()

    def page_facts(self, fetched_node: int) -> bytes:
        return self._tail(fetched_node).partition(URL_END)[2]

    def link_marks(self) -> NDArray[np.uint8]:
        """For a strategy whose page facts are a byte for each link. A row without them gives 0s."""
        counts = self.out_degree[self._pages].tolist()
        rows = zip(self._rows, self._facts_end.tolist(), counts, strict=True)
        marks = [row[start:].partition(URL_END)[2] or bytes(count) for row, start, count in rows]
        return np.frombuffer(b"".join(marks), np.uint8)

    def targets_of(self, fetched_node: int) -> list[int]:
        """In the order of the page's links."""
        end = self._links_end[fetched_node]
        targets: list[int] = self.targets[end - self.out_degree[fetched_node] : end].tolist()
        return targets

    def unfetched_keys(self) -> list[bytes]:
        packed, size = self._keys[~self.fetched].tobytes(), _KEY.itemsize
        return [packed[at : at + size] for at in range(0, len(packed), size)]

    @cached_property
    def _links_end(self) -> NDArray[np.int64]:
        return np.cumsum(self.out_degree)

    def _tail(self, fetched_node: int) -> bytes:
        row = self._pages.searchsorted(fetched_node)
        return self._rows[row][self._facts_end[row] :]

    def _by_node(self, values: Any) -> Floats:
        spread = np.zeros(self.size)
        spread[self._pages] = values
        return spread

    def _join(self, starts: NDArray[Any], ends: NDArray[Any]) -> bytes:
        spans = zip(self._rows, starts.tolist(), ends.tolist(), strict=True)
        return b"".join([row[start:end] for row, start, end in spans])


def _numbered(parts: list[NDArray[Any]]) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
    """The distinct fingerprints, and each one's place among them. `np.unique` needs more memory."""
    prints = np.concatenate(parts, dtype=np.uint64)
    order = prints.argsort()
    prints = prints[order]
    is_new = np.ones(len(prints), bool)
    is_new[1:] = prints[1:] != prints[:-1]
    prints = prints[is_new]
    places = np.repeat(np.arange(len(prints)), np.diff(np.flatnonzero(is_new), append=len(order)))
    nodes = np.empty_like(order)
    nodes[order] = places
    return prints, nodes
