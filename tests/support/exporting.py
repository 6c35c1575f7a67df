"""A job's folder written without a crawl, and its exports made without a process."""

from importlib import import_module

from crawler.results.catalog import open_catalog
from crawler.results.exports.order import Order
from crawler.store.folder import claim_folder
from crawler.store.page_log import PageLine
from crawler.store.warc import Capture, timestamp
from crawler.store.writer import Store


class StoredJob:
    def __init__(self, folder, within=".", worker="w"):
        claim_folder(folder, "id", {"ignored_parameters": []})
        (folder / within).mkdir(exist_ok=True)
        self.folder, self.store = folder, Store(folder / within, worker, 1 << 30)

    def add(self, url, body="text", headers=(), status=200, method="GET", at=None, **logged):
        body, at = body.encode() if isinstance(body, str) else body, at or timestamp()
        headers = {"Content-Type": "text/html; charset=utf-8", **dict(headers)}
        pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
        place = self.store.warc.write(
            Capture(url, at, "HTTP/1.1", status, pairs, body, None, method)
        )
        line = PageLine(
            url, "done" if status < 400 else "failed", at, 0, 1.0, status=status, **logged
        )
        line.warc, line.offset, line.length = place
        self.store.page_log.write(line)
        return place

    def export(self, kind, to, form="", **options):
        with open_catalog(self.folder) as catalog:
            module = import_module(f"crawler.results.exports.{kind}")
            receipt = module.export(Order(catalog, to, form, options))
            catalog.require_all_read()
        return receipt.figures
