"""A corpus from what one or more jobs have stored."""

from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from sys import intern
from typing import NamedTuple

import msgspec

from crawler.errors import CrawlError
from crawler.pages.document import Document
from crawler.pages.page import Page
from crawler.pages.reader import PageReader
from crawler.replay.corpus import Corpus, Kind, Listing
from crawler.replay.spool import Spool, spooled
from crawler.store.files import JobFiles
from crawler.store.folder import canonicalizer_of, read_marker
from crawler.store.page_log import PageLine, read_page_logs
from crawler.store.warc_reader import read_response
from crawler.topics.topic import Topic, TopicRecord
from crawler.web.urls import Url

_CACHED_URLS = 5000


def read_jobs(folders: Sequence[Path], topic: Topic | None) -> Corpus:
    """With no `topic`, that of the first job counts."""
    return _Builder(folders, topic).corpus


class _Stored(NamedTuple):
    """What a replay needs of a node's line in the page log."""

    files: JobFiles
    warc: str
    offset: int
    length: int
    is_junk: bool
    noindex: bool
    relevance: float

    @classmethod
    def of(cls, files: JobFiles, line: PageLine) -> "_Stored":
        place = intern(line.warc or ""), line.offset or 0, line.length or 0
        return cls(files, *place, bool(line.junk), line.noindex, line.relevance or 0.0)


class _Builder:
    def __init__(self, folders: Sequence[Path], topic: Topic | None) -> None:
        marker = read_marker(folders[0]) or {}
        self._canonicalizer = canonicalizer_of(marker)
        self._canonicalizer.cache_at_most(_CACHED_URLS)
        self._nodes: dict[bytes | str, int] = {}
        """By their keys, and by their first spellings."""
        self._stored: dict[int, _Stored] = {}
        trusts_log = not topic and len(folders) == 1
        if not topic and marker["topic"]:
            topic = Topic(msgspec.convert(marker["topic"], TopicRecord))
        self._reader = PageReader(
            self._canonicalizer,
            anchors=True,
            main_text=not trusts_log,
            obeys_nofollow=False,
            places=True,
        )
        self._trusts_log = trusts_log
        name = " and ".join(folder.name for folder in folders)
        corpus = self.corpus = Corpus(name, [], [], [], [], self._page, topic)
        for folder in folders:
            self._add_job(folder)
        self._nodes.clear()
        corpus.read_page = spooled(self._page, len(corpus.urls))
        for node, (links, _) in corpus.sitemaps.items():
            named = [link for link in links if link in corpus.sitemaps and link != node]
            listed = [link for link in links if link not in corpus.sitemaps]
            corpus.sitemaps[node] = Listing(listed, named)
        if Kind.PAGE not in corpus.kinds:
            raise CrawlError(f"Job {name} has stored no page.")
        corpus.noindex = [node for node, stored in self._stored.items() if stored.noindex]
        if topic:
            corpus.relevance = [self._relevance(node) for node in range(len(corpus.urls))]

    def _add_job(self, folder: Path) -> None:
        corpus, linked, moved_to, ended = self.corpus, set(), set(), set()
        order: dict[int, None] = {}
        seeds: list[int] = []
        files = JobFiles(folder)
        for line in _lines_by_time(folder):
            if line.result == "retry" or line.role == "asset" or line.change == "unchanged":
                continue
            self._canonicalizer.ignore(line.session_ids)
            node, targets = self._node(line.url), list(map(self._node, line.links))
            ended.add(node)
            linked.update(targets)
            if line.role == "sitemap":
                corpus.unlinked += targets
                corpus.sitemaps[node] = Listing(targets, [])
                continue
            if line.depth == 0 and node not in moved_to:
                seeds.append(node)
            kind = _kind_of(line)
            if kind is Kind.REDIRECT:
                moved_to.update(targets)
            if kind is not Kind.NOTHING:
                order[node] = None
            if kind <= corpus.kinds[node]:
                corpus.kinds[node], corpus.seconds[node] = kind, line.seconds
                corpus.links[node] = array("I", [each for each in targets if each != node])
                self._stored[node] = _Stored.of(files, line)
                if line.junk:
                    corpus.junk.add(node)
        corpus.seeds = list(dict.fromkeys(corpus.seeds + seeds))
        corpus.crawled[folder.name] = list(order)
        if missing := len(linked - ended):
            corpus.notes.append(
                f"Job {folder.name} was cut short: {missing:,} URLs that it found were not "
                "fetched. A replay sees only what was, which flatters the job's own order."
            )

    def _node(self, href: str) -> int:
        if (node := self._nodes.get(href)) is not None:
            return node
        url = self._canonicalizer.parse(href) or Url(href.encode()[:9].ljust(9), "", href)
        if url.key not in self._nodes:
            self._nodes[url.key] = self._nodes[url.href] = len(self.corpus.urls)
            self.corpus.urls.append(Url(url.key, intern(url.host), url.href))
            self.corpus.links.append([])
            self.corpus.kinds.append(Kind.NOTHING)
        return self._nodes[url.key]

    def _relevance(self, node: int) -> float:
        if self.corpus.kinds[node] is not Kind.PAGE:
            return 0.0
        if self._trusts_log:
            return self._stored[node].relevance
        return self.corpus.read_page(node).relevance

    def _page(self, node: int) -> Page:
        stored = self._stored[node]
        if not stored.warc:
            return Page()
        answer = read_response(stored.files, stored.warc, stored.offset, stored.length)
        page = self._reader.read(Document(self.corpus.urls[node], answer.content_type, answer.body))
        page.is_junk = stored.is_junk
        if self._trusts_log:
            page.relevance = stored.relevance
        elif self.corpus.topic:
            self.corpus.topic.judge(page)
        return page


def _lines_by_time(folder: Path) -> Iterator[PageLine]:
    spool = Spool[PageLine]()
    order = sorted((line.fetched_at, spool.append(line)) for line in read_page_logs(folder))
    return (spool[position] for _, position in order)


def _kind_of(line: PageLine) -> Kind:
    if line.result == "done":
        return Kind.REDIRECT if 300 <= (line.status or 0) < 400 else Kind.PAGE
    return Kind.FAILURE if line.result == "failed" or line.status else Kind.NOTHING
