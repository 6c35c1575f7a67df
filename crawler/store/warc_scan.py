"""Goes through one of our own WARC files, which may still be growing, torn or damaged."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, NamedTuple

from isal import isal_zlib

_CHUNK_BYTES, _HEAD_BYTES = 8192, 1 << 20
_GZIP_START = b"\x1f\x8b\x08"


@dataclass(frozen=True, slots=True)
class Record:
    offset: int
    length: int
    fields: dict[str, str]
    """By their names in lower case."""
    http_head: bytes

    @property
    def first_line(self) -> list[str]:
        """The words of the request line or the status line."""
        return self.http_head.partition(b"\r\n")[0].decode("latin-1").split()

    @property
    def headers(self) -> dict[str, str]:
        return _by_name(self.http_head.decode("latin-1"))


class Damage(NamedTuple):
    offset: int


def scan(file: IO[bytes], end: int, start: int = 0) -> Iterator[Record | Damage]:
    """A last record that is torn, or still being written, is left out."""
    offset, is_lost = start, False
    while offset < end:
        found = record_at(file, offset, end)
        if isinstance(found, Record):
            yield found
            offset, is_lost = offset + found.length, False
        elif found or is_lost:
            if not is_lost:
                yield Damage(offset)
            offset, is_lost = _next_start(file, offset + 1, end), True
        else:
            return


def record_at(file: IO[bytes], offset: int, end: int) -> Record | Damage | None:
    """None if it does not end by `end`."""
    inflater, start, at = isal_zlib.decompressobj(31), b"", offset
    while not inflater.eof:
        if not (chunk := read_at(file, min(_CHUNK_BYTES, end - at), at)):
            return None
        at += len(chunk)
        try:
            start += inflater.decompress(chunk)[: _HEAD_BYTES - len(start)]
        except isal_zlib.error:  # type: ignore[misc]
            return Damage(offset)
    if not start.startswith(b"WARC/1.1\r\n"):
        return Damage(offset)
    head, _, block = start.partition(b"\r\n\r\n")
    length = at - len(inflater.unused_data) - offset
    return Record(offset, length, _by_name(head.decode()), block.partition(b"\r\n\r\n")[0])


def read_at(file: IO[bytes], length: int, offset: int) -> bytes:
    file.seek(offset)
    return file.read(length)


def _next_start(file: IO[bytes], offset: int, end: int) -> int:
    for at in range(offset, end, _CHUNK_BYTES):
        chunk = read_at(file, _CHUNK_BYTES + len(_GZIP_START), at)
        if (found := chunk.find(_GZIP_START)) >= 0:
            return at + found
    return end


def _by_name(head: str) -> dict[str, str]:
    pairs = (line.partition(": ") for line in head.split("\r\n")[1:])
    return {name.lower(): value for name, _, value in pairs}
