"""Mends the mistakes in a response's head that browsers pass over and aiohttp does not."""

import re

MAX_HEAD_BYTES = 256 * 1024

_END_OF_HEAD = re.compile(rb"\n\r?\n")
_FIELD = re.compile(rb"([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)", re.DOTALL)
_CHUNKED = b"Transfer-Encoding: chunked"
_KEEP_ALIVE = re.compile(rb"\nkeep-alive: [^\r]*?timeout *= *(\d{1,9})", re.IGNORECASE)
# Most heads need no mending, and this finds that in a fifth of the time.
_PLAIN_FIELDS = rb"(?:\n(?!(?i:content-length|transfer-encoding):)[\w-]++: [!-~][ -~]*+(?<! )\r)*+"
_SOUND_HEAD = re.compile(
    rb"HTTP/[ -~]*+(?<! )\r%s\n(?:Content-Length: (\d{1,18})|%s)\r%s"
    % (_PLAIN_FIELDS, _CHUNKED, _PLAIN_FIELDS)
).fullmatch
_CONTROLS = bytes([*range(9), *range(10, 32), 127])


def mend_head(head: bytes) -> tuple[bytes, int | None]:
    """The head with only its headers and one way to find the body's end; and any length."""
    if sound := _SOUND_HEAD(head):
        return head + b"\n\r\n", int(sound[1]) if sound[1] else None
    status, *lines = re.sub(rb"\r?\n[ \t]+", b" ", head.strip()).split(b"\n")
    kept, is_chunked = [status.rstrip()], False
    lengths: set[bytes] = set()
    for field in filter(None, map(_FIELD.fullmatch, lines)):
        name, value = field[1].lower(), field[2].translate(None, _CONTROLS).strip()
        if name == b"content-length":
            lengths.update(map(bytes.strip, value.split(b",")))
        elif name == b"transfer-encoding":  # Browsers know no other, and pass over `identity`.
            is_chunked |= b"chunked" in value.lower()
        else:
            kept.append(b"%s: %s" % (field[1], value))
    # Lengths that disagree are left for aiohttp to refuse: the body's end cannot be known.
    numbers = [] if is_chunked else [each for each in lengths if re.fullmatch(rb"\d{1,18}", each)]
    kept += [_CHUNKED] if is_chunked else [b"Content-Length: " + number for number in numbers]
    return b"\r\n".join([*kept, b"", b""]), int(numbers[0]) if numbers else None


class HeadMender:
    """For the bytes of one response, as they arrive."""

    def __init__(self) -> None:
        self.has_surplus = False
        """Whether more came than the stated length. A browser, too, stops there."""
        self.ends_by_closing = False
        """Whether its head gives no other way to know where the body ends."""
        self.keep_alive_seconds: int | None = None
        self._head: bytes | None = b""
        self._body_left: int | None = None

    def feed(self, data: bytes) -> list[bytes]:
        """What to hand to the parser now."""
        pieces = []
        while data and self._head is not None:
            data, self._head = self._head + data, None
            if end := _END_OF_HEAD.search(data):
                head, self._body_left = mend_head(data[: end.start()])
                self._note_framing(head)
                pieces.append(head)
                data = data[end.end() :]
                self._head = b"" if head[9:10] == b"1" else None  # Another follows a 1xx.
            elif len(data) < MAX_HEAD_BYTES:
                self._head = data
                return pieces
        if self._body_left is not None and self._head is None:
            self.has_surplus |= len(data) > self._body_left
            data = data[: self._body_left]
            self._body_left -= len(data)
        return [*pieces, data] if data else pieces

    def _note_framing(self, head: bytes) -> None:
        has_body = head[9:12] not in (b"204", b"304")
        is_chunked = b"\n" + _CHUNKED in head
        self.ends_by_closing = has_body and self._body_left is None and not is_chunked
        if found := _KEEP_ALIVE.search(head):
            self.keep_alive_seconds = int(found[1])
