"""What is kept of a page between two visits."""

from email.utils import formatdate
from typing import Self

import msgspec
from xxhash import xxh32_intdigest

from crawler.web.dates import epoch_of

MAX_ETAG_BYTES = 200


def _title_digest(title: str) -> int:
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
    """A digest of it, if it is known. Negative if it changed when the page last did."""
    opt_outs: list[str] | None = None
    """From use by AI, in its headers and its head. None if they are not known."""
    core: bytes = b""
    parts: tuple[int, ...] = ()
    name: int = 0
    """These three are as in `Substance`."""
    doubted: tuple[int, ...] = ()
    """Parts that have been taken for a new template, before other pages had shown them."""
    unread: tuple[str, int, int] | None = None
    """The file, offset and length of a version that has not been read yet, since a 304 would need
    nothing of it. Until then `substance` goes by its bytes, and `opt_outs` by its headers."""
    head: int = 0
    """A digest of the headers that bear on how its body is read, if they are known."""

    @classmethod
    def unpack(cls, packed: bytes | None) -> Self:
        return msgspec.msgpack.decode(packed, type=cls) if packed else cls()

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self)

    def note_title(self, title: str) -> None:
        digest = _title_digest(title)
        self.title = digest if abs(self.title) in (0, digest) else -digest

    def has_lost(self, title: str) -> bool:
        """Whether `title` replaces one that has been steady."""
        return self.title > 0 and self.title != _title_digest(title)

    def note_validators(self, etag: bytes, last_modified: bytes, date: bytes) -> None:
        self.etag = etag if etag.isascii() and len(etag) <= MAX_ETAG_BYTES else b""
        self.modified = int(epoch_of(last_modified) or 0)
        # A page that was written in the second of its fetch may change again in that second.
        if self.modified and self.modified >= (sent := int(epoch_of(date) or 2**40)):
            self.modified = sent - 1

    @property
    def has_validators(self) -> bool:
        return bool(self.etag) or self.modified > 0

    def conditions(self) -> dict[str, bytes]:
        since = formatdate(self.modified, usegmt=True).encode() if self.modified > 0 else b""
        headers = {"If-None-Match": self.etag, "If-Modified-Since": since}
        return {name: value for name, value in headers.items() if value}
