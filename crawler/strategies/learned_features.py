"""What `learned` predicts a URL's value from: what its parents showed before it was fetched."""

import numpy as np

from crawler.strategies.graph import Floats, Graph
from crawler.strategies.learned_facts import ANCHOR, CONTEXT, FULL, SLOTS, TERMS
from crawler.strategies.sparse import Indices, Matrix

LINKS_AT_ONCE = 50_000


class Features:
    """A matrix with a row for each node, in parts, since the whole would take much memory.

    Its columns are four sums over the links to the node, their terms, and the terms of the links to
    its `finder`, or first parent: "Publications" may matter only under "People".
    """

    def __init__(
        self, graph: Graph, is_evidence: np.ndarray, rewards: Floats, finder: Indices
    ) -> None:
        share = is_evidence / np.maximum(graph.sum_over_links_in(is_evidence), 1)[graph.targets]
        passed, facts = rewards[graph.sources], graph.link_facts
        sums = [
            graph.sum_over_links_in(passed * share),
            np.log1p(graph.sum_over_links_in(passed * is_evidence)),
            graph.sum_over_links_in(facts[:, ANCHOR] / FULL * share),
            graph.sum_over_links_in(facts[:, CONTEXT] / FULL * share),
        ]
        self._sums, self.finder = np.column_stack(sums), finder
        links = np.flatnonzero(is_evidence)
        links = links[np.argsort(graph.targets[links], kind="stable")]
        blocks = np.array_split(links, 1 + len(links) // LINKS_AT_ONCE)
        self._terms = Matrix.sum_of(*(_terms_of(graph, block, share) for block in blocks))

    def __matmul__(self, weights: Floats) -> Floats:
        for_sums, own, upward = np.split(weights, [-2 * SLOTS, -SLOTS])
        from_above = np.where(self.finder >= 0, (self._terms @ upward)[self.finder], 0)
        values: Floats = (self._sums * for_sums).sum(axis=1) + self._terms @ own + from_above
        return values

    def of(self, nodes: Indices) -> Matrix:
        terms = map(self._terms.take_rows, (nodes, self.finder[nodes]))
        return Matrix.side_by_side(Matrix.of_dense(self._sums[nodes]), *terms)


def _terms_of(graph: Graph, links: Indices, share: Floats) -> Matrix:
    slots = graph.link_facts[links, TERMS]
    row, column = np.nonzero(slots)
    link, used = links[row], slots[row, column].astype(np.intp)
    return Matrix((graph.size, SLOTS), graph.targets[link], used, share[link]).merged()
