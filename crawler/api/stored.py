"""The pages in a job's folder, each read only as far as it is asked for."""

import contextlib
import threading
import weakref
from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from crawler.api.page import Page
from crawler.api.source import Held, MainContent, Source
from crawler.errors import CrawlError
from crawler.pages.content import Content, Template
from crawler.pages.document import Document
from crawler.pages.lockstep import Steps, in_lockstep
from crawler.pages.opt_outs import opt_outs_in_headers
from crawler.pages.record import DETAILS, OF_ITEMS, OF_TOPICS
from crawler.results.batches import BATCH_TASKS, batches_of
from crawler.results.catalog import open_catalog
from crawler.results.contents import Contents, content_of
from crawler.results.entries import NODE, Entry, State, logged
from crawler.results.importance import Floats, importance_of
from crawler.store.folder import RECORD

if TYPE_CHECKING:
    from crawler.pages.extraction import Field

T = TypeVar("T")

_LOGGED = [name for name in (*OF_ITEMS, *OF_TOPICS, "change") if name != "text"]
_ITEMS = f"""FROM entries WHERE state = {State.PAGE:d}
AND {logged("entries", "noindex")} IS NULL AND {logged("entries", "off_topic")} IS NULL"""


class Snapshot:
    """A job as it was when this was made. It is open for as long as one of its pages lives.

    Threads may share it: they take turns at its catalog.
    """

    def __init__(self, folder: Path, rules: list[dict[str, Any]] | None = None) -> None:
        """`rules` are those of `extract`, which the folders of the first release do not have."""
        self._closing, self._lock = contextlib.ExitStack(), threading.RLock()
        weakref.finalize(self, self._closing.close)
        self.catalog = catalog = self._closing.enter_context(open_catalog(folder))
        self.identity: dict[str, Any] = catalog.marker.get("identity", {})
        self.rules = rules or catalog.marker.get(RECORD, {}).get("extraction", [])
        self._contents = Contents(catalog)

    def count(self) -> int:
        with self._lock:
            return int(self.catalog.db.execute(f"SELECT count(*) {_ITEMS}").fetchone()[0])

    def sources(self) -> Iterator["Stored"]:
        """Of the pages that made an item, in the order in which they were fetched."""
        with self._lock:
            rows = self.catalog.db.execute(f"SELECT node {_ITEMS} ORDER BY precedence, node")
            nodes = array(NODE, (node for (node,) in rows))
        ahead = _ReadAhead(self, nodes)
        for position, node in enumerate(nodes):
            yield Stored(self, self.entry(node), partial(ahead.main_content, position))

    def entry(self, node: int) -> Entry:
        with self._lock:
            entry = self.catalog.entry(node)
        assert entry
        return entry

    def source_at(self, url: str) -> "Stored | None":
        with self._lock:
            entry = self.catalog.entry(self.catalog.node_reached(url))
        return Stored(self, entry) if entry and entry.state is State.PAGE else None

    def document(self, entry: Entry) -> Document:
        return self._read(self.catalog.document, entry)

    def template(self, entry: Entry) -> Template:
        with self._lock:
            return self._contents.template_for(entry)

    def reading(self, entry: Entry, document: Document) -> Steps[Content]:
        with self._lock:
            return self._contents.reading(entry, document)

    def opt_outs(self, entry: Entry) -> set[str]:
        headers = self._read(self.catalog.response, entry).headers
        with self._lock:
            refusals = self._refusals(entry.url)
        return {*opt_outs_in_headers(headers, self.catalog.agent), *refusals}

    def importance(self, entry: Entry) -> float:
        with self._lock:
            return float(f"{self._importance[entry.node]:.6g}")

    @cached_property
    def extraction(self) -> list["Field"]:
        from crawler.pages.extraction import Field

        return msgspec.convert(self.rules, list[Field])

    @cached_property
    def _importance(self) -> Floats:
        return importance_of(self.catalog)

    @cached_property
    def _refusals(self) -> Callable[[str], set[str]]:
        from crawler.results.stored_reservations import open_reservations
        from crawler.results.stored_signals import StoredSignals

        signals = StoredSignals(self.catalog, self.catalog.agent)
        reservations = self._closing.enter_context(open_reservations(self.catalog))
        return lambda href: signals.refusals(href) | reservations.refusals(href)

    def _read(self, read: Callable[[Entry], T | None], entry: Entry) -> T:
        with self._lock:
            self.catalog.first_read_error = None
            if (found := read(entry)) is None:
                cause = self.catalog.first_read_error or "It has no record."
                raise CrawlError(f"{entry.url} cannot be read from its job's files. {cause}")
            return found


class _ReadAhead:
    """Pages are read faster together. The longer a loop asks for each, the more are read at once.

    Threads that share it may read a page twice, but get no other's.
    """

    def __init__(self, snapshot: Snapshot, nodes: Sequence[int]) -> None:
        self._snapshot, self._nodes = snapshot, nodes
        self._ready: dict[int, MainContent | None] = {}
        self._end = self._count = 0

    def main_content(self, position: int) -> MainContent | None:
        """None if it cannot be read. The caller then meets the error for itself."""
        if position not in self._ready:
            goes_on = 0 <= position - self._end <= 1  # A loop may skip a page, such as a copy.
            self._count = min(2 * self._count or 1, BATCH_TASKS) if goes_on else 1
            wanted = range(position, min(position + self._count, len(self._nodes)))
            pages = next(batches_of(self._pages(wanted), lambda page: len(page[2].body)), [])
            contents = in_lockstep(self._reading(entry, document) for _, entry, document in pages)
            positions = [each for each, _, _ in pages]
            self._end = end = max(positions, default=position) + 1
            read = dict(zip(positions, contents, strict=True))
            self._ready = {each: read.get(each) for each in range(position, end)}
        return self._ready.pop(position, None)

    def _pages(self, positions: range) -> Iterator[tuple[int, Entry, Document]]:
        for position in positions:
            entry = self._snapshot.entry(self._nodes[position])
            with contextlib.suppress(CrawlError):
                yield position, entry, self._snapshot.document(entry)

    def _reading(self, entry: Entry, document: Document) -> Steps[MainContent]:
        content = yield from self._snapshot.reading(entry, document)
        yield
        return MainContent.of(content)


class Stored(Source):
    def __init__(
        self,
        snapshot: Snapshot,
        entry: Entry,
        read_ahead: Callable[[], MainContent | None] = lambda: None,
    ) -> None:
        self._snapshot, self._entry, self._read_ahead = snapshot, entry, read_ahead
        self.job, self.agent = snapshot.catalog.folder.name, snapshot.catalog.agent
        self.url, self.depth = entry.url, entry.line.depth
        self._main: str | None = snapshot.identity.get("main")

    def __reduce__(self) -> tuple[type[Held], tuple[Any, ...]]:
        """Another process has no use for our catalog."""
        document = self.document()
        page = document.content_type, document.body, self.item(), self.opt_outs()
        of_job = self._template(document), self.importance()
        return Held, (self.job, self.url, self.agent, self._main, *page, *of_job)

    def page(self) -> Page:
        return Page({name: getattr(self._entry.line, name) for name in _LOGGED}, self)

    def document(self) -> Document:
        return self._snapshot.document(self._entry)

    def content(self, title: str) -> Content:
        document = self.document()
        return content_of(document, self._main, self._template(document), title)

    def main_content(self, title: str) -> MainContent:
        return self._read_ahead() or super().main_content(title)

    def item(self) -> dict[str, Any]:
        """Made again, as `worker.steps.items` made it."""
        line, page, identity = self._entry.line, self.page(), self._snapshot.identity
        item = {name: self._text() if name == "text" else getattr(page, name) for name in OF_ITEMS}
        if line.relevance is not None:
            item |= {name: getattr(page, name) for name in OF_TOPICS}
        if identity.get("markdown"):
            item |= {name: getattr(page, name) for name in DETAILS}
        if self._snapshot.rules:
            from crawler.pages.extraction import extract

            item |= extract(self._snapshot.extraction, self.document())
        return item | ({"change": line.change} if line.change else {})

    def opt_outs(self) -> set[str]:
        return self._snapshot.opt_outs(self._entry)

    def importance(self) -> float:
        return self._snapshot.importance(self._entry)

    def _template(self, document: Document) -> Template:
        return self._snapshot.template(self._entry) if document.is_html else Template()

    def _text(self) -> str:
        from crawler.pages.reader import PageReader
        from crawler.results.reading import parse

        if not self._snapshot.identity.get("text", True):
            return ""
        if (document := self.document()).body.startswith(b"%PDF-"):
            return self.content("").text
        return parse(
            document, PageReader(self._snapshot.catalog.canonicalizer, main=self._main)
        ).text
