"""A worker's part: it names the group of each new link. The frontier learns what each is worth."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from crawler.pages.page import Page, Place
from crawler.pages.places import FOOTER, MARGIN
from crawler.strategies.base import Options
from crawler.strategies.content.messages import LinkGroup
from crawler.strategies.content.shapes import Keywords, Part, parts_of, shape_of
from crawler.strategies.opic import Opic
from crawler.web.urls import Url

MOST_REMEMBERED = 200_000
REDIRECT = "redirect"
SITEMAP = "sitemap "
"""Starts the place of a listed URL. The frontier knows them by it."""

# What is left of a link's appeal for each sign that it is not the usual way to a page of content.
_OF_REGION = {MARGIN: 0.85, FOOTER: 0.6}
_OF_LABEL, _OF_COPY, _OF_PARAMETER, _OF_TOKEN, _LEAST_APPEAL = 0.75, 0.5, 0.8, 0.8, 0.05
_LONGEST_LABEL = 24


class _Link(NamedTuple):
    parts: list[Part]
    place: Place
    words: list[tuple[int, str]]
    """Those of its parts, and then its anchor, each with its position."""


class Content(Opic):
    """Its scores are OPIC's, which order the URLs of equally promising groups."""

    learns_groups = True

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._keywords = Keywords()
        self._named: dict[bytes, bool] = {}
        """Whether each had a place then. Every reader gives one, but the first is enough."""

    def groups_of(
        self, page: Page, links: Sequence[Url], source: str = "", is_copy: bool = False
    ) -> dict[int, LinkGroup]:
        """By index, for the links that it has not named before.

        `source` is their place if they stand on no page.
        """
        places, named = page.places, self._named
        new = [
            n
            for n, url in enumerate(links)
            if (was_placed := named.get(url.key)) is None or (not was_placed and url.key in places)
        ]
        if not new:
            return {}
        if len(named) + len(self._keywords) > MOST_REMEMBERED:
            named.clear()
            self._keywords = Keywords()
        nowhere, described = Place(source, "", ""), {}
        for n in new:
            url = links[n]
            named[url.key] = url.key in places
            described[n] = link = _link_to(url, places.get(url.key, nowhere))
            self._keywords.count(link.words)
        return {n: self._group_of(link, is_copy) for n, link in described.items()}

    def _group_of(self, link: _Link, is_copy: bool) -> LinkGroup:
        *shares, label_share = [self._keywords.share_of(*word) for word in link.words]
        place, anchor, region = link.place
        appeal = 1.0
        if anchor.isdecimal() or label_share:
            place += ' "N"' if anchor.isdecimal() else f' "{anchor}"'
            appeal *= _OF_LABEL
        if region:
            place += f", in a {region}"
            appeal *= _OF_REGION[region]
        if is_copy and place:
            place += ", on a copy"
            appeal *= _OF_COPY
        for lead, _, _ in link.parts:
            appeal *= (1 if lead[0] == "/" else _OF_PARAMETER) * (
                _OF_TOKEN if lead[-1] == "X" else 1
            )
        return LinkGroup(shape_of(link.parts, shares), place, max(round(appeal, 2), _LEAST_APPEAL))


def place_in_sitemap(sitemap: Url) -> str:
    """The numbered parts of one sitemap are one place."""
    return SITEMAP + re.sub(r"\d+", "N", sitemap.path[-60:])


def _link_to(url: Url, place: Place) -> _Link:
    parts = parts_of(url.path)
    outline = hash((url.host, place.path, *[lead for lead, _, _ in parts]))
    words = [(outline + n, word) for n, (_, word, _) in enumerate(parts)]
    words.append((outline - 1, place.anchor if len(place.anchor) <= _LONGEST_LABEL else ""))
    return _Link(parts, place, words)
