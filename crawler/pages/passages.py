"""A page's prose as passages, each with its place in the layout, and whether they read as posts."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode
from xxhash import xxh32_intdigest

from crawler.pages.document import parse_html
from crawler.pages.elements import BLOCKS
from crawler.pages.words import is_unspaced, split_words, without_digits

LEAST_WORDS, MOST_PASSAGES = 4, 300
_SHINGLE_WORDS, _LONGEST_EXAMINED = 6, 2000
# With more between its links, a page is an article that has some lists in it.
_MOST_PASSAGES_A_POST = 6
_UNREAD = frozenset("script style noscript template svg nav select button -comment".split())
_ONLY_LETTERS = bytes(n if bytes([n]).isalpha() else ord(" ") for n in range(256)).lower()
_DATE = re.compile(r"\d:\d\d|\d\d[-/.]\d\d?[-/.]\d").search


class Passage(NamedTuple):
    mark: int
    """The least hash of its runs of words, which a copy keeps even if it is quoted or cut."""
    words: int
    place: int
    """A hash of the elements around it."""


class Prose(NamedTuple):
    passages: list[Passage]
    posts: int
    """Into how many parts bylines divide the text of its fullest place."""
    among_posts: list[str]
    """The links between those parts, as written."""


def words_of(text: str) -> list[str]:
    """Without numbers, since clocks and counters differ between copies of a page.

    In a script without spaces, each character counts as a word.
    """
    if text.isascii():  # The same words, several times as fast.
        return text.encode().translate(_ONLY_LETTERS).decode().split()
    runs = split_words(without_digits(text.lower()))
    return [word for run in runs for word in (run if is_unspaced(run) else [run])]


def read_prose(markup: str) -> Prose:
    body = parse_html(markup).body
    parts = list(_parts(body)) if body else []
    passages = [part for part in parts if isinstance(part, Passage)]
    words: Counter[int] = Counter()
    for passage in passages:
        words[passage.place] += passage.words
    fullest = max(words, key=words.__getitem__, default=None)
    among_posts: list[str] = []
    posts, gap = 0, []
    for part in parts:
        if isinstance(part, str):
            gap.append(part)
        elif part.place == fullest:
            among_posts += filter(None, gap if posts else [])
            posts, gap = posts + bool(gap or not posts), []
    if posts * _MOST_PASSAGES_A_POST < sum(passage.place == fullest for passage in passages):
        posts = 1
    passages.sort(key=lambda passage: -passage.words)
    return Prose(passages[:MOST_PASSAGES], posts, among_posts)


def _parts(body: LexborNode) -> Iterator[Passage | str]:
    """In document order: passages, the hrefs of links outside sentences, and "" for a date."""
    stack = [(body, 0)]
    while stack:
        node, place = stack.pop()
        tag = node.tag or ""
        if tag == "-text":
            text = node.text_content or ""
            if len(words := words_of(text[:_LONGEST_EXAMINED])) >= LEAST_WORDS:
                yield Passage(_mark_of(words), len(words), place)
            if len(text) < 60 and _DATE(text):
                yield ""
        elif tag == "a" and (href := node.attrs.sget("href")):
            if not href.startswith("#") and not _is_in_sentence(node):
                yield href
        elif tag in ("h1", "h2"):  # A title is no prose, and forms repeat it.
            stack += [(link, place) for link in reversed(node.css("a"))]
        elif tag not in _UNREAD:
            if tag in BLOCKS:
                # Further classes, and numbers, tell odd rows from even ones and the like.
                style = words_of(node.attrs.sget("class"))[:1]
                place = xxh32_intdigest(f"{tag}{style}".encode(errors="replace"), place)
            stack += [(child, place) for child in reversed(list(node.iter(include_text=True)))]


def _is_in_sentence(link: LexborNode) -> bool:
    while not (link.prev or link.next) and link.parent and link.parent.tag not in BLOCKS:
        link = link.parent
    sides = [((node and node.text_content) or "").strip() for node in (link.prev, link.next)]
    return all(sides) and len(words_of(" ".join(sides)[:200])) >= LEAST_WORDS


def _mark_of(words: list[str]) -> int:
    starts = range(max(1, len(words) - _SHINGLE_WORDS + 1))
    runs = (" ".join(words[at : at + _SHINGLE_WORDS]) for at in starts)
    return min(xxh32_intdigest(run.encode(errors="replace")) for run in runs)
