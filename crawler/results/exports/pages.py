"""A row for each stored page, with its text."""

from collections import Counter
from collections.abc import Iterator

from crawler.errors import CrawlError
from crawler.pages.content import Content
from crawler.pages.record import DETAILS, OF_EXPORTS, OF_ITEMS, VERDICTS, Record, types_of
from crawler.results.exports.changes import moment
from crawler.results.exports.corpus import Corpus, Page
from crawler.results.exports.differences import Differences
from crawler.results.exports.order import Order, Receipt, writing
from crawler.results.exports.tables import Row, writer_for

_OF_GONE = ("url", "status", "depth", "score", "fetched_at")


def export(order: Order) -> Receipt:
    if order.options.get("since") is not None:
        return _export_differences(order)
    write, corpus = writer_for(order), Corpus(order)
    columns = types_of(columns_of(corpus))
    with corpus.reading(_whole) as pages, writing(order.to) as file:
        write(file, columns, (record.fields(columns) for _, record in pages))
    return corpus.receipt()


def columns_of(corpus: Corpus) -> list[str]:
    verdicts = VERDICTS if corpus.selection.takes_all else []
    others = [name for name in OF_ITEMS if name not in VERDICTS]
    return list(dict.fromkeys([*OF_EXPORTS, *verdicts, *DETAILS, *others, "job"]))


def _export_differences(order: Order) -> Receipt:
    if order.further:
        raise CrawlError("--since takes one --job.")
    if not (since := moment(order.options["since"])):
        raise CrawlError("--since needs a date, a time or an age.")
    differences = Differences(order.catalog, since, bool(order.options.get("all")))
    write, corpus = writer_for(order), Corpus(order, only=differences)
    names, job = columns_of(corpus), order.catalog.folder.name
    counts = Counter(dict.fromkeys(["new", "changed", "gone"], 0))

    def with_change(row: Row, change: str) -> Row:
        counts[change] += 1
        return {**row, "change": change}

    def rows(pages: Iterator[tuple[Page, Record]]) -> Iterator[Row]:
        for page, record in pages:
            yield with_change(record.fields(names), str(differences.take(page.node)))
        for entry in differences.gone():
            logged = {name: getattr(entry.line, name) for name in _OF_GONE}
            empty = dict.fromkeys(names) | {"title": "", "text": "", "job": job}
            yield with_change(empty | logged, "gone")

    with corpus.reading(_whole) as pages, writing(order.to) as file:
        write(file, types_of(names) | {"change": str}, rows(pages))
    receipt = corpus.receipt()
    figures = ", ".join(f"{count:,} {change}" for change, count in counts.items())
    return Receipt(f"{figures} since {since}. {receipt.text}", receipt.figures | counts)


def _whole(record: Record, content: Content) -> Record:
    record.text, record.markdown = content.text, content.markdown
    return record
