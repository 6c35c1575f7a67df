"""Rewrites the references in HTML, tag by tag.

A page that was parsed and written out again would not be the same page: it would lose its
doctype's quirks, and the parser would move what stands in a <noscript>.
"""

import re
from collections.abc import Callable, Iterator
from html import escape, unescape
from html.entities import html5

from crawler.pages.css import relink_css
from crawler.pages.embedded import EMBEDDING_TAGS, embedding_of, is_inner_page, relink_attribute
from crawler.pages.links import REFRESH

Relink = Callable[[str, bool | None], str]
"""From a reference as written, and whether it is embedded (None: it stays on the web)."""

_SPACE = r"\t\n\f\r "
_ATTRIBUTE = re.compile(
    rf"""([^{_SPACE}/>][^{_SPACE}/>=]*+)
    (?:[{_SPACE}]*+=[{_SPACE}]*+(?:"([^"]*+)"?|'([^']*+)'?|([^{_SPACE}>]*+)))?+""",
    re.VERBOSE,
)
_UNCAPTURED = re.sub(r"\((?!\?)", "(?:", _ATTRIBUTE.pattern)
_TAG = re.compile(
    rf"""<!--(?:-?>|.*?(?:--!?>|\Z))
      | <([a-zA-Z][^{_SPACE}/>]*+)((?:[{_SPACE}/]++|{_UNCAPTURED})*+)>?""",
    re.DOTALL | re.VERBOSE,
)
_TEXT_ENDS = {
    name: re.compile(rf"</{name}[{_SPACE}/>]|\Z", re.IGNORECASE)
    for name in "script style textarea title xmp".split()
}
_VOID = "area base br col embed frame hr img input link meta param source track wbr".split()
_REFERENCE = re.compile(r"&(?:#\d{1,8};?|#[xX][\da-fA-F]{1,8};?|([a-zA-Z\d]++[;=]?))")

_ASSET, _LINK, _WEB = True, False, None
_ROLES: dict[tuple[str, str], bool | None] = {
    (tag, attribute): role
    for role, tags, attributes in [
        (_LINK, "a area", "href xlink:href"),
        (_LINK, "frame iframe", "src"),
        (_LINK, "blockquote q ins del", "cite"),
        (_WEB, "form button input", "action formaction"),
    ]
    for tag in tags.split()
    for attribute in attributes.split()
}
_LOOKED_AT = {tag for tag, _ in _ROLES} | EMBEDDING_TAGS | {"base", "meta"}
# They would reach for the network, and show nothing.
_HINTS = {"preconnect", "dns-prefetch", "prefetch", "prerender"}


class Markup:
    def __init__(self, source: str, is_xml: bool = False) -> None:
        self._source, self._is_xml = source, is_xml

    def base(self) -> str:
        if re.search("<base", self._source, re.IGNORECASE):
            for name, tag, _ in self._tags():
                if name == "base" and "href" in (attributes := _attributes(tag[2])):
                    return attributes["href"]
        return ""

    def rewritten(self, relink: Relink) -> str:
        source, pieces, at = self._source, [], 0
        for name, tag, text_end in self._tags():
            new = tag[0]
            if name in _LOOKED_AT or "(" in tag[2] or "data-" in tag[2].lower():
                new = _rewrite_tag(name, tag, relink)
            if self._is_xml and tag[0].endswith("/>") and name not in _VOID:
                new = f"{new[:-2]}></{tag[1]}>"
            if name == "style" or new != tag[0]:
                text = source[tag.end() : text_end]
                text = relink_css(text, _for_assets(relink)) if name == "style" else text
                pieces += [source[at : tag.start()], new, text]
                at = text_end
        return "".join([*pieces, source[at:]])

    def _tags(self) -> Iterator[tuple[str, re.Match[str], int]]:
        """Each start tag, with where the text ends that it keeps from being read as tags."""
        at = 0
        while tag := _TAG.search(self._source, at):
            at = tag.end()
            if name := (tag[1] or "").lower():
                # In HTML only the elements of an inline SVG close themselves.
                is_closed = tag[0].endswith("/>") and (self._is_xml or name in ("title", "style"))
                if name in _TEXT_ENDS and not is_closed:
                    end = _TEXT_ENDS[name].search(self._source, at)
                    at = end.start() if end else at
                yield name, tag, at


def _rewrite_tag(name: str, tag: re.Match[str], relink: Relink) -> str:
    attributes = _attributes(tag[2])
    relations = set(attributes.get("rel", "").lower().split())
    header = attributes.get("http-equiv", "").strip().lower() if name == "meta" else ""
    # A policy names the web's hosts, and so would bar the mirror's files.
    if header == "content-security-policy" or (name == "link" and _HINTS >= relations > set()):
        return ""
    changes: dict[str, str | None] = {}
    for attribute, value in attributes.items():
        if embedding_of(name, attribute, attributes):
            changes[attribute] = relink_attribute(attribute, value, _for_assets(relink))
        elif (name, attribute) in _ROLES:
            changes[attribute] = relink(value, _ROLES[name, attribute])
        elif (name, attribute) == ("link", "href"):
            changes[attribute] = relink(value, _WEB if "canonical" in relations else _LINK)
        elif is_inner_page(name, attribute, value):
            changes[attribute] = Markup(value).rewritten(relink)
        elif attribute in ("integrity", "crossorigin") or (name, attribute) == ("base", "href"):
            changes[attribute] = None  # A file on a disk passes neither check.
    if name == "meta":
        changes |= _meta_changes(attributes, header, relink)
    changes = {key: value for key, value in changes.items() if value != attributes.get(key)}
    if not changes:
        return tag[0]

    def rewrite(found: re.Match[str]) -> str:
        if (key := found[1].lower()) not in changes:
            return found[0]
        if (value := changes[key]) is None:
            return ""
        return '{}="{}"'.format(found[1], escape(value, quote=False).replace('"', "&quot;"))

    return f"<{tag[1]}{_ATTRIBUTE.sub(rewrite, tag[2])}>"


def _for_assets(relink: Relink) -> Callable[[str], str]:
    return lambda href: relink(href, _ASSET)


def _meta_changes(attributes: dict[str, str], header: str, relink: Relink) -> dict[str, str]:
    if "charset" in attributes:
        return {"charset": "utf-8"}
    if header == "content-type":
        return {"content": "text/html; charset=utf-8"}
    if header == "refresh" and (refresh := REFRESH.match(attributes.get("content", ""))):
        href = refresh[2] or refresh[3] or refresh[4] or ""
        return {"content": f"{refresh[1]}; url={relink(href, _LINK)}"}
    return {}


def _attributes(written: str) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for name, *spellings in _ATTRIBUTE.findall(written):
        attributes.setdefault(name.lower(), _REFERENCE.sub(_character, "".join(spellings)))
    return attributes


def _character(reference: re.Match[str]) -> str:
    """In an attribute, `&copy=1` and `&region` are text."""
    return html5.get(reference[1], reference[0]) if reference[1] else unescape(reference[0])
