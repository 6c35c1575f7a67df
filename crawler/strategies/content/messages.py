"""What a worker tells the frontier about a page and its links. Lua uses the same field names."""

import math
from typing import NamedTuple
from urllib.parse import unquote

from msgspec import Struct

from crawler.pages.page import Page
from crawler.web.urls import Url

# What is left of a page's reward if it is no HTML, and if it names another URL as its own.
_OF_FILE, _OF_VARIANT = 0.8, 0.3


class LinkGroup(NamedTuple):
    shape: str
    place: str
    """Empty if that is not known."""
    appeal: float
    """How much such a link looks like the usual way to a page of content, from 0 to 1."""


class PageSample(Struct, frozen=True):
    """A page's `Sample`, and the most that it can earn."""

    marks: list[int]
    weights: list[int]
    worth: float
    is_original: bool
    """Whether its text is to count as seen from now on."""

    @classmethod
    def of(cls, url: Url, page: Page) -> "PageSample | None":
        if page.noindex or not (page.sample and page.sample.marks):
            return None
        is_original = not _is_variant(url, page.canonical)
        worth = (1 if page.sample.is_html else _OF_FILE) * (1 if is_original else _OF_VARIANT)
        return cls(page.sample.marks, page.sample.weights, worth, is_original)


def reward_for(new: int, total: int) -> float:
    """By the weight of a sample's new marks, as in frontier/lua/lib/group_values.lua."""
    if not new:
        return 0.0
    novelty = min(new / (new + 80) * math.sqrt(new / total) / 0.4, 1)
    return novelty * (0.7 + 0.3 * min(new / 1000, 1))


def _is_variant(url: Url, canonical: str | None) -> bool:
    """Sites often name another origin, or their home page throughout. Neither is believed."""
    if not canonical or canonical == url.href:
        return False
    own, named = (_plain(href.split("/", 3)[3]) for href in (url.href, canonical))
    return bool(named) and named != own


def _plain(path: str) -> str:
    return unquote(path).lower().removesuffix(".html").removesuffix("index").strip("/")
