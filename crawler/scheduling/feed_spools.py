"""A spool: the local file that holds a remote feed's items until they have been sent."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import msgspec

from crawler.errors import CrawlError


class Label(msgspec.Struct):
    """What is kept beside a spool. It has no password."""

    feed: str
    """The feed's URI, with its placeholders."""
    uri: str
    kind: str
    """Its format, and any post-processing."""
    is_kept: bool
    """Whether it stays once it is sent, for a later run to add to."""
    claimed: str | None = None
    """The name that it is sent under."""
    sent_size: int | None = None


class Spool:
    def __init__(self, path: Path, label: Label) -> None:
        self.path, self.label = path, label

    @classmethod
    def new(cls, folder: Path, label: Label) -> Self:
        return cls(folder / f"{secrets.token_hex(8)}.spool", label)

    @classmethod
    def all_in(cls, folder: Path) -> Iterator[Self]:
        for path in sorted(folder.glob("*.label")):
            # It may have been sent just now.
            with contextlib.suppress(FileNotFoundError):
                yield cls(path.with_suffix(".spool"), _read_label(path))

    @property
    def size(self) -> int:
        try:
            return self.path.stat().st_size
        except FileNotFoundError:
            return 0

    @property
    def is_sent(self) -> bool:
        return self.size == self.label.sent_size

    def save(self) -> None:
        with (draft := self.path.with_suffix(".draft")).open("wb") as file:
            file.write(msgspec.json.encode(self.label))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path.with_suffix(".label"))

    def reload(self) -> bool:
        """Once it is locked. Returns False if its last holder has removed it."""
        try:
            self.label = _read_label(self.path.with_suffix(".label"))
        except FileNotFoundError:
            return False
        return True

    def remove(self) -> None:
        self.path.with_suffix(".label").unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)


def _read_label(path: Path) -> Label:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Label)
    except msgspec.DecodeError:
        raise CrawlError(
            f"{path} is damaged. Save the items of the .spool file beside it, and remove both."
        ) from None
