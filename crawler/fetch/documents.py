"""A response, fetched or stored, as the readers of pages take it."""

from scrapy.http import Headers

from crawler.pages.document import Document
from crawler.web.media import media_type
from crawler.web.sniffing import is_vague, sniffed_type
from crawler.web.urls import Url

# Scrapy is slow to find that a header is missing, and most pages have none of these.
_INSTRUCTIONS = frozenset([b"link", b"x-robots-tag", b"refresh"])


def document_of(url: Url, body: bytes, headers: Headers) -> Document:
    if _INSTRUCTIONS.isdisjoint(map(bytes.lower, headers)):
        return Document(url, content_type_of(headers), body)
    links = ",".join(header_values(headers, "Link"))
    robots_tags = header_values(headers, "X-Robots-Tag")
    refresh = (headers.get(b"Refresh") or b"").decode(errors="replace")
    return Document(url, content_type_of(headers), body, robots_tags, links, refresh)


def content_type_of(headers: Headers) -> str:
    return (headers.get(b"Content-Type") or b"").decode("latin-1")


def file_type_of(href: str, body: bytes, headers: Headers) -> str:
    """Its Content-Type; or, if that only says that it is a download, what the file is."""
    declared = content_type_of(headers)
    if not is_vague(media_type(declared)):
        return declared
    return (
        sniffed_type(href, " ; ".join(header_values(headers, "Content-Disposition")), body)
        or declared
    )


def header_values(headers: Headers, name: str) -> list[str]:
    return [value.decode(errors="replace") for value in headers.getlist(name)]


def header_pairs(headers: Headers) -> list[tuple[bytes, bytes]]:
    # As a plain dict: `Headers.items` would normalise each name again.
    return [(name, value) for name, values in dict.items(headers) for value in values]


def set_cookies_of(headers: Headers) -> list[str]:
    """As Latin-1, so that each goes back as the bytes that came."""
    return [value.decode("latin-1") for value in headers.getlist("Set-Cookie")]
