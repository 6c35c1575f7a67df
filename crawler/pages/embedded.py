"""What a page or a style sheet embeds."""

import re
from collections.abc import Iterator
from enum import Flag, auto

from selectolax.lexbor import LexborHTMLParser


class Embedding(Flag):
    NOTHING = 0
    ASSETS = auto()
    IMAGES = auto()
    MEDIA = auto()
    OBJECTS = auto()


_IMAGES = Embedding.ASSETS | Embedding.IMAGES
_STYLES_AND_ICONS = ("stylesheet", "icon", "apple-touch-icon", "preload", "modulepreload")
_SOURCES = [
    (_IMAGES, "img, input[type=image i]", "src"),
    (_IMAGES, "img", "data-src"),
    (_IMAGES, "img, picture > source", "srcset"),
    (_IMAGES, "video", "poster"),
    (_IMAGES, "body, table, td", "background"),
    (Embedding.ASSETS, "script", "src"),
    (Embedding.ASSETS, ", ".join(f"link[rel~={rel} i]" for rel in _STYLES_AND_ICONS), "href"),
    (Embedding.MEDIA, "video, audio, source", "src"),
    (Embedding.OBJECTS, "embed", "src"),
    (Embedding.OBJECTS, "object", "data"),
]
# A candidate is a URL, which may hold commas, and then a size up to the next comma.
_SRCSET = re.compile(r"[\s,]*+(\S*[^\s,])(?:,+(?!\S)|[^,]*)")
_CSS = re.compile(
    r"""/\*.*?(?:\*/|\Z)
      | (?:url\(|@import)\s*+(?:"([^"\n]*+)"|'([^'\n]*+)')
      | url\(\s*+([^\s"'()]++)\s*\)
      | "[^"\n]*+" | '[^'\n]*+'""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


def embedded_hrefs(tree: LexborHTMLParser, wanted: Embedding) -> Iterator[str]:
    for kind, selector, attribute in _SOURCES:
        for node in tree.css(selector) if kind & wanted else ():
            value = node.attrs.sget(attribute).strip()
            hrefs = _SRCSET.findall(value.rstrip(", \t\n")) if attribute == "srcset" else [value]
            yield from filter(_is_elsewhere, hrefs)
    if Embedding.ASSETS in wanted:
        for node in tree.css("style, [style]"):
            yield from hrefs_in_css(
                node.text() if node.tag == "style" else node.attrs.sget("style")
            )


def hrefs_in_css(css: str) -> Iterator[str]:
    return filter(_is_elsewhere, map("".join, _CSS.findall(css)))


def _is_elsewhere(href: str) -> bool:
    return bool(href) and not href.startswith(("data:", "#"))
