"""The links between stored pages, with each page's PageRank and HITS scores."""

import os
import re
import tempfile
from collections.abc import Iterator
from typing import IO, Any
from xml.sax.saxutils import escape

import numpy as np

from crawler.errors import CrawlError
from crawler.results.catalog import Catalog
from crawler.results.entries import State
from crawler.results.exports.order import Order, Receipt, writing
from crawler.results.exports.tables import Columns, writer_of
from crawler.results.importance import PageGraph
from crawler.results.progress import track

SCORES = ("pagerank", "hub", "authority")
COLUMNS: Columns = {
    "url": str,
    "title": str,
    **dict.fromkeys(SCORES, float),
    "links_in": int,
    "links_out": int,
}
_GRAPHML_TYPES = {str: "string", float: "double", int: "int"}
_NOT_IN_XML = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_LINKS_PER_WRITE = 2000


def export(order: Order) -> Receipt:
    lists_nodes = order.options.get("nodes")
    if lists_nodes and order.format == "graphml":
        raise CrawlError("--nodes is for tsv and csv. GraphML always has the nodes.")
    order.catalog.require_pages()
    with PageGraph(order.catalog) as links, writing(order.to) as file:
        graph = _ScoredGraph(order.catalog, links)
        if order.format == "graphml":
            _write_graphml(file, graph)
        elif lists_nodes:
            writer_of(order.format)(file, COLUMNS, (row for _, row in graph.nodes()))
        else:
            _write_edges(file, graph, order.format)
    what = f"{graph.pages:,} pages" + ("" if lists_nodes else f" and {graph.links:,} links")
    text = f"Wrote a graph of {what}{f' to {order.to}' if order.to else ''}."
    return Receipt(text, {"pages": graph.pages, "links": graph.links})


class _ScoredGraph:
    def __init__(self, catalog: Catalog, graph: PageGraph) -> None:
        self.catalog, self._graph = catalog, graph
        self._in, self._out = np.zeros((2, catalog.nodes), np.int64)
        for sources, targets in graph.blocks():
            self._out += np.bincount(sources, minlength=catalog.nodes)
            self._in += np.bincount(targets, minlength=catalog.nodes)
        self.pages, self.links = int(graph.is_page.sum()), int(self._in.sum())
        self._scores = dict(
            zip(SCORES, (graph.pagerank() / self.pages, *graph.hits()), strict=True)
        )

    def nodes(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for entry in self.catalog.entries(State.PAGE, label="Pages"):
            node = entry.node
            scores = {name: float(f"{each[node]:.6g}") for name, each in self._scores.items()}
            degrees = {"links_in": int(self._in[node]), "links_out": int(self._out[node])}
            yield node, {"url": entry.url, "title": entry.line.title or "", **scores, **degrees}

    def edges(self) -> Iterator[list[list[int]]]:
        """Pairs of a source and a target, some at a time."""
        batches = (
            np.column_stack([ends[at : at + _LINKS_PER_WRITE] for ends in block]).tolist()
            for block in self._graph.blocks()
            for at in range(0, len(block[0]), _LINKS_PER_WRITE)
        )
        return track(batches, "Links", self.links, len)


def _write_edges(file: IO[bytes], graph: _ScoredGraph, form: str) -> None:
    gap, line_end = (b",", b"\r\n") if form == "csv" else (b"\t", b"\n")
    names = ["source", "target", *(f"{e}_{name}" for e in ("source", "target") for name in SCORES)]
    file.write(gap.join(name.encode() for name in names) + line_end)
    # Each page's cells are made once and kept on disk: a page is in many rows.
    places = np.zeros((graph.catalog.nodes, 2), np.int64)
    with tempfile.TemporaryFile(dir=graph.catalog.cache) as cells:
        offset = 0
        for node, row in graph.nodes():
            url = row["url"].encode()
            if gap in url or b'"' in url:
                url = b'"%s"' % url.replace(b'"', b'""')
            size = cells.write(url + b"\n" + gap.join(b"%r" % row[name] for name in SCORES))
            places[node], offset = (size, offset), offset + size
        cells.flush()
        descriptor = cells.fileno()
        for batch in graph.edges():
            for source_place, target_place in places[batch].tolist():
                source, source_scores = os.pread(descriptor, *source_place).split(b"\n")
                target, target_scores = os.pread(descriptor, *target_place).split(b"\n")
                file.write(gap.join((source, target, source_scores, target_scores)) + line_end)


def _write_graphml(file: IO[bytes], graph: _ScoredGraph) -> None:
    file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
    file.write(b'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for name, kind in COLUMNS.items():
        key = f'id="{name}" for="node" attr.name="{name}" attr.type="{_GRAPHML_TYPES[kind]}"'
        file.write(f"<key {key}/>\n".encode())
    file.write(b'<graph edgedefault="directed">\n')
    for node, row in graph.nodes():
        data = "".join(f'<data key="{name}">{escape(str(row[name]))}</data>' for name in COLUMNS)
        file.write(f'<node id="n{node}">{_NOT_IN_XML.sub("", data)}</node>\n'.encode())
    for batch in graph.edges():
        file.write("".join(f'<edge source="n{a}" target="n{b}"/>\n' for a, b in batch).encode())
    file.write(b"</graph>\n</graphml>\n")
