"""Where on a page its links stand, and which of its parts only present other pages."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from turbohtml import Element, Node

from crawler.pages.elements import Elements
from crawler.pages.lines import tidy
from crawler.pages.names import Name, names_of
from crawler.pages.page import Heading, Page, Place
from crawler.web.urls import LinkResolver, Url

MOST_REMEMBERED = 200_000
FOOTER, MARGIN, _MAIN_PART = "footer", "margin", "main"
_LONGEST_ANCHOR, _STEPS, _DEEPEST = 60, 3, 40
_INLINE = frozenset("a b i u em strong span code tt small big font sup sub cite tbody".split())
# Their classes tell one row from the next.
_ROWS = frozenset("li tr article".split())
_MARGINS, _FOOTER = int(Name.HEADER | Name.SIDEBAR | Name.MENU), int(Name.FOOTER)
_MAIN = int(Name.MAIN | Name.ARTICLE)
_ITEM_TAGS, _MARGIN_TAGS = ("article", "li", "section"), ("aside", "footer", "nav")
_DIGITS = re.compile(r"\d+")

_Around = tuple[tuple[str, ...], str]
"""The last few steps of an element's path, and its region."""


def read_places(
    links: Iterable[tuple[str, Element]],
    resolver: LinkResolver,
    page: Page,
    placed: set[bytes] | None,
) -> None:
    """Leaves out the links in `placed`, and adds the others to it: most are on every page."""
    wanted = {link.key for link in page.links}
    if placed is not None:
        if len(placed) > MOST_REMEMBERED:
            placed.clear()
        wanted -= placed
        placed |= wanted
    places, around = page.places, dict[Node, _Around]()
    for href, node in links if wanted else ():
        if not (isinstance(url := resolver.resolve(href), Url) and url.key in wanted):
            continue
        steps, region = _around(node.parent, around, _DEEPEST)
        first = places.get(url.key)
        # A picture's link is often followed by the title's. What a footer names is the site's own.
        if not first or not first.anchor or region == FOOTER:
            own, _ = _step(node.tag, node.attr("class") or "", "")
            anchor = tidy(node.text[: 4 * _LONGEST_ANCHOR])[:_LONGEST_ANCHOR]
            if anchor or not first:
                path = " ".join([*steps, own])
                places[url.key] = Place(path, anchor, "" if region == _MAIN_PART else region)


def _around(node: Node | None, known: dict[Node, _Around], reach: int) -> _Around:
    if not isinstance(node, Element) or not reach or (tag := node.tag) in ("body", "html"):
        return (), ""
    if not (found := known.get(node)):
        steps, region = _around(node.parent, known, reach - 1)
        if tag not in _INLINE:
            step, names = _step(tag, node.attr("class") or "", node.attr("role") or "")
            if step not in steps:  # Lists in lists are one place.
                steps = (*steps, step)[-_STEPS:]
            region = _region_of(names, region) if names else region
        found = known[node] = steps, region
    return found


def _region_of(names: int, outer: str) -> str:
    """An article's own header and footer are no margins."""
    if names & _MAIN:
        return _MAIN_PART
    if outer in (_MAIN_PART, FOOTER):
        return outer
    if names & _FOOTER:
        return FOOTER
    return MARGIN if names & _MARGINS else outer


@lru_cache(5000)
def _step(tag: str, classes: str, role: str) -> tuple[str, int]:
    names = names_of(tag, classes) | names_of(role, "")
    first = "" if tag in _ROWS else _DIGITS.sub("N", "".join(classes.split()[:1]))[:24]
    return f"{tag}.{first}" if first else tag, names


def read_teasers(elements: Elements, resolver: LinkResolver, url: Url, page: Page) -> None:
    """A teaser is a part of a page whose heading links to another."""
    open_level = 0
    for node in elements.headings:
        level = int(node.tag[1])
        if not 0 < open_level < level:
            is_teaser = _leads_away(node, resolver, url, page)
            if is_teaser or open_level:
                edge = Heading(tidy(node.text), is_teaser, _heads_article(node))
                page.teaser_edges.append(edge)
            open_level = level if is_teaser else 0


def _heads_article(heading: Element) -> bool:
    """Not one in a margin. The site's own header is in no article."""
    is_in_header, is_in_article = False, False
    for node in islice(heading.ancestors, _DEEPEST):
        if not isinstance(node, Element) or (tag := node.tag) == "main":
            break
        if tag in _MARGIN_TAGS or (tag in _ITEM_TAGS and not is_in_header):
            return False
        is_in_header |= tag == "header"
        is_in_article |= tag in _ITEM_TAGS
    return is_in_article


def _leads_away(heading: Element, resolver: LinkResolver, url: Url, page: Page) -> bool:
    if not (link := _link_of(heading)) or (href := link.attr("href") or "#")[0] == "#":
        return False
    target = resolver.resolve(href.partition("#")[0])
    if not isinstance(target, Url) or target.host != url.host:
        return False
    # The site's name and a section's link upwards, and a post's title to the post.
    if url.href.startswith(target.href) or target.href == page.canonical:
        return False
    return 2 * len(link.text.strip()) > len(heading.text.strip()) and not (
        heading.tag == "h1" or tidy(link.text) in page.title
    )


def _link_of(heading: Element) -> Element | None:
    if isinstance(parent := heading.parent, Element) and parent.tag == "a":
        return parent
    first = next(heading.iter_elements(), None)
    return first if first and first.tag == "a" else None
