"""Reads stored pages into the ledger."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawler.pages.copies import copy_key_of
from crawler.pages.document import Document
from crawler.pages.language import count_words
from crawler.pages.lines import tidy
from crawler.pages.lockstep import Steps, map_in_lockstep
from crawler.pages.reader import PageReader
from crawler.results import reading
from crawler.results.batches import batches_of
from crawler.results.catalog import Catalog
from crawler.results.contents import Canonical, Contents
from crawler.results.entries import Entry, State
from crawler.results.intake import fingerprint_of
from crawler.results.search.ledger import Ledger
from crawler.results.search.schema import Content
from crawler.results.search.words import normal

MAX_TITLE, MAX_ANCHOR = 500, 1000


class _Task(NamedTuple):
    key: int
    entry: Entry
    document: Document | None

    def size(self) -> int:
        return len(self.document.body) if self.document else 0


class _Read(NamedTuple):
    anchors: set[tuple[int, str]]
    content: Content | None = None
    copy_key: int | None = None


class Reader:
    def __init__(self, catalog: Catalog, ledger: Ledger) -> None:
        self._catalog, self._ledger, self._contents = catalog, ledger, Contents(catalog)
        self._links = PageReader(catalog.canonicalizer, anchors=True, text=False)

    def read(self, entries: Iterable[Entry]) -> Iterator[int]:
        """Yields how many more of them are in the ledger."""
        for tasks in batches_of(self._tasks(entries), _Task.size):
            reads = map_in_lockstep(self._reading, tasks)
            for task, read in zip(tasks, reads, strict=True):
                self._note(task.key, task.entry, read)
            yield len(tasks)

    def _tasks(self, entries: Iterable[Entry]) -> Iterator[_Task]:
        catalog = self._catalog
        for entry in entries:
            unreadable, document = catalog.unreadable, None
            # The links on a `noindex` or off-topic page still say what their targets are about.
            if entry.state is State.PAGE and not entry.line.junk:
                document = catalog.document(entry)
            if catalog.unreadable > unreadable:
                self._ledger.set_unread(entry.node, True)
            elif (key := self._key(entry.url)) is not None:
                yield _Task(key, entry, document)

    def _reading(self, task: _Task) -> Steps[_Read]:
        _, entry, document = task
        if not document:
            return _Read(set())
        page = reading.parse(document, self._links)
        texts = ((link, page.anchors.get(link.key)) for link in page.links)
        anchors = {(fingerprint_of(to), normal(text[:MAX_ANCHOR])) for to, text in texts if text}
        if not entry.is_wanted:
            return _Read(anchors)
        yield
        read = yield from self._contents.reading(entry, document)
        yield
        texts_read = (read.title[:MAX_TITLE], read.text, read.rest)
        content = Content(entry.node, entry.url, *(normal(tidy(text)) for text in texts_read))
        return _Read(anchors, content, copy_key_of(document, read, count_words(read.text)))

    def _note(self, key: int, entry: Entry, read: _Read) -> None:
        catalog, ledger, alias = self._catalog, self._ledger, entry.line.duplicate_of
        if entry.state is State.REDIRECT and (links := catalog.links_of(entry.node)):
            alias = catalog.url_of(links[0].target)
        ledger.set_unread(entry.node, False)
        ledger.set_anchors(entry.node, entry.revision, read.anchors)
        keeper = ledger.set_copy_key(entry.node, key, read.copy_key, Canonical.of(catalog, entry))
        ledger.set_alias(key, self._key(alias) if alias else keeper)
        ledger.set_content(key, read.content if keeper is None else None)

    def _key(self, href: str) -> int | None:
        return fingerprint_of(url) if (url := self._catalog.canonicalizer.parse(href)) else None
