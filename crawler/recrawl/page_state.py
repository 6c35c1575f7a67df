"""What is kept of a page between two visits."""

from email.utils import formatdate
from typing import Self

import msgspec
from xxhash import xxh32_intdigest

from crawler.web.dates import epoch_of

MAX_ETAG_BYTES = 200


def title_digest(title: str) -> int:
    return xxh32_intdigest(title.encode(errors="replace")) % 0xFFFF + 1


class PageState(msgspec.Struct, array_like=True):
    substance: bytes = b""
    """A digest of what counts as its content."""
    is_item: bool = False
    etag: bytes = b""
    modified: int = 0
    stored_at: int = 0
    """The time of its last version in the archive, in milliseconds; and that body's SHA-1."""
    payload: bytes = b""
    group: bytes = b""
    history: bytes = b""
    was_diverted: bool = False
    """Whether it has answered with a temporary redirect since this version was last seen."""
    title: int = 0
    """A digest of it, if it is known."""

    @classmethod
    def unpack(cls, packed: bytes | None) -> Self:
        return msgspec.msgpack.decode(packed, type=cls) if packed else cls()

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self)

    def note_validators(self, etag: bytes, last_modified: bytes, date: bytes) -> None:
        self.etag = etag if etag.isascii() and len(etag) <= MAX_ETAG_BYTES else b""
        self.modified = int(epoch_of(last_modified) or 0)
        # A page that was written in the second of its fetch may change again in that second.
        if self.modified and self.modified >= (sent := int(epoch_of(date) or 2**40)):
            self.modified = sent - 1

    def conditions(self) -> dict[str, bytes]:
        since = formatdate(self.modified, usegmt=True).encode() if self.modified > 0 else b""
        headers = {"If-None-Match": self.etag, "If-Modified-Since": since}
        return {name: value for name, value in headers.items() if value}
