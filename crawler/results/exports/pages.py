"""A row for each stored page, with its text."""

from crawler.pages.content import Content
from crawler.pages.record import DETAILS, OF_EXPORTS, OF_ITEMS, VERDICTS, Record, types_of
from crawler.results.exports.corpus import Corpus
from crawler.results.exports.order import Order, Receipt, writing
from crawler.results.exports.tables import writer_for


def export(order: Order) -> Receipt:
    write, corpus = writer_for(order), Corpus(order)
    columns = types_of(columns_of(corpus))
    with corpus.reading(_whole) as pages, writing(order.to) as file:
        write(file, columns, (record.fields(columns) for _, record in pages))
    return corpus.receipt()


def columns_of(corpus: Corpus) -> list[str]:
    verdicts = VERDICTS if corpus.selection.takes_all else []
    others = [name for name in OF_ITEMS if name not in VERDICTS]
    return list(dict.fromkeys([*OF_EXPORTS, *verdicts, *DETAILS, *others, "job"]))


def _whole(record: Record, content: Content) -> Record:
    record.text, record.markdown = content.text, content.markdown
    return record
