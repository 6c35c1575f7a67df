"""A row for each stored page, with its text."""

import sys
from collections import Counter
from collections.abc import Iterator

from crawler.errors import CrawlError
from crawler.results.catalog import Catalog
from crawler.results.contents import Contents
from crawler.results.entries import State
from crawler.results.exports.order import Order, Receipt, writing
from crawler.results.exports.prose import language_of, lead_of, summary_of
from crawler.results.exports.tables import Columns, Row, writer_of
from crawler.results.importance import importance_of

COLUMNS: Columns = {
    "url": str,
    "title": str,
    "summary": str,
    "text": str,
    "markdown": str,
    "language": str,
    "relevance": float,
    "category": str,
    "importance": float,
    "depth": int,
    "fetched_at": str,
}
VERDICTS: Columns = {"junk": str, "duplicate_of": str, "off_topic": bool, "noindex": bool}


def export(order: Order) -> Receipt:
    write, takes_all = writer_of(order.format), bool(order.options.get("all"))
    if order.format == "parquet" and not order.to and sys.stdout.isatty():
        raise CrawlError("Parquet is not for a terminal. Say where it goes, with --to PATH.")
    order.catalog.require_pages()
    contents = Contents(order.catalog, order.options.get("main"))
    counts = Counter(pages=0, left_out=0)
    with writing(order.to) as file:
        columns = {**COLUMNS, **VERDICTS} if takes_all else COLUMNS
        write(file, columns, _rows(order.catalog, contents, takes_all, counts))
    text = f"Wrote {counts['pages']:,} pages{f' to {order.to}' if order.to else ''}."
    if counts["left_out"]:
        text += f" --all adds {counts['left_out']:,} that are junk, off topic or noindex."
    return Receipt(text, dict(counts))


def _rows(
    catalog: Catalog, contents: Contents, takes_all: bool, counts: Counter[str]
) -> Iterator[Row]:
    importance = importance_of(catalog)
    for entry in catalog.entries_as_stored(State.PAGE, label="Exporting"):
        if not takes_all and not entry.is_wanted:
            counts["left_out"] += 1
        elif document := catalog.document(entry):
            content = contents.of(entry, document)
            counts["pages"] += 1
            logged = ("url", "relevance", "category", "depth", "fetched_at", *VERDICTS)
            yield {name: getattr(entry.line, name) for name in logged} | {
                "title": content.title,
                "summary": summary_of(content.title, lead_of(content)),
                "text": content.text,
                "markdown": content.markdown,
                "language": language_of(f"{content.title} {content.text}"),
                "importance": float(f"{importance[entry.node]:.6g}"),
            }
