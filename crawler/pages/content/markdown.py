"""HTML as CommonMark with GFM tables. A library writes it, once the tree has Markdown's shape."""

import re
from collections.abc import Callable

from turbohtml import Element, Markdown, Node, Text

from crawler.pages.content.addresses import absolute_href, href_joiner
from crawler.pages.content.anchors import anchor_of
from crawler.pages.content.tables import reshape_table
from crawler.pages.content.tree import HEADINGS, marked_text_of, remove
from crawler.pages.elements import RARE_BLOCKS, holders_of
from crawler.pages.lines import code_of

_OPTIONS = Markdown(
    converters={
        "sup": lambda _, text: text and f"<sup>{text}</sup>",
        "sub": lambda _, text: text and f"<sub>{text}</sub>",
    },
)
_RENAMED = dict.fromkeys(RARE_BLOCKS, "div") | {"tt": "code", "samp": "code"}
_STRUCTURE_TAGS = (*HEADINGS, "pre", "table", "ul", "ol")
_STRUCTURES = ", ".join(_STRUCTURE_TAGS)
_LANGUAGE = re.compile(r"(?:^|\s)(?:lang(?:uage)?-|highlight-(?:source-)?|brush: ?)([\w+#.-]+)")
_HAS_SPARE_SPACE = re.compile(r"^ |[\t\r\n]|  | $").search
_SPACES = re.compile(r"\s+")
_NO_LANGUAGE = ("default", "none", "plain", "plaintext", "undefined")
_LAZY_SOURCES = ("src", "data-src", "data-lazy-src", "data-original")


def markdown_of(node: Node) -> str:
    """Of a tree that has been reshaped, or of a part of one."""
    return node.to_markdown(_OPTIONS) if _has_scripts(node) else node.to_markdown()


def writer_for(root: Element) -> Callable[[Node], str]:
    """`markdown_of` for many of its parts."""
    return markdown_of if _has_scripts(root) else Node.to_markdown


def _has_scripts(node: Node) -> bool:
    """Options take longer to read than a paragraph does to write."""
    return next(node.iter_elements(("sup", "sub")), None) is not None


def reshape(root: Element, base: str) -> None:
    """Leaves each heading with its anchor as its id."""
    for heading in root.iter_elements(HEADINGS):
        if anchor := anchor_of(heading):
            heading.attrs["id"] = anchor
    # The library would write empty lines for these, and entities for no-break spaces.
    remove(each for each in root.select("a:empty, span:empty") if not len(each))
    remove(each for each in root.iter_elements(("p", *HEADINGS)) if _is_blank(each))
    remove(item for item in root.select("ul > li") if _is_blank(item))
    if "\xa0" in root.text:
        _use_plain_spaces(root)
    for element in list(root.iter_elements(_RENAMED)):
        element.tag = _RENAMED[element.tag]
    for code in root.select("code:not(pre *)"):
        if _HAS_SPARE_SPACE(code.text) and not code.find("pre"):
            _tidy_inline_code(code)
    for listing in root.select("pre:not(pre *)"):
        _reshape_code(listing)
    for table in list(root.iter_elements("table")):
        reshape_table(table)
    for each in list(root.iter_elements(("ul", "ol"))):
        if any(True for _ in each.iter_elements(HEADINGS)):
            _unlist(each)
    target_of, holders = href_joiner(base), holders_of(root.iter_elements(_STRUCTURE_TAGS))
    for link in list(root.iter_elements("a")):
        if (href := link.attr("href")) is not None:
            _reshape_link(link, target_of(href), link in holders)
    for image in list(root.iter_elements("img")):
        _reshape_image(image, base)


def _is_blank(element: Element) -> bool:
    return not element.text.strip() and not element.find("img")


def _use_plain_spaces(root: Element) -> None:
    for node in root.descendants:
        if type(node) is Text and "\xa0" in node.data:
            node.data = node.data.replace("\xa0", " ")


def _tidy_inline_code(code: Element) -> None:
    """As a browser shows it: one space for a run of them, and those at its ends outside it."""
    if code.text[0].isspace():
        code.insert_before(Text(" "))
    if code.text[-1].isspace():
        code.insert_after(Text(" "))
    texts, is_after_space = [node for node in code.descendants if type(node) is Text], True
    for node in texts:
        if data := _SPACES.sub(" ", node.data.lstrip() if is_after_space else node.data):
            is_after_space = data.endswith(" ")
        node.data = data
    if last := next((node for node in reversed(texts) if node.data), None):
        last.data = last.data.rstrip()


def _reshape_code(listing: Element) -> None:
    language = _language_of(listing)
    code = Element("code", children=[Text(code_of(marked_text_of(listing)))])
    if language:
        code.attrs["class"] = f"language-{language}"
    listing.attrs.pop("class", None)
    listing.clear()
    listing.append(code)


def _language_of(listing: Element) -> str | None:
    wrapper = listing.parent
    for element in (listing.find("code"), listing, wrapper, wrapper and wrapper.parent):
        if isinstance(element, Element):
            declared = element.attr("data-language") or element.attr("data-lang")
            labels = f"lang-{declared}" if declared else element.attr("class") or ""
            if found := _LANGUAGE.search(labels):
                return None if found[1] in _NO_LANGUAGE else found[1]
    return None


def _unlist(sections: Element) -> None:
    """A list with headings in it is a row of sections."""
    sections.tag = "div"
    for item in sections:
        if isinstance(item, Element) and item.tag == "li":
            item.tag = "div"


def _reshape_link(link: Element, href: str | None, has_structure: bool) -> None:
    attributes = link.attrs
    attributes.pop("title", None)
    if not href or _is_blank(link):
        del attributes["href"]
    elif structure := has_structure and link.select_one(_STRUCTURES):
        # A link in Markdown cannot hold blocks, so a teaser's goes to its heading.
        del attributes["href"]
        link.tag = "div"
        if structure.tag in HEADINGS:
            structure.wrap_children(Element("a", {"href": href}))
    else:
        attributes["href"] = href


def _reshape_image(image: Element, base: str) -> None:
    sources = (absolute_href(given, base) for name in _LAZY_SOURCES if (given := image.attr(name)))
    if (source := next(filter(None, sources), None)) and image.attr("width") not in ("0", "1"):
        image.attrs["src"] = source
    else:
        image.extract()
