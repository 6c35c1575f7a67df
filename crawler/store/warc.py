"""Gzipped WARC 1.1 files, a gzip member a record."""

import hashlib
import uuid
from base64 import b32encode
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from http.client import responses as reasons
from pathlib import Path
from typing import NamedTuple

from isal import isal_zlib

from crawler import __version__
from crawler.store.appender import Appender

# Cookies are secrets; and the body is stored with its transfer coding undone.
_LEFT_OUT = {b"set-cookie", b"set-cookie2", b"transfer-encoding", b"content-length"}


@dataclass(frozen=True, slots=True)
class Capture:
    """A response as it arrived, its content coding (such as gzip) still on."""

    url: str
    fetched_at: str
    protocol: str
    status: int
    headers: Iterable[tuple[bytes, bytes]]
    body: bytes
    address: str | None = None


class WarcLocation(NamedTuple):
    file: str
    offset: int
    length: int


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class WarcWriter:
    def __init__(self, folder: Path, stem: str, max_file_bytes: int) -> None:
        self._folder = folder
        self._stem = stem
        self._max_file_bytes = max_file_bytes
        self._serial = 0
        self._file: Appender | None = None

    def write(self, capture: Capture) -> WarcLocation:
        status = f"{capture.protocol} {capture.status} {reasons.get(capture.status, '')}"
        lines = [status.encode()]
        lines += [b"%s: %s" % pair for pair in capture.headers if pair[0].lower() not in _LEFT_OUT]
        lines += [b"Content-Length: %d" % len(capture.body), b"", capture.body]
        fields = {
            "WARC-Date": capture.fetched_at,
            "WARC-Target-URI": capture.url,
            "WARC-Payload-Digest": _digest(capture.body),
            "Content-Type": "application/http; msgtype=response",
        }
        if capture.address:
            fields["WARC-IP-Address"] = capture.address
        record, file = _record("response", fields, b"\r\n".join(lines)), self._current_file()
        return WarcLocation(file.path.name, file.append(record), len(record))

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _current_file(self) -> Appender:
        if self._file is None or self._file.size >= self._max_file_bytes:
            self.close()
            self._serial += 1
            self._file = Appender(self._folder / f"{self._stem}-{self._serial:05}.warc.gz")
            fields = {
                "WARC-Date": timestamp(),
                "WARC-Filename": self._file.path.name,
                "Content-Type": "application/warc-fields",
            }
            info = f"software: Crawlrank/{__version__}\r\nformat: WARC File Format 1.1\r\n"
            self._file.append(_record("warcinfo", fields, info.encode()))
        return self._file


def _record(kind: str, fields: dict[str, str], block: bytes) -> bytes:
    fields = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<urn:uuid:{uuid.uuid4()}>",
        **fields,
        "WARC-Block-Digest": _digest(block),
        "Content-Length": str(len(block)),
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    record = b"".join([b"WARC/1.1\r\n", head.encode(), b"\r\n", block, b"\r\n\r\n"])
    return isal_zlib.compress(record, level=1, wbits=31)


def _digest(data: bytes) -> str:
    return "sha1:" + b32encode(hashlib.sha1(data, usedforsecurity=False).digest()).decode()
