"""A row for each section of a page, or for each part of a long one."""

from functools import partial
from urllib.parse import quote

from crawler.config import values
from crawler.pages.content import Content
from crawler.pages.record import VERDICTS, Record, types_of
from crawler.results.exports.corpus import Corpus
from crawler.results.exports.cutting import chunks_of
from crawler.results.exports.order import Order, Receipt, writing
from crawler.results.exports.tables import Row, writer_for

USUAL_SIZE, LEAST_SIZE = 2000, 50
_OWN = {"url": str, "headings": list, "markdown": str, "page": str, "number": int}
_OF_THE_PAGE = (
    "title language author published_at modified_at ai_opt_out importance fetched_at job".split()
)


def export(order: Order) -> Receipt:
    typed = order.options.get("size")
    size = USUAL_SIZE if typed is None else values.parse("--size", typed, values.whole(LEAST_SIZE))
    write, corpus = writer_for(order), Corpus(order)
    shared = _OF_THE_PAGE + (VERDICTS if corpus.selection.takes_all else [])
    count = oversize = 0

    def counted(row: Row) -> Row:
        nonlocal count, oversize
        count, oversize = count + 1, oversize + (len(str(row["markdown"])) > size)
        return row

    with corpus.reading(partial(_rows, size, shared)) as pages, writing(order.to) as file:
        write(file, _OWN | types_of(shared), (counted(row) for _, rows in pages for row in rows))
    return corpus.receipt(f"{count:,} chunks of ", chunks=count, oversize=oversize)


def _rows(size: int, shared: list[str], record: Record, content: Content) -> list[Row]:
    of_the_page = record.fields(shared)
    return [
        {
            "url": _with_anchor(record.url, chunk.anchor),
            "headings": chunk.headings,
            "markdown": chunk.markdown,
            "page": record.url,
            "number": number,
            **of_the_page,
        }
        for number, chunk in enumerate(chunks_of(content.blocks(), size), 1)
    ]


def _with_anchor(href: str, anchor: str | None) -> str:
    return f"{href}#{quote(anchor, safe='!$&()*+,;=:@/?')}" if anchor else href
