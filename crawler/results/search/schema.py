"""The fields of the index."""

from pathlib import Path
from typing import NamedTuple

from tantivy import Document, Index, SchemaBuilder

from crawler.results.search.sites import sites_of
from crawler.results.search.words import new_analyzer

LAYOUT = 3
"""Raise it when what is indexed changes: each index is then built anew."""


class Content(NamedTuple):
    node: int
    url: str
    title: str
    text: str
    rest: str


def open_tantivy(folder: Path) -> Index:
    fields = SchemaBuilder()
    fields.add_integer_field("key", indexed=True)
    fields.add_integer_field("node", stored=True, fast=True)
    fields.add_text_field("url", stored=True, tokenizer_name="raw", index_option="basic")
    fields.add_text_field("site", tokenizer_name="raw", index_option="basic")
    for name in ("title", "text", "rest", "anchors"):
        fields.add_text_field(name, stored=name != "anchors", tokenizer_name="words")
    folder.mkdir(parents=True, exist_ok=True)
    index = Index(fields.build(), str(folder))
    index.config_reader("manual")
    index.register_tokenizer("words", new_analyzer())
    return index


def document_of(key: int, content: Content, anchors: list[str]) -> Document:
    document = Document(url=content.url, title=content.title, text=content.text, rest=content.rest)
    document.add_integer("key", key)
    document.add_integer("node", content.node)
    for site in sites_of(content.url):
        document.add_text("site", site)
    for anchor in anchors:
        document.add_text("anchors", anchor)
    return document


def content_of(document: Document) -> Content:
    return Content(*(document[name][0] for name in Content._fields))
