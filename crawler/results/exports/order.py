"""What an export is asked for, and what it reports."""

import contextlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from crawler.errors import CrawlError
from crawler.results.catalog import Catalog
from crawler.results.exports.drafts import Draft


@dataclass(frozen=True)
class Order:
    catalog: Catalog
    to: Path | None
    """None for the standard output."""
    format: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The command line's options for this kind, such as `fetch_missing`."""
    settings: Mapping[str, str] = field(default_factory=dict)
    """What was given with `-s`, for an export that makes requests."""
    further: Sequence[Catalog] = ()
    """Of the other jobs, for a kind that takes several."""

    @property
    def catalogs(self) -> list[Catalog]:
        return [self.catalog, *self.further]


@dataclass(frozen=True)
class Receipt:
    text: str
    figures: dict[str, Any]
    is_failure: bool = False


@contextlib.contextmanager
def writing(path: Path | None) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all, so a failed export leaves an earlier one as it was."""
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():  # A pipe or a device.
        with path.open("wb") as file:
            yield file
    else:
        target = path.resolve()
        try:
            if not target.parent.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
            draft = Draft(target)
        except OSError as error:
            raise CrawlError(f"Cannot write {path}: {error.strerror}.") from None
        with contextlib.closing(draft):
            yield draft.file
            draft.publish()
