"""Reads one of our own responses back from a WARC file."""

import re
from typing import NamedTuple

from isal import isal_zlib

from crawler.errors import CrawlError
from crawler.store.files import JobFiles
from crawler.web.content_coding import BadCoding, decode_body


class Stored(NamedTuple):
    head: bytes
    payload: bytes
    body: bytes
    """The payload with its content coding undone."""

    @property
    def content_type(self) -> str:
        return ["", *_values(self.head, b"content-type")][-1]

    @property
    def headers(self) -> list[tuple[bytes, bytes]]:
        return re.findall(rb"\r\n([^:]+): ([^\r]*)", self.head)


def read_response(files: JobFiles, name: str, offset: int, length: int) -> Stored:
    try:
        head, payload = _block(files, name, offset, length).split(b"\r\n\r\n", 1)
        body = decode_body(payload, _values(head, b"content-encoding"))
    except (OSError, ValueError, isal_zlib.error, BadCoding) as error:  # type: ignore[misc]
        raise _unreadable(files.place_of(name), offset, error) from None
    return Stored(head, payload, body)


def read_rendering(files: JobFiles, name: str, offset: int, length: int) -> bytes:
    try:
        return _block(files, name, offset, length)
    except (OSError, ValueError, isal_zlib.error) as error:  # type: ignore[misc]
        raise _unreadable(files.place_of(name), offset, error) from None


def _block(files: JobFiles, name: str, offset: int, length: int) -> bytes:
    with files.open(name) as file:
        file.seek(offset)
        _, block = isal_zlib.decompress(file.read(length), 31)[:-4].split(b"\r\n\r\n", 1)
    return block


def _unreadable(place: str, offset: int, error: Exception) -> CrawlError:
    return CrawlError(f"Cannot read the record at {offset} of {place}: {error}.")


def _values(head: bytes, name: bytes) -> list[str]:
    found = re.findall(rb"\r\n%s: ([^\r]*)" % name, head, re.IGNORECASE)
    return [value.decode("latin-1") for value in found]
