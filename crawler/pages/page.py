"""What a fetched document holds."""

from collections import Counter
from dataclasses import KW_ONLY, dataclass, field

from crawler.pages.record import Details
from crawler.web.urls import Url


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
    markup: str = ""
    """Its HTML. The same."""
    embedded: list[Url] = field(default_factory=list)
    """Images, styles, scripts and media. Filled only on request."""
    media: list[str] = field(default_factory=list)
    """The sources of its images, films and frames, as written."""
    refresh: Url | None = None
    """Where a meta refresh or a `Refresh` header sends the reader at once."""
    canonical: str | None = None
    noindex: bool = False
    drops: Counter[str] = field(default_factory=Counter)
    """Links that are no usable URLs, by rule."""
