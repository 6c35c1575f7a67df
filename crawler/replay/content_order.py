"""The frontier's order under the strategy `content`, in memory and one page at a time."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from crawler.pages.page import Page
from crawler.replay.corpus import Corpus, Kind
from crawler.replay.group_values import Group
from crawler.replay.host_groups import Choice, HostGroups, cash_rank
from crawler.replay.new_content import reward_of, sample_in
from crawler.replay.seen_marks import SeenMarks
from crawler.strategies import Parent
from crawler.strategies.content.messages import LinkGroup
from crawler.strategies.content.strategy import REDIRECT, Content, place_in_sitemap
from crawler.strategies.opic import add_cash
from crawler.strategies.steps import score_page
from crawler.web.hosts import site_of

_UNKNOWN = LinkGroup("", "", 1.0)


class ContentReplay:
    def __init__(self, corpus: Corpus, strategy: Content) -> None:
        self._corpus, self._strategy = corpus, strategy
        self._numbers: dict[int, int] = {}
        self._cash: dict[int, float] = {}
        """Of the waiting URLs."""
        self._group_of: dict[int, Group] = {}
        self._seeds: list[tuple[float, int, int]] = []
        self._hosts: dict[str, HostGroups] = defaultdict(HostGroups)
        self._seen: dict[str, SeenMarks] = defaultdict(SeenMarks)
        self._site_pages: Counter[str] = Counter()
        self._placed: set[bytes] = set()
        # In all heaps, an entry that no longer holds is passed over when it comes up.
        self._ready: list[tuple[float, float, int, str]] = []
        self._choices: dict[str, Choice | None] = {}
        self._changed: set[str] = set()

    def order(self) -> Iterator[int]:
        """The nodes that are requested, less the sitemaps."""
        corpus = self._corpus
        for seed in corpus.seeds:
            self._add(seed, self._strategy.seed_score, None)
        self._add_sitemaps(corpus.first_sitemaps)
        while (node := self._next_seed()) is not None or (node := self._next_grouped()) is not None:
            if corpus.kinds[node] is not Kind.NOTHING:
                yield node
            self._commit(node)

    def _next_seed(self) -> int | None:
        while self._seeds:
            if (node := heapq.heappop(self._seeds)[2]) in self._cash:
                return node
        return None

    def _next_grouped(self) -> int | None:
        self._file_hosts()
        while self._ready:
            *rank, name = heapq.heappop(self._ready)
            choice, host = self._choices[name], self._hosts[name]
            if not choice or [*choice[:3]] != rank:
                continue
            self._choices[name] = None
            if not choice.group:
                return host.take_sitemap()
            choice.group.served_at = host.pages + 1
            choice.group.waiting -= 1
            return heapq.heappop(choice.group.heap)[2]
        return None

    def _file_hosts(self) -> None:
        for name in self._changed:
            host = self._hosts[name]
            for group in host.groups:
                while group.heap and not self._waits_in(group.heap[0][2], group):
                    heapq.heappop(group.heap)
            choice = self._choices[name] = host.choose()
            if choice:
                heapq.heappush(self._ready, (*choice[:3], name))
        self._changed.clear()

    def _waits_in(self, node: int, group: Group) -> bool:
        return node in self._cash and self._group_of[node] is group

    def _commit(self, node: int) -> None:
        corpus, url, kind = self._corpus, self._corpus.urls[node], self._corpus.kinds[node]
        cash, group = self._cash.pop(node, 0.0), self._group_of.pop(node, None)
        page, targets, source = Page(), corpus.links[node], ""
        if sitemap := corpus.sitemaps.get(node):
            targets, source = sitemap.listed, place_in_sitemap(url)
            self._add_sitemaps(sitemap.sitemaps)
        elif kind is Kind.REDIRECT:
            source = REDIRECT
        elif kind is Kind.PAGE:
            page = self._read(node)
        links, is_redirect = [corpus.urls[target] for target in targets], kind is Kind.REDIRECT
        named = self._strategy.groups_of(page, links, source, node in corpus.junk or page.noindex)
        scored = score_page(self._strategy, Parent(url.href, 0, cash), links, is_redirect, None)
        found = []
        for index, (target, offer) in enumerate(zip(targets, scored.offers, strict=True)):
            if target in self._numbers:
                self._pay(target, offer, named.get(index))
            elif is_redirect and not (group or sitemap):
                self._add(target, offer, None)
            else:
                self._add(target, offer, named.get(index, _UNKNOWN))
                found.append(self._group_of[target])
        host, site = self._hosts[url.host], site_of(url.host)
        reward = reward_of(sample_in(corpus, node, page), self._seen[site])
        if sitemap or kind is not Kind.NOTHING:
            if host.head_start is None:
                host.head_start = self._site_pages[site]
            host.pages += 1
            self._site_pages[site] += 1
        if group:
            host.teach(group, reward, found)
        self._changed.add(url.host)

    def _read(self, node: int) -> Page:
        """A worker's reader gives a link's place only the first time."""
        page = self._corpus.read_page(node)
        places = {key: place for key, place in page.places.items() if key not in self._placed}
        self._placed.update(places)
        return replace(page, places=places)

    def _add(self, node: int, cash: float, named: LinkGroup | None) -> None:
        """With no group, it goes first, as a seed does."""
        self._numbers[node], self._cash[node] = len(self._numbers), cash
        if named:
            self._join(node, named)
        self._enqueue(node)

    def _join(self, node: int, named: LinkGroup) -> None:
        self._group_of[node] = self._hosts[self._corpus.urls[node].host].admit(named)
        self._group_of[node].waiting += 1

    def _pay(self, node: int, offer: float, named: LinkGroup | None) -> None:
        if node not in self._cash:
            return
        group = self._group_of.get(node)
        if group and named and named.place and not group.place:
            self._join(node, named)
            group.waiting -= 1
        self._cash[node] = add_cash(self._cash[node], offer)
        self._enqueue(node)

    def _enqueue(self, node: int) -> None:
        cash, number = self._cash[node], self._numbers[node]
        if group := self._group_of.get(node):
            heapq.heappush(group.heap, (cash_rank(cash), number, node))
            if len(group.heap) > 2 * group.waiting:
                self._prune(group)
            self._changed.add(self._corpus.urls[node].host)
        else:
            heapq.heappush(self._seeds, (-cash, number, node))

    def _prune(self, group: Group) -> None:
        """Leaves each waiting URL its best entry. Every link to it has added one."""
        worst_first = sorted(group.heap, reverse=True)
        best = {entry[2]: entry for entry in worst_first if self._waits_in(entry[2], group)}
        group.heap = sorted(best.values())

    def _add_sitemaps(self, nodes: list[int]) -> None:
        for node in nodes:
            if node not in self._numbers:
                number = self._numbers[node] = len(self._numbers)
                name = self._corpus.urls[node].host
                self._hosts[name].sitemaps.append((number, node))
                self._changed.add(name)
