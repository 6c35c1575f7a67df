"""What a page embeds. The crawl fetches by these rules, and the mirror relinks by them."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from enum import Flag, auto

from turbohtml import Node

from crawler.pages.css import relink_css, urls_in_css
from crawler.pages.document import parse_tree
from crawler.pages.elements import attributes_of
from crawler.pages.nesting import TooDeep
from crawler.web.media import type_by_name

MAX_INNER_FRAMES = 8


class Embedding(Flag):
    NOTHING = 0
    ASSETS = auto()
    IMAGES = auto()
    MEDIA = auto()
    OBJECTS = auto()


_IMAGES = Embedding.ASSETS | Embedding.IMAGES
_EMBEDDINGS = {
    (tag, attribute): embedding
    for embedding, tags, attributes in [
        (_IMAGES, "img input", "src"),
        (_IMAGES, "img source", "srcset"),
        (_IMAGES, "link", "imagesrcset"),
        (_IMAGES, "video", "poster"),
        (_IMAGES, "body table tr td th", "background"),
        (_IMAGES, "image feimage", "href xlink:href"),
        (Embedding.ASSETS, "script track", "src"),
        (Embedding.ASSETS, "script use", "href xlink:href"),
        (Embedding.ASSETS, "link", "href"),
        (Embedding.MEDIA, "video audio source", "src"),
        (Embedding.OBJECTS, "embed", "src"),
        (Embedding.OBJECTS, "object", "data"),
    ]
    for tag in tags.split()
    for attribute in attributes.split()
}
EMBEDDING_TAGS = frozenset(tag for tag, _ in _EMBEDDINGS)
"""Any other element embeds only by its style, or by a `data-` attribute."""
# Where lazy loaders keep a picture's URL. Other scripts put other things there.
_LAZY_PICTURES = frozenset(
    "data-src data-original data-lazy data-lazy-src data-lazyload data-echo data-actualsrc "
    "data-original-src data-srcset data-lazy-srcset data-original-set".split()
)
_LAZY_BACKGROUNDS = ("data-bg", "data-background", "data-background-image", "data-poster")
_MAY_BE_URL = re.compile(r"(?!\s*url\().*[./]", re.DOTALL).match
_HAS_PLACEHOLDER = re.compile(r"\{\{|\$\{").search
_EMBEDDING_RELATIONS = frozenset(
    ["stylesheet", "icon", "apple-touch-icon", "mask-icon", "preload", "modulepreload"]
)
_SELECTOR = (
    f":is({', '.join(sorted(EMBEDDING_TAGS))}, [{'], ['.join(_LAZY_BACKGROUNDS)}], "
    "style, [style], iframe[srcdoc])"
)
# Of a srcset: what separates, a URL, which may hold commas, and a size up to the next comma.
_CANDIDATE = re.compile(r"([\s,]*+)(\S*[^\s,]|\Z)(,++(?!\S)|[^,]*+)")


def embedding_of(tag: str, attribute: str, attributes: Mapping[str, str]) -> Embedding:
    """What that attribute of an element embeds. Names are in lower case."""
    if attribute == "style":
        return Embedding.ASSETS
    value = attributes[attribute]
    if "{" in value and _HAS_PLACEHOLDER(value):
        return Embedding.NOTHING
    if attribute in _LAZY_BACKGROUNDS or (attribute in _LAZY_PICTURES and tag in ("img", "source")):
        is_url = attribute in ("data-src", "data-srcset") or _MAY_BE_URL(value)
        return _IMAGES if is_url else Embedding.NOTHING
    if (tag, attribute) in (("object", "data"), ("embed", "src")):
        is_picture = (attributes.get("type") or type_by_name(value)).startswith("image/")
        return Embedding.OBJECTS | _IMAGES if is_picture else Embedding.OBJECTS
    if (tag, attribute) == ("link", "href"):
        relations = attributes.get("rel", "").lower().split()
        if _EMBEDDING_RELATIONS.isdisjoint(relations):
            return Embedding.NOTHING
    if (tag, attribute) == ("input", "src") and attributes.get("type", "").lower() != "image":
        return Embedding.NOTHING
    return _EMBEDDINGS.get((tag, attribute), Embedding.NOTHING)


def is_inner_page(tag: str, attribute: str, value: str) -> bool:
    """Whether the value is a page's HTML, with few enough pages in it to be read."""
    is_srcdoc = (tag, attribute) == ("iframe", "srcdoc")
    return is_srcdoc and value.lower().count("srcdoc") < MAX_INNER_FRAMES


def relink_attribute(attribute: str, value: str, relink: Callable[[str], str]) -> str:
    """Replaces each URL in the value of an attribute that embeds."""
    if attribute == "style":
        return relink_css(value, relink)
    if attribute.endswith("set"):
        return _CANDIDATE.sub(lambda each: each[1] + relink(each[2]) + each[3], value)
    return relink(value)


def embedded_hrefs(tree: Node, wanted: Embedding) -> Iterator[str]:
    """In document order. A script may show a template, so what is in one counts."""
    for node in tree.select(_SELECTOR):
        tag = node.tag.lower()
        attributes = attributes_of(node)
        for attribute, value in attributes.items():
            if embedding_of(tag, attribute, attributes) & wanted:
                yield from filter(_is_elsewhere, _hrefs_in_attribute(attribute, value))
            elif is_inner_page(tag, attribute, value):
                with suppress(TooDeep):  # The page around it is still good.
                    yield from embedded_hrefs(parse_tree(value), wanted)
        if tag == "style" and Embedding.ASSETS in wanted:
            yield from hrefs_in_css(node.text)


def hrefs_in_css(css: str) -> Iterator[str]:
    return filter(_is_elsewhere, (url.href.strip() for url in urls_in_css(css)))


def _hrefs_in_attribute(attribute: str, value: str) -> list[str]:
    if attribute == "style":
        return list(hrefs_in_css(value))
    if attribute.endswith("set"):
        return [candidate[2] for candidate in _CANDIDATE.finditer(value)]
    return [value.strip()]


def _is_elsewhere(href: str) -> bool:
    return bool(href) and not href.startswith(("data:", "#"))
