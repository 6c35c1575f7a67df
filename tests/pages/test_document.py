import msgspec
import pytest

from crawler.pages.document import Document
from crawler.pages.nesting import TooDeep
from crawler.web.urls import parse_url

URL = parse_url("http://h/")


def test_each_tree_is_fresh_and_neither_a_bom_nor_xhtml_misleads_it():
    body = "<title>T</title><script src='a'/><p>é</p>".encode("utf-16")
    document = Document(URL, "application/xhtml+xml", body)
    document.parse().strip_tags(["p"])
    assert document.parse().body.text() == "é"


def test_a_page_that_is_nested_too_deeply_is_not_parsed():
    with pytest.raises(TooDeep):
        Document(URL, "text/html", b"<div>" * 30_000).parse()


def test_its_text_is_kept_but_does_not_cross_to_a_reader_process():
    document = Document(URL, "text/html", b"<p>Some text")
    packed = msgspec.msgpack.encode(document)
    assert document.source is document.source
    assert msgspec.msgpack.encode(document) == packed
