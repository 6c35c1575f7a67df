"""A response, fetched or stored, as the readers of pages take it."""

from scrapy.http import Headers

from crawler.pages.reader import Document
from crawler.web.urls import Url


def document_of(url: Url, content_type: str, body: bytes, headers: Headers) -> Document:
    links = ",".join(header_values(headers, "Link"))
    return Document(url, content_type, body, header_values(headers, "X-Robots-Tag"), links)


def header_values(headers: Headers, name: str) -> list[str]:
    return [value.decode(errors="replace") for value in headers.getlist(name)]
