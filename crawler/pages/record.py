"""The record of a page. An item is some of its fields, and so is a row of an export."""

from collections.abc import Iterable
from typing import Any, get_args

from msgspec import Struct, structs


class Details(Struct, kw_only=True):
    """The costly fields, which come of reading a page's main content."""

    markdown: str | None = None
    language: str | None = None
    words: int | None = None
    content_hash: str | None = None
    author: str | None = None
    published_at: str | None = None
    modified_at: str | None = None
    ai_opt_out: str | None = None

    @property
    def opt_outs(self) -> list[str]:
        return self.ai_opt_out.split(", ") if self.ai_opt_out else []

    def add_opt_outs(self, more: Iterable[str]) -> None:
        self.ai_opt_out = ", ".join(sorted({*self.opt_outs, *more})) or None


class Record(Details, kw_only=True):
    url: str
    status: int | None
    title: str = ""
    text: str = ""
    content_type: str | None
    depth: int
    score: float
    fetched_at: str
    canonical: str | None
    junk: str | None
    duplicate_of: str | None
    relevance: float | None
    category: str | None
    # Only an export knows the rest.
    summary: str = ""
    importance: float = 0.0
    off_topic: bool = False
    noindex: bool = False
    job: str = ""

    def fields(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


# New fields go at the end, for those who read CSV by position.
DETAILS = Details.__struct_fields__
OF_ITEMS = (
    "url status title text content_type depth score fetched_at canonical junk duplicate_of".split()
)
OF_TOPICS = ["relevance", "category"]
OF_EXPORTS = (
    "url title summary text language relevance category importance depth fetched_at".split()
)
VERDICTS = ["junk", "duplicate_of", "off_topic", "noindex"]


def types_of(names: Iterable[str]) -> dict[str, type]:
    """For the columns of a table, any of which may be empty."""
    types = {each.name: each.type for each in structs.fields(Record)}
    return {name: (get_args(types[name]) or [types[name]])[0] for name in names}
