"""Gzipped WARC 1.1 files, a gzip member a record."""

import hashlib
import re
import time
import uuid
from base64 import b32encode
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from enum import StrEnum
from functools import lru_cache
from http.client import responses as reasons
from pathlib import Path
from typing import NamedTuple

from isal import isal_zlib
from msgspec import Struct, field

from crawler import __version__
from crawler.store.appender import Appender
from crawler.store.files import WARC_SUFFIX

RENDERING_TYPE = "text/html; charset=utf-8"
# Under the page's own URL, a replay tool would take its rendering for another capture.
RENDERING_PREFIX = "urn:rendered:"
# Cookies are secrets; and the body is stored with its transfer coding undone.
_LEFT_OUT = {b"set-cookie", b"set-cookie2", b"transfer-encoding", b"content-length"}
# Any other request header may hold a secret, such as a middleware's key to an API.
_HARMLESS = frozenset(
    b"accept accept-encoding accept-language cache-control from if-modified-since if-none-match "
    b"range user-agent".split()
)
_HOST_AND_TARGET = re.compile(r"[^/]*/*(?:[^/?#]*@)?([^/?#]*)/?([^#]*)")


class Capture(Struct, frozen=True, array_like=True):
    """A response as it arrived, its content coding (such as gzip) still on."""

    url: str
    fetched_at: str
    protocol: str
    status: int
    headers: Sequence[tuple[bytes, bytes]]
    body: bytes
    address: str | None = None
    method: str = "GET"
    request_headers: Sequence[tuple[bytes, bytes]] = ()
    """Only the harmless ones are stored. A request's body never is."""
    truncated: str | None = None
    """Why the body is not whole, in WARC's words: `disconnect`, `length` or `unspecified`."""
    record_id: str = field(default_factory=lambda: _new_id())


class Revisit(StrEnum):
    """How a response is known to repeat an earlier one."""

    NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisits/server-not-modified"
    SAME_PAYLOAD = "http://netpreserve.org/warc/1.1/revisits/identical-payload-digest"
    SAME_SUBSTANCE = "urn:crawlrank:revisits:same-main-text-and-links"


class Original(NamedTuple):
    """The response record, never a revisit, that holds a revisit's body."""

    url: str
    fetched_at: str
    payload_digest: str


class WarcLocation(NamedTuple):
    file: str
    offset: int
    length: int


class Records(NamedTuple):
    """Of one exchange, gzipped and ready to be appended."""

    request: bytes
    response: bytes


def timestamp(moment: datetime | None = None) -> str:
    if not moment:
        return timestamp_of(time.time_ns() // 1_000_000)
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def timestamp_of(milliseconds: int) -> str:
    return f"{_to_the_second(milliseconds // 1000)}.{milliseconds % 1000:03}Z"


@lru_cache(2)  # Now, and when the original of a revisit was fetched.
def _to_the_second(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


def milliseconds_of(stamp: str) -> int:
    return round(datetime.fromisoformat(stamp).timestamp() * 1000)


class WarcWriter:
    def __init__(self, folder: Path, stem: str, max_file_bytes: int) -> None:
        self._folder = folder
        self._stem = stem
        self._max_file_bytes = max_file_bytes
        self._serial = 0
        self.file: Appender | None = None
        self.on_new_file: Callable[[Appender], None] = lambda _: None

    def write(self, capture: Capture) -> WarcLocation:
        """Writes a request and a response, and returns the response's place."""
        return self.append(records_of(capture))

    def append(self, records: Records) -> WarcLocation:
        file = self._current_file()
        # The request comes first, so that even a torn file has no response without its method.
        offset = file.append(records.request + records.response) + len(records.request)
        return WarcLocation(file.path.name, offset, len(records.response))

    def write_revisit(self, capture: Capture, profile: Revisit, original: Original) -> WarcLocation:
        """As `write`, but the body is left out: a replay takes it from `original`."""
        fields = {
            "WARC-Profile": profile.value,
            "WARC-Refers-To-Target-URI": original.url,
            "WARC-Refers-To-Date": original.fetched_at,
            "WARC-Payload-Digest": original.payload_digest,
        }
        # Given the head of a 304, pywb would replay that, and not the page.
        block = _response_head(capture) if profile is Revisit.SAME_PAYLOAD else b""
        return self.append(_exchange("revisit", capture, fields, block))

    def write_rendering(self, capture: Capture, html: bytes) -> WarcLocation:
        """What a browser has made of a response that has been written."""
        fields = {
            "WARC-Date": capture.fetched_at,
            "WARC-Target-URI": RENDERING_PREFIX + capture.url,
            "WARC-Concurrent-To": capture.record_id,
            "WARC-Payload-Digest": digest_of(html),
            "Content-Type": RENDERING_TYPE,
        }
        record, file = _record("resource", _new_id(), fields, html), self._current_file()
        return WarcLocation(file.path.name, file.append(record), len(record))

    def close(self) -> None:
        if self.file:
            self.file.close()

    def _current_file(self) -> Appender:
        if self.file is None or self.file.size >= self._max_file_bytes:
            self.close()
            self._serial += 1
            self.file = Appender(self._folder / f"{self._stem}-{self._serial:05}{WARC_SUFFIX}")
            self.on_new_file(self.file)
            fields = {
                "WARC-Date": timestamp(),
                "WARC-Filename": self.file.path.name,
                "Content-Type": "application/warc-fields",
            }
            info = f"software: Crawlrank/{__version__}\r\nformat: WARC File Format 1.1\r\n"
            self.file.append(_record("warcinfo", _new_id(), fields, info.encode()))
        return self.file


def records_of(capture: Capture) -> Records:
    """The costly half of writing it, which another process can do."""
    fields = {"WARC-Payload-Digest": digest_of(capture.body)}
    if capture.truncated:
        fields["WARC-Truncated"] = capture.truncated
    return _exchange("response", capture, fields, _response_head(capture) + capture.body)


def _exchange(kind: str, capture: Capture, fields: dict[str, str], block: bytes) -> Records:
    shared = {"WARC-Date": capture.fetched_at, "WARC-Target-URI": capture.url}
    if capture.address:
        shared["WARC-IP-Address"] = capture.address
    name = capture.record_id
    asked = {"WARC-Concurrent-To": name, "Content-Type": "application/http; msgtype=request"}
    request = _record("request", _new_id(), shared | asked, _request_head(capture))
    if block:
        fields["Content-Type"] = "application/http; msgtype=response"
    return Records(request, _record(kind, name, shared | fields, block))


def _request_head(capture: Capture) -> bytes:
    [(host, target), *_] = _HOST_AND_TARGET.findall(capture.url)
    lines = [f"{capture.method} /{target} HTTP/1.1\r\nHost: {host}".encode()]
    lines += [b"%s: %s" % pair for pair in capture.request_headers if pair[0].lower() in _HARMLESS]
    return b"\r\n".join([*lines, b"\r\n"])


def _response_head(capture: Capture) -> bytes:
    # Readers know only the form of HTTP/1, in which an answer over HTTP/2 is written too.
    protocol = "HTTP/1.0" if capture.protocol == "HTTP/1.0" else "HTTP/1.1"
    lines = [f"{protocol} {capture.status} {reasons.get(capture.status, '')}".encode()]
    lines += [b"%s: %s" % pair for pair in capture.headers if pair[0].lower() not in _LEFT_OUT]
    lines.append(b"Content-Length: %d" % len(capture.body))
    return b"\r\n".join([*lines, b"\r\n"])


def _new_id() -> str:
    return f"<urn:uuid:{uuid.uuid4()}>"


def _record(kind: str, record_id: str, fields: dict[str, str], block: bytes) -> bytes:
    fields = {
        "WARC-Type": kind,
        "WARC-Record-ID": record_id,
        **fields,
        "WARC-Block-Digest": digest_of(block),
        "Content-Length": str(len(block)),
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    record = b"".join([b"WARC/1.1\r\n", head.encode(), b"\r\n", block, b"\r\n\r\n"])
    return isal_zlib.compress(record, level=1, wbits=31)


def digest_of(data: bytes) -> str:
    """Of a payload it is taken with the content coding still on."""
    return digest_text(sha1_of(data))


def digest_text(sha1: bytes) -> str:
    return "sha1:" + b32encode(sha1).decode()


def sha1_of(data: bytes) -> bytes:
    return hashlib.sha1(data, usedforsecurity=False).digest()
