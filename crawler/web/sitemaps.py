"""Sitemaps, their indexes and feeds, recognised by their content."""

import html
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from html.entities import html5
from typing import Any

from lxml import etree

from crawler.web.content_coding import GZIP_MAGIC, BadCoding, TooLarge, decode_body, decoded_start
from crawler.web.encoding import decode_text

# The limits of sitemaps.org's protocol.
MAX_URLS = 50_000
MAX_BYTES = 50 * 1024 * 1024

_START_BYTES = 8192
_ROOT = re.compile(
    r"<(?:\w+:)?(urlset|sitemapindex|rss|feed|RDF|html|body|!doctype html)[\s>/]", re.I
)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_PROLOG = r"(?:\s++|<\?[^>]*+>|<!--.*?-->|<!doctype\s++(?!html)[^>]*+>)*+"
_STARTS_WITH_ROOT = re.compile(
    _PROLOG + r"<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|RDF(?=.*purl\.org/rss/))[\s>/]",
    re.IGNORECASE | re.DOTALL,
).match
_STARTS_AS_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?%s<(?:!doctype\s+)?html" % _PROLOG.encode(), re.IGNORECASE | re.DOTALL
).match
_TAG_NAME = re.compile(r"</?[\w:]+")
# Only with its semicolon, since `&copy=1` is a parameter. Some generators escape twice.
_ENTITY = re.compile(r"&(?:amp;)?([a-zA-Z][a-zA-Z\d]{1,30};|#\d{1,7};|#[xX][\da-fA-F]{1,6};)")
# After one error a recovering parser drops every entity, so it is never shown an ampersand.
_AMPERSAND = "\uf8ff"
_URL_LINE = re.compile(r"https?://\S+", re.IGNORECASE)
_LONE_REFERENCE = re.compile(r"(?:https?:/)?/\S*", re.IGNORECASE).fullmatch
_SITEMAP_ROOTS = ("urlset", "sitemapindex")
_OLDER_ENTRIES = ("next", "prev-archive")
_MAY_BE_SITEMAP = re.compile(r"(?!image/|.*xhtml).*[/+](?:xml|rss|atom|(?:x-)?gzip.*)").fullmatch


class SitemapTooLarge(Exception):
    pass


@dataclass
class Sitemap:
    is_index: bool = False
    hrefs: list[str] = field(default_factory=list)
    lastmods: dict[str, str] = field(default_factory=dict)
    """By href, as written."""
    related: list[str] = field(default_factory=list)
    """The translations of its pages, and a feed's next page."""
    surplus: int = 0
    """How many entries came after the first MAX_URLS."""


def read_sitemap(body: bytes) -> Sitemap | None:
    """None if `body` is something else."""
    try:
        for _ in range(2):  # A server may pack a .gz file once more.
            if body.startswith(GZIP_MAGIC):
                body = decode_body(body, ["gzip"], MAX_BYTES)
    except BadCoding:
        return None
    except TooLarge as error:
        if _is_sitemap(error.start):
            raise SitemapTooLarge from None
        return None
    if not _is_sitemap(body):
        return None
    if len(body) > MAX_BYTES:
        raise SitemapTooLarge
    root = _ROOT.search(_start_of(body))
    text = decode_text(body).lstrip("\ufeff").lstrip()
    if not root:
        return _sitemap_of(_text_entries(text))
    kind, text = root[1].lower(), text[text.find(root[0]) :]
    if kind not in (root[1], "rdf"):
        text = _TAG_NAME.sub(lambda name: name[0].lower(), text)
    related: dict[str, None] = {}
    sitemap = _sitemap_of(_xml_entries(text, kind in _SITEMAP_ROOTS, related))
    sitemap.is_index = kind == "sitemapindex"
    sitemap.related = list(related)[:MAX_URLS]
    return sitemap


def may_be_sitemap(kind: str) -> bool:
    """Whether a body of this media type is worth a look."""
    return bool(_MAY_BE_SITEMAP(kind))


def starts_as_sitemap(body: bytes) -> bool:
    """Stricter than `read_sitemap`, for what nobody has said is one. Quick for a page of HTML."""
    if _STARTS_AS_HTML(body, 0, _START_BYTES):
        return False
    for _ in range(2):
        if body.startswith(GZIP_MAGIC):
            body = decoded_start(body[:65536], ["gzip"])
    start = _start_of(body)
    return bool(_STARTS_WITH_ROOT(start)) or _is_list_of_urls(start)


def latest_time_of(lastmod: str) -> int | None:
    """In Unix seconds. A bare date may mean any time of that day."""
    try:
        moment = datetime.fromisoformat(lastmod)
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        return int(moment.timestamp()) + (86400 if len(lastmod) <= 10 else 1)
    except (ValueError, OverflowError):
        return None


def _is_sitemap(body: bytes) -> bool:
    start = _start_of(body)
    # Not always first: a script may have printed a warning.
    if root := _ROOT.search(start):
        return root[1].lower() not in ("html", "body", "!doctype html")
    return _is_list_of_urls(start)


def _is_list_of_urls(text: str) -> bool:
    lines = [line for line in map(str.strip, text.splitlines()) if line[:1] not in ("", "#")]
    return sum(map(bool, map(_URL_LINE.fullmatch, lines))) * 2 > len(lines)


def _start_of(body: bytes) -> str:
    return decode_text(body[:_START_BYTES]).lstrip("\ufeff")


def _sitemap_of(entries: Iterator[tuple[str, str]]) -> Sitemap:
    sitemap = Sitemap()
    for href, lastmod in entries:
        if len(sitemap.hrefs) < MAX_URLS:
            sitemap.hrefs.append(href)
            if lastmod:
                sitemap.lastmods[href] = lastmod
        else:
            sitemap.surplus += 1
    return sitemap


def _text_entries(text: str) -> Iterator[tuple[str, str]]:
    lines = map(str.strip, io.StringIO(text, newline=None))
    return ((_unescaped(line), "") for line in lines if _URL_LINE.match(line))


def _xml_entries(
    text: str, is_sitemap: bool, related: dict[str, None]
) -> Iterator[tuple[str, str]]:
    """Of a sitemap or else a feed. What is no entry but leads to a page is put in `related`."""
    text = _CDATA.sub(lambda found: html.escape(found[1]), text)
    source = io.BytesIO(text.replace("&", _AMPERSAND).encode())
    names = ("url", "sitemap", "loc", "link") if is_sitemap else ("item", "entry", "link")
    events: Any = etree.iterparse(
        source,
        tag=[f"{{*}}{name}" for name in names],
        encoding="utf-8",
        recover=True,
        resolve_entities=False,
    )
    try:
        for _, element in events:
            if element.tag.endswith("link"):
                if element.get("hreflang") if is_sitemap else element.get("rel") in _OLDER_ENTRIES:
                    related[_unescaped(element.get("href", ""))] = None
                continue
            if element.tag.endswith("loc") and element.getparent().getparent() is not None:
                continue  # It is read with its entry.
            if href := _location_of(element) if is_sitemap else _link_of(element):
                dates = element.iterchildren("{*}lastmod", "{*}updated")
                yield href, next((date.text or "" for date in dates), "").strip()
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
    except etree.XMLSyntaxError:
        return


def _location_of(entry: Any) -> str | None:
    for loc in entry.iterchildren("{*}loc"):
        if not len(loc):
            return _unescaped(loc.text or "")
    texts = map(_unescaped, filter(None, [entry.text, *(child.tail for child in entry)]))
    return next(filter(_LONE_REFERENCE, texts), None)


def _link_of(entry: Any) -> str | None:
    # In the entry's own namespace, so not an RSS item's atom:link.
    namespace, brace, _ = entry.tag.rpartition("}")
    for link in entry.iterchildren(f"{namespace}{brace}link"):
        href = _unescaped(link.get("href") or link.text or "")
        if href and link.get("rel", "alternate") == "alternate" and not len(link):
            return href
    guid = entry.find("guid")
    href = "" if guid is None or guid.get("isPermaLink") == "false" else _unescaped(guid.text or "")
    return href if _URL_LINE.match(href) else None


def _unescaped(text: str) -> str:
    return _ENTITY.sub(_character, text.replace(_AMPERSAND, "&")).strip()


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    return html.unescape(f"&{name}") if name[0] == "#" else html5.get(name, f"&{name}")
