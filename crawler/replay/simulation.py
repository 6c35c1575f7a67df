"""The frontier's rules of order, in memory: a crawl of one page at a time, with no delay."""

import heapq
import operator
from collections.abc import Callable, Iterator

from crawler.pages.page import Page
from crawler.replay.content_order import ContentReplay
from crawler.replay.corpus import Corpus, Kind
from crawler.strategies import GraphStrategy, Merge, Parent, Strategy
from crawler.strategies.content.strategy import Content
from crawler.strategies.opic import add_cash
from crawler.strategies.rows import pack_row
from crawler.strategies.steps import next_refresh, rescore, score_page

_MERGES: dict[Merge, Callable[[float, float], float]] = {
    Merge.MAX: max,
    Merge.SUM: operator.add,
    Merge.CASH: add_cash,
}


class Replay:
    def __init__(self, corpus: Corpus, strategy: Strategy) -> None:
        self._corpus, self._strategy = corpus, strategy
        self._merge = _MERGES[strategy.merge]
        self._numbers: dict[int, int] = {}
        self._waiting: dict[int, float] = {}
        self._depths: dict[int, int] = {}
        self._inherited: dict[int, float] = {}
        # A new score leaves the old entry in the heap; it is passed over when it comes up.
        self._heap: list[tuple[float, int, int]] = []
        self._rows: dict[bytes, bytes] = {}

    def order(self) -> Iterator[int]:
        """The nodes that are requested."""
        corpus, strategy = self._corpus, self._strategy
        if isinstance(strategy, Content):
            yield from ContentReplay(corpus, strategy).order()
            return
        for seed in corpus.seeds:
            self._offer(seed, strategy.seed_score, 0)
        ranker = strategy if isinstance(strategy, GraphStrategy) else None
        due_at = next_refresh(ranker, 0) if ranker else 0
        nodes = {url.key: node for node, url in enumerate(corpus.urls)} if ranker else {}
        for node, score in self._claims():
            if corpus.kinds[node] is not Kind.NOTHING:
                yield node
            if corpus.kinds[node] in (Kind.PAGE, Kind.REDIRECT):
                self._commit(node, score, keeps_row=bool(ranker))
            elif corpus.kinds[node] is Kind.FAILURE and strategy.learns_waste:
                self._note_failure(node)
            if ranker and len(self._rows) >= due_at:
                for key, score in zip(*rescore(ranker, self._rows), strict=True):
                    if nodes[key] in self._waiting:
                        self._waiting[nodes[key]] = score
                self._rebuild_heap()
                due_at = next_refresh(ranker, len(self._rows))

    def _claims(self) -> Iterator[tuple[int, float]]:
        for listed in [None, *self._corpus.unlinked]:
            if listed is not None:
                self._offer(listed, 0.0, 1)
            while self._heap:
                rank, _, node = heapq.heappop(self._heap)
                if self._waiting.get(node) == -rank:
                    yield node, self._waiting.pop(node)

    def _commit(self, node: int, score: float, keeps_row: bool) -> None:
        corpus, targets = self._corpus, self._corpus.links[node]
        is_redirect, depth = corpus.kinds[node] is Kind.REDIRECT, self._depths[node]
        if self._strategy.reads_text and not is_redirect:
            page = corpus.read_page(node)
        else:
            page = Page(relevance=corpus.relevance[node] if corpus.relevance else 0.0)
        history = (self._inherited.get(node, 0.0), corpus.seconds.get(node, 0.0))
        parent = Parent(corpus.urls[node].href, depth, score, page, *history)
        links = [corpus.urls[target] for target in targets]
        row_time = len(self._rows) if keeps_row else None
        scored = score_page(self._strategy, parent, links, is_redirect, row_time)
        if scored.row:
            self._rows[corpus.urls[node].key] = scored.row
        for target, offer in zip(targets, scored.offers, strict=True):
            self._offer(target, offer, depth + (not is_redirect))
        if scored.handed_down:
            for target in targets:
                self._inherited[target] = max(self._inherited.get(target, 0), scored.handed_down)

    def _note_failure(self, node: int) -> None:
        url = self._corpus.urls[node]
        parent = Parent(url.href, self._depths[node], 0.0, Page(is_junk=True))
        self._rows[url.key] = pack_row(self._strategy, parent, [], False, len(self._rows))

    def _offer(self, node: int, offer: float, depth: int) -> None:
        if node not in self._numbers:
            self._numbers[node], self._depths[node] = len(self._numbers), depth
        elif (before := self._waiting.get(node)) is None:
            return
        else:
            self._depths[node] = min(self._depths[node], depth)
            if (offer := self._merge(before, offer)) == before:
                return
        self._waiting[node] = offer
        heapq.heappush(self._heap, (-offer, self._numbers[node], node))
        if len(self._heap) > 2 * len(self._waiting):
            self._rebuild_heap()

    def _rebuild_heap(self) -> None:
        self._heap = [(-score, self._numbers[n], n) for n, score in self._waiting.items()]
        heapq.heapify(self._heap)
