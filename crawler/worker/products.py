"""What the steps of a page make. None of it changes once it is made."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from msgspec import Struct
from msgspec.structs import replace

from crawler.fetch.fetcher import Fetched
from crawler.frontier.messages import Extra, Seen
from crawler.frontier.not_done import NotDone
from crawler.pages.document import Document
from crawler.pages.page import Page
from crawler.pages.quality import Junk
from crawler.recrawl.page_state import PageState
from crawler.store.page_log import Change
from crawler.store.warc import Records
from crawler.web.sitemaps import Sitemap
from crawler.web.urls import Url

if TYPE_CHECKING:
    from crawler.pages.marks import Marks

Item = dict[str, Any]


class Rendering(Struct, frozen=True):
    """A page as a browser showed it, or why it could not. Neither, if none was asked."""

    html: bytes | None = None
    failure: str | None = None


class PageVersion(Struct, frozen=True):
    """How a fetch stands to the URL's last version. Empty in a job that does not revisit."""

    change: Change | None = None
    state: PageState | None = None
    """What is to be remembered of it."""
    next_visit: Seen | None = None
    is_second_visit: bool = False
    """Made for a cookie's sake, under a key of its own, and so never revisited."""
    has_new_template: bool = False
    """It is unchanged, but what stands around its content may have new links."""

    @property
    def is_unchanged(self) -> bool:
        return self.change is Change.UNCHANGED

    @property
    def is_changed(self) -> bool:
        return self.change is Change.CHANGED


class Parsed(Struct, frozen=True):
    """A redirect, a sitemap or a page; or none of them, as for an image or an unchanged page."""

    document: Document
    redirect: Url | None = None
    sitemap: Sitemap | None = None
    page: Page | None = None
    marks: "Marks | None" = None
    signature: str = ""
    """Of a page with marks, by which a wall is told."""
    records: Records | None = None
    """Its WARC records, if a reader process has made them."""
    is_wanted: bool = False
    """For its own sake, unlike a style sheet. Only such a page is judged and emitted."""


class Classification(Struct, frozen=True):
    junk: Junk | None = None
    duplicate_of: str | None = None
    text_hash: str | None = None
    """Of a copy or of a changed page, so that readers can tell whether the two still agree."""
    trap_signature: bytes | None = None
    url_pattern: str | None = None
    is_on_topic: bool | None = None
    """None without a topic."""
    is_below_threshold: bool = False


class Links(Struct, frozen=True):
    """Where a response leads."""

    followed: Sequence[Url] = ()
    extras: dict[int, Extra] = {}
    """By the index in `followed`. The others have `shared_extra`."""
    shared_extra: Extra | None = None
    embeds: Sequence[tuple[Url, Extra]] = ()
    """Assets and sitemaps, which get no score and are no part of the link graph."""
    dropped: Mapping[str, list[Url]] = {}
    """By the rule that dropped them."""
    unusable: Mapping[str, int] = {}
    """How many were no URLs to fetch, by rule."""
    session_ids: Sequence[str] = ()
    """The tokens that their keys leave out."""
    off_topic_hops: int | None = None
    is_redirect: bool = False
    is_sitemap: bool = False
    may_be_trap: bool = True

    def without(self, rule: str, urls: Sequence[Url]) -> Self:
        if not urls:
            return self
        unwanted = set(urls)
        return replace(
            self.keeping(lambda url: url not in unwanted),
            dropped={**self.dropped, rule: [*self.dropped.get(rule, ()), *urls]},
        )

    def keeping(self, is_kept: Callable[[Url], bool]) -> Self:
        """Only some of those that are followed, each with its extra."""
        kept = [index for index, url in enumerate(self.followed) if is_kept(url)]
        extras = {new: self.extras[old] for new, old in enumerate(kept) if old in self.extras}
        return replace(self, followed=[self.followed[index] for index in kept], extras=extras)

    def plus(self, urls: Sequence[tuple[Url, Extra | None]]) -> Self:
        """Those that it has already keep their place."""
        followed, extras = list(self.followed), dict(self.extras)
        keys = {url.key for url in followed}
        for url, extra in urls:
            if url.key not in keys:
                keys.add(url.key)
                if extra:
                    extras[len(followed)] = extra
                followed.append(url)
        return replace(self, followed=followed, extras=extras)


class PageResult(Struct, frozen=True):
    """All of the above for one lease: what the archive and the frontier are told."""

    fetched: Fetched
    failure: NotDone | None
    """None says that every step has ended well, and so makes the URL done."""
    links: Links = Links()
    page: Page | None = None
    classification: Classification = Classification()
    version: PageVersion = PageVersion()
    rendering: Rendering = Rendering()
    records: Records | None = None
