"""What is kept of each page, and a host's pages and URLs sorted into their patterns."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise
from urllib.parse import unquote

import msgspec
import numpy as np

from crawler.pages.page import Page
from crawler.pages.passages import Passage, read_prose, words_of
from crawler.strategies.forum.patterns import Patterns
from crawler.web.urls import LinkResolver, Url

FIRST_PAGE = " (page 1)"
"""Ends the name of a pattern's URLs that are linked as "1": often a second URL of a first page."""
_LONGEST_TEXT = 150
# Text under this many titles is the site's own, not a post and its copies.
_TITLES_OF_BOILERPLATE = 6
_ANCHOR_END = b"\xff"  # Is in no UTF-8.


class Link(msgspec.Struct, array_like=True, gc=False):
    path: str
    """Empty if it leads to another host."""
    anchor: str
    is_among_posts: bool


class Sighting(msgspec.Struct, array_like=True):
    title: str
    passages: list[Passage]
    posts: int
    links: list[Link]

    @classmethod
    def of(cls, href: str, page: Page, links: Sequence[Url]) -> "Sighting":
        prose, resolve = read_prose(page.markup), LinkResolver(href).resolve
        targets = (resolve(each.partition("#")[0]) for each in prose.among_posts)
        among, host = {url.href for url in targets if isinstance(url, Url)}, host_of(href)
        seen = [
            Link(
                link.path if host_of(link.href) == host else "",
                page.anchors.get(link.key, "")[:_LONGEST_TEXT],
                link.href in among,
            )
            for link in links
        ]
        title = " ".join([page.title, *page.headings])[: 3 * _LONGEST_TEXT]
        return cls(title, prose.passages, prose.posts, seen)

    def pack(self) -> bytes:
        return zlib.compress(msgspec.msgpack.encode(self))

    @classmethod
    def unpack(cls, packed: bytes) -> "Sighting":
        return msgspec.msgpack.decode(zlib.decompress(packed), type=cls)


def host_of(href: str) -> str:
    return href.split("/", 3)[2]


def page_number(anchor: str) -> int | None:
    """From "3" or "3 Next": the text of all of a page's links to one URL."""
    words = anchor.split()
    numbers = [word for word in words if word.isdecimal() and len(word) < 7]
    if len(numbers) != 1 or any(mark in anchor for mark in ":,#"):
        return None
    return int(numbers[0]) if len(words_of(anchor)) <= 3 else None


def is_named_by(title: str, anchor: str) -> bool:
    """Whether the link says what the page calls itself."""
    words, shown = set(words_of(anchor)), set(words_of(title))
    return 2 * len(words & shown) > len(words)


def label_of(text: str) -> str:
    """Its words, as one string."""
    return " ".join(words_of(text))


class Passages:
    """Packed, since a survey holds those of all its pages."""

    __slots__ = ("_numbers",)

    def __init__(self, passages: Iterable[Passage] = ()) -> None:
        self._numbers = array("I", list(chain.from_iterable(passages)))

    def __len__(self) -> int:
        return len(self._numbers) // 3

    def __iter__(self) -> Iterator[Passage]:
        return map(Passage, self.marks, self.words, self._numbers[2::3])

    @property
    def marks(self) -> Sequence[int]:
        return self._numbers[::3]

    @property
    def words(self) -> Sequence[int]:
        return self._numbers[1::3]

    def remove(self, marks: set[int]) -> None:
        if marks.isdisjoint(self.marks):
            return
        for index, mark in reversed(list(enumerate(self.marks))):
            if mark in marks:
                del self._numbers[3 * index : 3 * index + 3]


_NO_PASSAGES = Passages()


@dataclass(eq=False, slots=True)
class Address:
    """A URL that is known on the host. The fields from `is_fetched` on are those of its page."""

    node: int
    path: str
    packed_anchors: bytearray = field(default_factory=bytearray)
    parents: list["Address"] = field(default_factory=list)
    has_name: bool = False
    """Whether one of its anchors has a label that no other URL has."""
    pattern: str = ""
    is_fetched: bool = False
    title: str = ""
    posts: int = 0
    depth: int = 0
    targets: Sequence["Address"] = ()
    among_posts: Sequence["Address"] = ()
    """Those of its targets whose links stand between its posts."""
    prose: Passages = _NO_PASSAGES
    """Its passages, less the boilerplate."""

    @property
    def anchors(self) -> list[str]:
        return [each.decode() for each in set(bytes(self.packed_anchors).split(_ANCHOR_END)[:-1])]

    @property
    def numbers(self) -> set[int]:
        """The page numbers that it is linked with. "Topic 7" is a title, not a number."""
        return {n for a in self.anchors if (n := page_number(a)) and not is_named_by(self.title, a)}

    @property
    def is_named(self) -> bool:
        return any(is_named_by(self.title, each) for each in self.anchors)


@dataclass(eq=False)
class Group:
    """The URLs of one pattern."""

    pattern: str
    urls: list[Address] = field(default_factory=list)
    pages: list[Address] = field(default_factory=list)
    """Those that have been fetched."""
    is_among_posts: bool = False
    """Whether threads link to it post by post: authors, quotes, permanent links."""

    @cached_property
    def turns_pages(self) -> bool:
        return 2 * sum(max(page.numbers, default=0) > 1 for page in self.pages) > len(self.pages)

    @cached_property
    def is_named(self) -> bool:
        """Later pages, which may share a pattern with first ones, do not count against it."""
        named = sum(page.is_named for page in self.pages)
        # Nor does one that no page of the survey links to, as is common in a sample of a job.
        linked = [page for page in self.pages if page.parents or not page.depth]
        entered = [u for u in linked if all(p.pattern != self.pattern for p in u.parents)]
        unnamed = sum(not (page.is_named or page.numbers) for page in entered)
        return named >= max(1, unnamed)


class Survey:
    def __init__(self) -> None:
        self.urls: dict[int, Address] = {}
        self.pages: list[Address] = []
        self.patterns = Patterns()
        self.groups: dict[str, Group] = {}
        self.boilerplate: set[int] = set()

    def add(self, node: int, href: str, depth: int, seen: Sighting, targets: list[int]) -> None:
        page = self._address(node, href[href.index("/", 8) :])
        page.is_fetched, page.title, page.posts, page.depth = True, seen.title, seen.posts, depth
        self.pages.append(page)
        linked, among_posts = [], []
        for link, target in zip(seen.links, targets, strict=True):
            if link.path:
                url = self.urls.get(target) or self._address(target, link.path)
                anchor = link.anchor.encode() + _ANCHOR_END
                if not url.packed_anchors.endswith(_ANCHOR_END + anchor):  # As in a menu.
                    url.packed_anchors += anchor
                url.parents.append(page)
                if link.is_among_posts:
                    among_posts.append(url)
                linked.append(url)
        page.targets, page.among_posts = tuple(linked), tuple(among_posts)
        page.prose = Passages(seen.passages)

    def sort(self) -> None:
        """Call it once all pages are in."""
        urls = self.urls.values()
        slugs = self._name_urls()
        pattern_of = self.patterns.learn({url.path for url in urls}, slugs)
        for url in urls:
            is_alias = not url.has_name and any(map(is_first, url.anchors))
            url.pattern = pattern_of[url.path] + FIRST_PAGE * is_alias
            if not (group := self.groups.get(url.pattern)):
                group = self.groups[url.pattern] = Group(url.pattern)
            group.urls.append(url)
        self.boilerplate = self._find_boilerplate()
        for page in self.pages:
            page.prose.remove(self.boilerplate)
            self.groups[page.pattern].pages.append(page)

    def close(self) -> None:
        """Its URLs name each other, so it would stay in memory until a full garbage collection."""
        for url in self.urls.values():
            url.parents.clear()
            url.targets = url.among_posts = ()

    def _name_urls(self) -> set[str]:
        """Returns the paths that end in a name of theirs."""
        hashes, ends = array("q"), array("q", [0])
        for url in self.urls.values():
            hashes.extend(map(hash, set(map(label_of, url.anchors)) - {""}))
            ends.append(len(hashes))
        shared, slugs = _repeated(hashes, 2), set()
        for url, (start, end) in zip(self.urls.values(), pairwise(ends), strict=True):
            if names := set(hashes[start:end]) - shared:
                url.has_name = True
                if hash(_last_words(url.path)) in names:
                    slugs.add(url.path)
        return slugs

    def _find_boilerplate(self) -> set[int]:
        """The marks of the passages that stand under many titles."""
        by_title = defaultdict(list)
        for page in self.pages:
            by_title[label_of(page.title)].append(page.prose)
        once_a_title = array("I")
        for alike in by_title.values():
            once_a_title.extend({mark for prose in alike for mark in prose.marks})
        return _repeated(once_a_title, _TITLES_OF_BOILERPLATE)

    def _address(self, node: int, path: str) -> Address:
        if node not in self.urls:
            self.urls[node] = Address(node, path)
        return self.urls[node]


def _repeated(numbers: Sequence[int], times: int) -> set[int]:
    """Those that occur at least so often, which is more than once."""
    ordered = np.sort(numbers)
    later = ordered[times - 1 :]
    return set(later[later == ordered[: len(later)]].tolist())


def _last_words(path: str) -> str:
    return label_of(unquote(path.rstrip("/").rpartition("/")[2]))


def is_first(anchor: str) -> bool:
    return "1" in anchor and page_number(anchor) == 1
