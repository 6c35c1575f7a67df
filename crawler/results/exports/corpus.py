"""The records of the pages of one job or several: what `pages`, `markdown` and `chunks` write."""

import contextlib
import itertools
from array import array
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from msgspec import structs

from crawler.errors import CrawlError
from crawler.pages.content import Content, Template
from crawler.pages.copies import copy_key_of
from crawler.pages.details import details_of
from crawler.pages.document import Document
from crawler.pages.language import identifier
from crawler.pages.lockstep import Steps, map_in_lockstep
from crawler.pages.opt_outs import opt_outs_in_headers
from crawler.pages.record import OF_ITEMS, OF_TOPICS, VERDICTS, Record
from crawler.processes import usable_cores
from crawler.results.batches import batches_of
from crawler.results.catalog import Catalog
from crawler.results.contents import (
    Canonical,
    Contents,
    Sample,
    StoredPage,
    stored_page,
    titled_content,
)
from crawler.results.entries import NODE, Entry, State
from crawler.results.exports.cores import Cores, using_cores
from crawler.results.exports.order import Order, Receipt
from crawler.results.exports.prose import lead_of, summary_of
from crawler.results.exports.selection import Selection
from crawler.results.importance import importance_of
from crawler.results.progress import track
from crawler.results.stored_reservations import fetch_reservations, open_reservations
from crawler.results.stored_signals import StoredSignals

Made = TypeVar("Made")
Maker = Callable[[Record, Content], Made]
"""Runs in another process, on a record that has neither `text` nor `markdown` yet."""

PAGES_FOR_A_PROCESS = 25
_LOGGED = {*OF_ITEMS, *OF_TOPICS, *VERDICTS} - {"title", "text"}
_REASONS = {
    "other_language": "in other languages",
    "too_short": "with too few words",
    "opted_out": "that opt out of AI use",
    "copies": "that have the content of another",
    "in_another_job": "that another job has at a newer version",
}


class Page(NamedTuple):
    job: int
    node: int


class _Reading(NamedTuple, Generic[Made]):
    objection: str | None
    opts_out: bool = False
    made: Made | None = None
    copy_key: int | None = None


class Corpus:
    def __init__(self, order: Order, only: Container[int] | None = None) -> None:
        """`only` has the nodes to read, for an order with one job."""
        self._only = only
        self._catalogs, self._to = order.catalogs, order.to
        self.selection = Selection.of(order.options)
        for catalog in self._catalogs:
            catalog.require_pages()
        self._contents = [Contents(each, order.options.get("main")) for each in self._catalogs]
        self._counts = Counter(pages=0, left_out=0)
        self._has_asked = bool(order.options.get("fetch_tdmrep"))
        if self._has_asked:
            for catalog in self._catalogs:
                fetch_reservations(catalog, order.settings)

    def candidates(self) -> Iterator[tuple[Page, str]]:
        """The pages that will be read, with their URLs."""
        for job, catalog in enumerate(self._catalogs):
            for entry in catalog.entries(State.PAGE):
                if not self._objection_to(job, entry):
                    yield Page(job, entry.node), entry.url

    @contextlib.contextmanager
    def reading(self, make: Maker[Made]) -> Iterator[Iterator[tuple[Page, Made]]]:
        """What `make` makes of each page that is selected."""
        signals = [StoredSignals(each, each.agent) for each in self._catalogs]
        self._require_signals(signals)
        identifier()
        total = sum(catalog.count(State.PAGE) for catalog in self._catalogs)
        with using_cores(min(usable_cores(), total // PAGES_FOR_A_PROCESS)) as cores:
            jobs = (self._read_job(job, each, cores, make) for job, each in enumerate(signals))
            yield (page for pages in jobs for page in pages)

    def receipt(self, written: str = "", **figures: object) -> Receipt:
        """`written` is what the pages were made into."""
        counts = self._counts
        text = f"Wrote {written}{counts['pages']:,} pages{f' to {self._to}' if self._to else ''}."
        if reasons := [f"{counts[key]:,} {why}" for key, why in _REASONS.items() if counts[key]]:
            text += f" Left out {', '.join(reasons)}."
        if counts["left_out"]:
            text += f" --all adds {counts['left_out']:,} that are junk, off topic or noindex."
        if counts["with_opt_out"]:
            text += f" --skip-opt-outs drops {counts['with_opt_out']:,} that opt out of AI use."
        if counts["without_tdmrep"]:
            text += f" Sites whose tdmrep.json is not known: {counts['without_tdmrep']:,}."
            text += "" if self._has_asked else " --fetch-tdmrep asks for it."
        return Receipt(text, {**counts, **figures})

    def _require_signals(self, signals: list[StoredSignals]) -> None:
        for each in signals:
            if each.doubt and self.selection.skips_opt_outs:
                raise CrawlError(f"Cannot tell which sites opt out in robots.txt. {each.doubt}")

    def _read_job(
        self, job: int, signals: StoredSignals, cores: Cores, make: Maker[Made]
    ) -> Iterator[tuple[Page, Made]]:
        catalog, contents = self._catalogs[job], self._contents[job]
        reader = _Reader(contents.main, catalog.agent, self.selection, make)
        with open_reservations(catalog) as reservations:

            def refusals(href: str) -> set[str]:
                return signals.refusals(href) | reservations.refusals(href)

            objection_to = partial(self._objection_to, job)
            run = _Run(catalog, contents, refusals, objection_to, self.selection)
            # For a few pages, only their own hosts are sampled, when they come.
            samples = run.read_samples(cores, reader) if self._only is None else ()
            for node, reading in itertools.chain(samples, cores.map(reader.read, run.tasks())):
                objection = "copies" if run.has_had(reading.copy_key) else reading.objection
                self._counts[objection or "pages"] += 1
                if not objection and reading.made is not None:
                    if reading.opts_out:
                        self._counts["with_opt_out"] += 1
                    yield Page(job, node), reading.made
            if self.selection.skips_opt_outs or self._has_asked:
                self._counts["without_tdmrep"] += reservations.count_unknown()
        self._counts.update(run.objections)
        self._require_signals([signals])

    def _objection_to(self, job: int, entry: Entry) -> str | None:
        if self._only is not None and entry.node not in self._only:
            return "unchanged"
        if not self.selection.may_take(entry):
            return "left_out"
        for other, catalog in enumerate(self._catalogs):
            rival = other != job and catalog.entry(catalog.node_of(entry.url))
            is_newer = rival and (rival.line.fetched_at, other) > (entry.line.fetched_at, job)
            if rival and is_newer and self.selection.may_take(rival):
                return "in_another_job"
        return None


class _Run:
    """Gives out each page of a job once: first the hosts' samples, and then the rest."""

    def __init__(
        self,
        catalog: Catalog,
        contents: Contents,
        refusals: Callable[[str], set[str]],
        objection_to: Callable[[Entry], str | None],
        selection: Selection,
    ) -> None:
        self._takes_copies = selection.takes_all
        self._catalog, self._contents, self._refusals = catalog, contents, refusals
        self._objection_to, self._importance = objection_to, importance_of(catalog)
        self._is_taken = bytearray(catalog.nodes)
        self.objections: Counter[str] = Counter()
        catalog.db.execute("CREATE TEMP TABLE IF NOT EXISTS exported (key INTEGER PRIMARY KEY)")
        catalog.db.execute("DELETE FROM exported")

    def read_samples(
        self, cores: Cores, reader: "_Reader[Made]"
    ) -> Iterator[tuple[int, _Reading[Made]]]:
        origins = track(self._contents.origins(), "Sampling hosts", self._contents.count_origins())
        for (origin, nodes), (template, readings) in cores.map(
            reader.read_samples, map(self._sample_task, origins)
        ):
            self._contents.remember(origin, template)
            yield from zip(nodes, readings, strict=True)

    def tasks(self) -> Iterator[tuple[int, "_Task", int]]:
        """Those that defer to another page come last, so that of two copies the other is kept."""
        deferring = array(NODE)
        for entry in self._catalog.entries_as_stored(State.PAGE, label="Exporting"):
            if self._is_taken[entry.node]:
                continue
            if objection := self._objection_to(entry):
                self.objections[objection] += 1
            elif self._defers(entry):
                deferring.append(entry.node)
            else:
                yield from self._task(entry)
        for last in filter(None, map(self._catalog.entry, deferring)):
            yield from self._task(last)

    def has_had(self, copy_key: int | None) -> bool:
        insert = "INSERT OR IGNORE INTO exported VALUES (?)"
        return copy_key is not None and not self._catalog.db.execute(insert, (copy_key,)).rowcount

    def _sample_task(self, origin: str) -> tuple[tuple[str, list[int]], "_SampleTask", int]:
        nodes, pages = [], []
        for page in self._contents.sample_of(origin):
            record = None
            if not (self._objection_to(page.entry) or self._defers(page.entry)):
                record = self._record_of(page)
                nodes.append(page.entry.node)
                self._is_taken[page.entry.node] = True
            pages.append((record, page.document))
        return (origin, nodes), pages, sum(len(document.body) for _, document in pages)

    def _task(self, entry: Entry) -> Iterator[tuple[int, "_Task", int]]:
        if page := stored_page(self._catalog, entry):
            task = _Task(self._record_of(page), page.document, self._contents.template_for(entry))
            yield entry.node, task, len(page.document.body)

    def _defers(self, entry: Entry) -> bool:
        return not self._takes_copies and Canonical.of(self._catalog, entry) is Canonical.ANOTHER

    def _record_of(self, page: StoredPage) -> Record:
        entry = page.entry
        record = Record(
            **{name: getattr(entry.line, name) for name in _LOGGED},
            title=entry.line.title or "",
            importance=float(f"{self._importance[entry.node]:.6g}"),
            job=self._catalog.folder.name,
        )
        record.add_opt_outs(opt_outs_in_headers(page.response.headers, self._catalog.agent))
        record.add_opt_outs(self._refusals(entry.url))
        return record


_SampleTask = list[tuple[Record | None, Document]]
"""A page that has no record only shows the template."""


class _Task(NamedTuple):
    record: Record
    document: Document
    template: Template


@dataclass(frozen=True)
class _Reader(Generic[Made]):
    main: str | None
    agent: str
    selection: Selection
    make: Maker[Made]

    def read(self, tasks: list[_Task]) -> list[_Reading[Made]]:
        def reading(task: _Task) -> Steps[_Reading[Made]]:
            logged, document, template = task
            content = yield from titled_content(document, self.main, template, logged.title)
            return (yield from self._reading(logged, document, content))

        return map_in_lockstep(reading, tasks)

    def read_samples(self, tasks: list[_SampleTask]) -> list[tuple[Template, list[_Reading[Made]]]]:
        return list(map(self._read_sample, tasks))

    def _read_sample(self, task: _SampleTask) -> tuple[Template, list[_Reading[Made]]]:
        sample = Sample([document for _, document in task], self.main)

        def reading(page: tuple[int, Record, Document]) -> Steps[_Reading[Made]]:
            number, logged, document = page
            content = yield from sample.content(number, logged.title)
            return (yield from self._reading(logged, document, content))

        pages = [(n, logged, document) for n, (logged, document) in enumerate(task) if logged]
        batches = batches_of(pages, lambda page: len(page[2].body))
        readings = [each for batch in batches for each in map_in_lockstep(reading, batch)]
        return sample.template, readings

    def _reading(
        self, logged: Record, document: Document, content: Content
    ) -> Steps[_Reading[Made]]:
        yield
        details = details_of(document, content, self.agent)
        details.add_opt_outs(logged.opt_outs)
        if objection := self.selection.objection_to(details):
            return _Reading(objection)
        yield
        summary = summary_of(content.title, lead_of(content))
        record = structs.replace(
            logged, title=content.title, summary=summary, **structs.asdict(details)
        )
        takes_copies = self.selection.takes_all
        copy_key = None if takes_copies else copy_key_of(document, content, details.words or 0)
        yield
        return _Reading(None, bool(record.ai_opt_out), self.make(record, content), copy_key)
