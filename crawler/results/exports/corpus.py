"""The records of the pages of one job or several: what `pages`, `markdown` and `chunks` write."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from msgspec import structs

from crawler.errors import CrawlError
from crawler.pages.content import Content, Template, template_of
from crawler.pages.document import Document
from crawler.pages.language import identifier
from crawler.pages.opt_outs import opt_outs_in_headers
from crawler.pages.record import OF_ITEMS, OF_TOPICS, VERDICTS, Record, details_of
from crawler.processes import usable_cores
from crawler.results.catalog import Catalog
from crawler.results.contents import Contents, content_of
from crawler.results.entries import Entry, State
from crawler.results.exports.cores import Cores, using_cores
from crawler.results.exports.order import Order, Receipt
from crawler.results.exports.prose import lead_of, summary_of
from crawler.results.exports.selection import Selection
from crawler.results.importance import importance_of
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
    "in_another_job": "that another job has at a newer version",
}


class Page(NamedTuple):
    job: int
    node: int


class _Reading(NamedTuple, Generic[Made]):
    objection: str | None
    opts_out: bool = False
    made: Made | None = None


class Corpus:
    def __init__(self, order: Order) -> None:
        self._catalogs, self._to = order.catalogs, order.to
        self.selection = Selection.of(order.options)
        for catalog in self._catalogs:
            catalog.require_pages()
        self._contents = [Contents(each, order.options.get("main")) for each in self._catalogs]
        self._counts = Counter(pages=0, left_out=0)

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
        return Receipt(text, {**counts, **figures})

    def _require_signals(self, signals: list[StoredSignals]) -> None:
        for each in signals:
            if each.doubt and self.selection.skips_opt_outs:
                raise CrawlError(f"Cannot tell which sites opt out in robots.txt. {each.doubt}")

    def _read_job(
        self, job: int, signals: StoredSignals, cores: Cores, make: Maker[Made]
    ) -> Iterator[tuple[Page, Made]]:
        catalog, contents = self._catalogs[job], self._contents[job]
        self._learn_templates(contents, cores)
        reader = _Reader(contents.main, catalog.agent, self.selection, make)
        for node, reading in cores.map(reader.read, self._tasks(job, signals)):
            self._counts[reading.objection or "pages"] += 1
            if reading.opts_out:
                self._counts["with_opt_out"] += 1
            if reading.made is not None:
                yield Page(job, node), reading.made
        self._require_signals([signals])

    def _learn_templates(self, contents: Contents, cores: Cores) -> None:
        """Ahead of the pages: in a job of many small hosts, this is half of the work."""
        samples = ((origin, list(contents.sample_of(origin))) for origin in contents.origins())
        tasks = ((origin, pages, sum(len(p.body) for p in pages)) for origin, pages in samples)
        for origin, template in cores.map(template_of, tasks):
            contents.remember(origin, template)

    def _tasks(self, job: int, signals: StoredSignals) -> Iterator[tuple[int, "_Task", int]]:
        catalog, importance = self._catalogs[job], importance_of(self._catalogs[job])
        for entry in catalog.entries_as_stored(State.PAGE, label="Exporting"):
            if objection := self._objection_to(job, entry):
                self._counts[objection] += 1
            elif (stored := catalog.response(entry)) and (page := catalog.document(entry, stored)):
                record = _as_logged(catalog, entry, float(importance[entry.node]))
                record.add_opt_outs(opt_outs_in_headers(stored.headers, catalog.agent))
                record.add_opt_outs(signals.refusals(entry.url))
                template = self._contents[job].template_for(entry)
                yield entry.node, _Task(record, page, template), len(page.body)

    def _objection_to(self, job: int, entry: Entry) -> str | None:
        if not self.selection.may_take(entry):
            return "left_out"
        for other, catalog in enumerate(self._catalogs):
            rival = other != job and catalog.entry(catalog.node_of(entry.url))
            is_newer = rival and (rival.line.fetched_at, other) > (entry.line.fetched_at, job)
            if rival and is_newer and self.selection.may_take(rival):
                return "in_another_job"
        return None


def _as_logged(catalog: Catalog, entry: Entry, importance: float) -> Record:
    return Record(
        **{name: getattr(entry.line, name) for name in _LOGGED},
        title=entry.line.title or "",
        importance=float(f"{importance:.6g}"),
        job=catalog.folder.name,
    )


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

    def read(self, task: _Task) -> _Reading[Made]:
        logged, document, template = task
        content = content_of(document, self.main, template, logged.title)
        details = details_of(document, content, self.agent)
        details.add_opt_outs(logged.opt_outs)
        if objection := self.selection.objection_to(details):
            return _Reading(objection)
        summary = summary_of(content.title, lead_of(content))
        record = structs.replace(
            logged, title=content.title, summary=summary, **structs.asdict(details)
        )
        return _Reading(None, bool(record.ai_opt_out), self.make(record, content))
