"""Sitemaps, their indexes and feeds, recognised by their content."""

import html
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from lxml import etree

from crawler.web.content_coding import GZIP_MAGIC, BadCoding, TooLarge, decode_body
from crawler.web.encoding import decode_text

# The limits of sitemaps.org's protocol.
MAX_URLS = 50_000
MAX_BYTES = 50 * 1024 * 1024

_ROOT = re.compile(
    r"<(?:\w+:)?(urlset|sitemapindex|rss|feed|RDF|html|body|!doctype html)[\s>/]", re.I
)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});")
# After one error a recovering parser drops every entity, so it is never shown an ampersand.
_AMPERSAND = "\uf8ff"
_URL_LINE = re.compile(r"https?://\S+", re.IGNORECASE)
_ENTRIES = {"url": "loc", "sitemap": "loc", "item": "link", "entry": "link"}


class SitemapTooLarge(Exception):
    pass


@dataclass
class Sitemap:
    is_index: bool = False
    hrefs: list[str] = field(default_factory=list)
    lastmods: dict[str, str] = field(default_factory=dict)
    """By href, as written."""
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
    sitemap = Sitemap(is_index=bool(root and root[1] == "sitemapindex"))
    for href, lastmod in _xml_entries(text[text.find(root[0]) :]) if root else _text_entries(text):
        if len(sitemap.hrefs) < MAX_URLS:
            sitemap.hrefs.append(href)
            if lastmod:
                sitemap.lastmods[href] = lastmod
        else:
            sitemap.surplus += 1
    return sitemap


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
    lines = [line for line in map(str.strip, start.splitlines()) if line[:1] not in ("", "#")]
    return sum(map(bool, map(_URL_LINE.fullmatch, lines))) * 2 > len(lines)


def _start_of(body: bytes) -> str:
    return decode_text(body[:8192]).lstrip("\ufeff")


def _text_entries(text: str) -> Iterator[tuple[str, str]]:
    lines = map(str.strip, io.StringIO(text, newline=None))
    return ((line, "") for line in lines if _URL_LINE.match(line))


def _xml_entries(text: str) -> Iterator[tuple[str, str]]:
    text = _CDATA.sub(lambda found: html.escape(found[1]), text)
    source = io.BytesIO(text.replace("&", _AMPERSAND).encode())
    events: Any = etree.iterparse(
        source,
        tag=[f"{{*}}{name}" for name in _ENTRIES],
        encoding="utf-8",
        recover=True,
        resolve_entities=False,
    )
    try:
        for _, entry in events:
            if href := _link_of(entry):
                href = _ENTITY.sub(
                    lambda found: html.unescape(found[0]), href.replace(_AMPERSAND, "&")
                )
                dates = entry.iterchildren("{*}lastmod", "{*}updated")
                yield href, next((date.text or "" for date in dates), "").strip()
            entry.clear()
            while entry.getprevious() is not None:
                del entry.getparent()[0]
    except etree.XMLSyntaxError:
        return


def _link_of(entry: Any) -> str | None:
    # In the entry's own namespace, so not image:loc or an RSS item's atom:link.
    namespace, brace, name = entry.tag.rpartition("}")
    for link in entry.iterchildren(namespace + brace + _ENTRIES[name]):
        if link.get("rel", "alternate") == "alternate" and not len(link):
            return str(link.get("href") or link.text or "").strip()
    guid = entry.find("guid")
    is_permalink = guid is not None and guid.get("isPermaLink") != "false"
    return guid.text.strip() if is_permalink and _URL_LINE.match(guid.text or "") else None
