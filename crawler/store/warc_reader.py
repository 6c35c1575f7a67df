"""Reads one of our own responses back from a WARC file."""

import re
import sys
import zlib
from collections.abc import Callable
from typing import NamedTuple

import brotli

from crawler.errors import CrawlError
from crawler.store.files import JobFiles

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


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
        body = payload
        for coding in reversed(",".join(_values(head, b"content-encoding")).lower().split(",")):
            body = _DECODERS.get(coding.strip(), bytes)(body)
    except (OSError, ValueError, zlib.error, brotli.error, zstd.ZstdError) as error:
        raise _unreadable(files.place_of(name), offset, error) from None
    return Stored(head, payload, body)


def read_rendering(files: JobFiles, name: str, offset: int, length: int) -> bytes:
    try:
        return _block(files, name, offset, length)
    except (OSError, ValueError, zlib.error) as error:
        raise _unreadable(files.place_of(name), offset, error) from None


def _block(files: JobFiles, name: str, offset: int, length: int) -> bytes:
    with files.open(name) as file:
        file.seek(offset)
        _, block = zlib.decompress(file.read(length), 31)[:-4].split(b"\r\n\r\n", 1)
    return block


def _unreadable(place: str, offset: int, error: Exception) -> CrawlError:
    return CrawlError(f"Cannot read the record at {offset} of {place}: {error}.")


def _values(head: bytes, name: bytes) -> list[str]:
    found = re.findall(rb"\r\n%s: ([^\r]*)" % name, head, re.IGNORECASE)
    return [value.decode("latin-1") for value in found]


def _inflate(body: bytes) -> bytes:
    has_header = body[:2] == b"\x1f\x8b" or int.from_bytes(body[:2]) % 31 == 0
    return zlib.decompressobj(47 if has_header else -15).decompress(body)


_DECODERS: dict[str, Callable[[bytes], bytes]] = {
    **dict.fromkeys(["gzip", "x-gzip", "deflate"], _inflate),
    "br": brotli.decompress,
    "zstd": zstd.decompress,
}
