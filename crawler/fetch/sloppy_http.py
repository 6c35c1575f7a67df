"""Mends the mistakes in a response's head that browsers pass over and aiohttp does not."""

import re
from typing import Any

from aiohttp.client_proto import ResponseHandler

MAX_HEAD_BYTES = 256 * 1024

_END_OF_HEAD = re.compile(rb"\n\r?\n")
_FIELD = re.compile(rb"([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)", re.DOTALL)
_CONTROLS = bytes([*range(9), *range(10, 32), 127])


def mend_head(head: bytes) -> tuple[bytes, int | None]:
    """The head without lines that are no headers, and with one length at most; and that length."""
    status, *lines = re.sub(rb"\r?\n[ \t]+", b" ", head.strip()).split(b"\n")
    kept, is_chunked = [status.rstrip()], False
    lengths: set[bytes] = set()
    for field in filter(None, map(_FIELD.fullmatch, lines)):
        name, value = field[1].lower(), field[2].translate(None, _CONTROLS).strip()
        if name == b"content-length":
            lengths.update(map(bytes.strip, value.split(b",")))
        else:
            is_chunked |= name == b"transfer-encoding" and b"chunked" in value.lower()
            kept.append(b"%s: %s" % (field[1], value))
    # Lengths that disagree are left for aiohttp to refuse: the body's end cannot be known.
    numbers = [] if is_chunked else [each for each in lengths if re.fullmatch(rb"\d{1,18}", each)]
    kept += [b"Content-Length: " + number for number in numbers]
    return b"\r\n".join([*kept, b"", b""]), int(numbers[0]) if numbers else None


class TolerantProtocol(ResponseHandler):
    _head: bytes | None = b""
    _body_left: int | None = None

    def set_response_params(self, **options: Any) -> None:
        self._head, self._body_left = b"", None
        super().set_response_params(**options)

    def data_received(self, data: bytes) -> None:
        while data and self._head is not None:
            data, self._head = self._head + data, None
            if end := _END_OF_HEAD.search(data):
                head, self._body_left = mend_head(data[: end.start()])
                super().data_received(head)
                data = data[end.end() :]
                self._head = b"" if head[9:10] == b"1" else None  # Another follows a 1xx.
            elif len(data) < MAX_HEAD_BYTES:
                data, self._head = b"", data
                return
        if self._body_left is not None and self._head is None:
            if len(data) > self._body_left:  # A browser, too, stops at the stated length.
                data = data[: self._body_left]
                self.force_close()
            self._body_left -= len(data)
        super().data_received(data)
