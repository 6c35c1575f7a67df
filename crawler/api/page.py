"""A page as a Python program gets it."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from crawler.api.source import MainContent, Source

if TYPE_CHECKING:
    from crawler.pages.record import Details


class Page:
    """A fetched page. Its costly fields, from `text` on, are made when they are first asked for.

    It stays usable after its loop has ended, in any thread, and can be pickled.
    """

    def __init__(self, fields: Mapping[str, Any], source: Source) -> None:
        self._fields, self._source = fields, source
        self.job: str = source.job
        """The name of its job, for `open_job`."""
        self.url: str = fields.get("url", source.url)
        self.status: int = fields.get("status", 0)
        self.title: str = fields.get("title") or ""
        self.content_type: str = fields.get("content_type") or ""
        """Without parameters, such as `text/html`."""
        self.depth: int = fields.get("depth", 0)
        self.score: float = fields.get("score", 0.0)
        self.fetched_at: str = fields.get("fetched_at", "")
        """ISO 8601, in UTC."""
        self.canonical: str | None = fields.get("canonical")
        self.junk: str | None = fields.get("junk")
        """Why it is not worth indexing, if it is not."""
        self.duplicate_of: str | None = fields.get("duplicate_of")
        self.relevance: float | None = fields.get("relevance")
        """From 0 to 1, in a job with a topic."""
        self.category: str | None = fields.get("category")
        self.change: str | None = fields.get("change")
        """`new`, `changed` or `gone`, in a job that revisits."""

    def __repr__(self) -> str:
        return f"Page(url={self.url!r}, title={self.title!r})"

    @cached_property
    def text(self) -> str:
        """From `crawl`, the item's text. From `open_job`, the main content, as in an export."""
        return (self._fields["text"] or "") if "text" in self._fields else self._main.text

    @cached_property
    def markdown(self) -> str:
        """The main content, as CommonMark with GFM tables and absolute links."""
        if "markdown" in self._fields:
            return self._fields["markdown"] or ""
        return self._main.markdown

    @property
    def html(self) -> str:
        """As it was sent, or as the browser rendered it. Empty if the page is not HTML."""
        from crawler.web.encoding import BOM

        document = self._source.document()
        return document.verbatim.removeprefix(BOM) if document.is_html else ""

    @property
    def body(self) -> bytes:
        """The bytes of any kind of page, uncompressed."""
        return self._source.document().body

    @cached_property
    def item(self) -> dict[str, Any]:
        """What the command's `-o` writes for it, with the fields of `extract` and of pipelines."""
        return self._source.item()

    @property
    def summary(self) -> str:
        """Its description, or its first sentences."""
        return self._main.summary

    @property
    def language(self) -> str | None:
        """An ISO 639-1 code, judged from the text."""
        return self._details.language

    @property
    def words(self) -> int:
        return self._details.words or 0

    @property
    def content_hash(self) -> str:
        """The SHA-256 of the main content's text, in hex."""
        return self._details.content_hash or ""

    @property
    def author(self) -> str | None:
        return self._details.author

    @property
    def published_at(self) -> str | None:
        return self._details.published_at

    @property
    def modified_at(self) -> str | None:
        return self._details.modified_at

    @property
    def ai_opt_out(self) -> str | None:
        """How it opts out of use by AI, such as `ai-train=no, noai`."""
        self._details.add_opt_outs(self._source.opt_outs())
        return self._details.ai_opt_out

    @property
    def importance(self) -> float | None:
        """Its PageRank among the job's pages. None from a crawl that is under way."""
        return self._source.importance()

    @cached_property
    def _main(self) -> MainContent:
        return self._source.main_content(self.title)

    @cached_property
    def _details(self) -> "Details":
        from crawler.pages.record import DETAILS, Details

        if self._fields.keys() >= set(DETAILS):
            return Details(**{name: self._fields[name] for name in DETAILS})
        return self._source.details(self._main)
