"""What a fetched document holds."""

from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

from crawler.pages.record import Details
from crawler.web.urls import Url

FINGERPRINT_EDITION = 2
"""Fingerprints of the first are of all of a page's text, and not of its pictures."""


class Place(NamedTuple):
    """Where a link stands."""

    path: str
    """The last few tags and classes around it."""
    anchor: str
    region: str
    """`footer`, `margin` or nothing."""


class Sample(NamedTuple):
    """A few hashes of what a page itself says: see sample.py."""

    marks: list[int]
    weights: list[int]
    """How many bytes of text each stands for."""
    is_html: bool


class Heading(NamedTuple):
    text: str
    is_teaser: bool
    heads_article: bool
    """Whether it is in an article's `header`, which a page's `own_text` leaves out."""


@dataclass(slots=True)
class Page:
    title: str = ""
    text: str = ""
    """A block a line, less scripts and navigation."""
    _: KW_ONLY
    own_text: str | None = None
    """Less what its markup calls a margin, if there is any such. Only for `marks_of`."""
    own_media: list[tuple[str, str]] = field(default_factory=list)
    """The tags and sources of the pictures and films in that part."""
    has_new_text: bool = False
    """Whether the first release may have read other words in it."""
    main_text: str = ""
    """Its main content. Filled only on request."""
    details: Details | None = None
    """The same."""
    relevance: float = 0.0
    category: str | None = None
    is_junk: bool = False
    """Whether it has been found to be a copy, a soft 404 or the like."""
    headings: list[str] = field(default_factory=list)
    """The text of its first few `h1` elements, and of its first `h2`."""
    links: list[Url] = field(default_factory=list)
    """To follow: distinct, in document order, without the page itself."""
    barred: list[Url] = field(default_factory=list)
    """Those that say `nofollow`."""
    anchors: dict[bytes, str] = field(default_factory=dict)
    """The text of the links to each URL, by its key. Filled only on request."""
    contexts: dict[bytes, str] = field(default_factory=dict)
    """The text around the first of them. The same."""
    places: dict[bytes, Place] = field(default_factory=dict)
    """Filled only on request, and only for links that its reader has not met before."""
    sample: Sample | None = None
    """Filled with `places`."""
    teaser_edges: list[Heading] = field(default_factory=list)
    """Only for the sample."""
    markup: str = ""
    """Its HTML. Filled with `anchors`."""
    embedded: list[Url] = field(default_factory=list)
    """Images, styles, scripts and media. Filled only on request."""
    media: list[str] = field(default_factory=list)
    """The sources of its images, films and frames, as written."""
    refresh: Url | None = None
    """Where a meta refresh or a `Refresh` header sends the reader at once."""
    canonical: str | None = None
    noindex: bool = False
    drops: dict[str, int] = field(default_factory=dict)
    """Links that are no usable URLs, by rule."""

    def count_drop(self, rule: str, links: int = 1) -> None:
        self.drops[rule] = self.drops.get(rule, 0) + links
