"""What the catalog knows of a URL."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from crawler.store.page_log import PageLine

NODE = "I"
"""The array type of a URL's number in the catalog."""
EMBEDDED = "embedded"
"""The rule of a link that is an image, a script or the like."""


class State(IntEnum):
    PAGE = 1
    ASSET = 2
    REDIRECT = 3
    SITEMAP = 4
    FAILED = 5
    SKIPPED = 6


class Link(NamedTuple):
    source: int
    target: int
    rule: str | None
    """Why it was not followed as a link, if it was not."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A URL at its newest version."""

    node: int
    state: State
    revision: int
    """The catalog's revision when this version came in."""
    line: PageLine
    """Without its links: see `Catalog.links_of`. `warc` is relative to the job's folder."""

    @property
    def url(self) -> str:
        return self.line.url

    @property
    def is_wanted(self) -> bool:
        """Whether it belongs in an index: a page, and not junk, off topic or `noindex`."""
        line = self.line
        return self.state is State.PAGE and not (line.junk or line.off_topic or line.noindex)


def logged(entry: str, name: str) -> str:
    """SQL for a field of the line of an entry."""
    return f"json_extract(CAST({entry}.line AS TEXT), '$.{name}')"


def state_of(line: PageLine) -> State:
    if line.result != "done":
        return State.FAILED if line.result == "failed" else State.SKIPPED
    if 300 <= (line.status or 0) < 400:
        return State.REDIRECT
    return {"asset": State.ASSET, "sitemap": State.SITEMAP}.get(line.role or "", State.PAGE)


def is_verdict(line: PageLine) -> bool:
    """A failure does not undo an answer, unless the page has gone or redirects to nowhere."""
    return line.result == "done" or line.status in (404, 410, 301, 302, 303, 307, 308)


def precedence_of(line: PageLine) -> str:
    """Of two lines for a URL the greater stands, in whichever order the logs are read."""
    return f"{is_verdict(line) and 1 + (line.role != 'sitemap'):d}{line.fetched_at}"
