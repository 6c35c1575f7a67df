"""A sitemap by sitemaps.org: one file, or an index and the files that it lists."""

import itertools
import re
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from html import escape
from pathlib import Path
from urllib.parse import quote

from crawler.errors import CrawlError
from crawler.results.catalog import Catalog
from crawler.results.entries import Entry, State
from crawler.results.exports.order import Order, Receipt, writing
from crawler.results.exports.scratch import scratch_database
from crawler.results.exports.site_tree import export_tree
from crawler.store.warc_scan import Record, record_at
from crawler.web.urls import origin_of

MAX_URLS, MAX_BYTES, MAX_URL_LENGTH = 50_000, 50_000_000, 2047
_HEAD = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<{} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'
)
_FRAME_BYTES = len(_HEAD.format("urlset") + "</urlset>\n")
_SCHEMA = "CREATE TABLE urls (node INTEGER PRIMARY KEY, origin TEXT, element TEXT)"
_IN_ORDER = "ORDER BY origin, element"
_NOT_IN_A_URI = re.compile(r"[^A-Za-z0-9._~:/?@!$&'()*+,;=%-]|%(?![0-9A-Fa-f]{2})")


@dataclass
class _Part:
    origin: str
    number: int
    urls: int = 0
    size: int = _FRAME_BYTES


def export(order: Order) -> Receipt:
    base = _base_url(order)
    order.catalog.require_pages()
    if order.format == "tree":
        return export_tree(order)
    with scratch_database(_SCHEMA) as db:
        stored = order.catalog.count(State.PAGE)
        _choose(order.catalog, db)
        if not (parts := _plan(db)):
            raise CrawlError(
                f"None of the {stored:,} stored pages belongs in a sitemap: each is junk, off "
                "topic or noindex, or names another URL as its canonical one."
            )
        elements = (each for (each,) in db.execute(f"SELECT element FROM urls {_IN_ORDER}"))
        if len(parts) == 1:
            _write(order.to, "urlset", elements)
        else:
            _write_with_index(order.to, base, parts, elements)
    urls, files = sum(part.urls for part in parts), len(parts)
    text = f"Wrote {urls:,} URLs"
    if files > 1:
        text += f" to {files:,} files, and their index"
    text += f" to {order.to}." if order.to else "."
    if urls < stored:
        text += f" Left out {stored - urls:,}: junk, off topic, noindex, not canonical or too long."
    return Receipt(text, {"urls": urls, "sitemaps": files, "left_out": stored - urls})


def _base_url(order: Order) -> str | None:
    if not (typed := order.options.get("base_url")):
        return None
    if order.format == "tree":
        raise CrawlError("--base-url is not an option of a tree.")
    if not (url := order.catalog.canonicalizer.parse(typed.strip())) or "?" in url.href:
        raise CrawlError("--base-url must be the URL of a folder, as in https://example.org/maps/.")
    return url.href.removesuffix("/") + "/"


def _choose(catalog: Catalog, db: sqlite3.Connection) -> None:
    for found in catalog.entries_as_stored(State.PAGE, label="Choosing"):
        if not found.is_wanted or not (entry := _stand_in(catalog, found)):
            continue
        if len(uri := _as_uri(entry.url)) <= MAX_URL_LENGTH:
            element = f"<url><loc>{escape(uri)}</loc>{_last_modified(catalog, entry)}</url>\n"
            db.execute("REPLACE INTO urls VALUES (?, ?, ?)", (entry.node, origin_of(uri), element))


def _stand_in(catalog: Catalog, entry: Entry) -> Entry | None:
    """The page to list for this one, unless that is listed in its own right or is not stored."""
    if not entry.line.canonical:
        return entry
    node = catalog.node_of(entry.line.canonical)
    if not (named := catalog.entry(node and catalog.destination(node))):
        return None
    if named.node == entry.node or named.state is State.FAILED:
        return entry
    # It may have been taken for a copy of some third page, which does not name it.
    is_copy = named.state is State.PAGE and named.line.duplicate_of
    claims_another = named.line.canonical and catalog.node_of(named.line.canonical) != node
    return named if is_copy and not claims_another else None


def _last_modified(catalog: Catalog, entry: Entry) -> str:
    """The server's word for it. When we fetched the page says nothing of that."""
    line, offset = entry.line, entry.line.offset or 0
    try:
        with catalog.files.open(line.warc or "") as file:
            record = record_at(file, offset, offset + (line.length or 0))
        if not isinstance(record, Record):
            return ""
        date = parsedate_to_datetime(record.headers["last-modified"])
        return f"<lastmod>{date.replace(tzinfo=date.tzinfo or UTC).isoformat()}</lastmod>"
    except (OSError, KeyError, ValueError, OverflowError):
        return ""


def _as_uri(href: str) -> str:
    """A browser sends some characters as they are that RFC 3986 wants escaped."""
    origin = origin_of(href)
    return origin + _NOT_IN_A_URI.sub(lambda found: quote(found[0]), href[len(origin) :])


def _plan(db: sqlite3.Connection) -> list[_Part]:
    """A sitemap holds the URLs of one origin only."""
    parts: list[_Part] = []
    for origin, size in db.execute(f"SELECT origin, length(element) FROM urls {_IN_ORDER}"):
        if not parts or parts[-1].origin != origin:
            parts.append(_Part(origin, 1))
        elif parts[-1].urls == MAX_URLS or parts[-1].size + size > MAX_BYTES:
            parts.append(_Part(origin, parts[-1].number + 1))
        if len(parts) > MAX_URLS:
            raise CrawlError(f"The job needs more than the {MAX_URLS:,} sitemaps of one index.")
        parts[-1].urls += 1
        parts[-1].size += size
    return parts


def _write_with_index(
    to: Path | None, base: str | None, parts: list[_Part], elements: Iterable[str]
) -> None:
    if not to or (to.exists() and not to.is_file()):
        raise CrawlError(
            f"This takes {len(parts):,} sitemaps and an index, as one holds {MAX_URLS:,} URLs of "
            "one host. Name a file for the index, with --to PATH."
        )
    has_one_origin, listed = parts[0].origin == parts[-1].origin, []
    for part in parts:
        site = "" if has_one_origin else "-" + part.origin.replace("://", "-")
        name = f"{to.stem}{quote(site.replace(':', '_'))}-{part.number}.xml"
        _write(to.with_name(name), "urlset", itertools.islice(elements, part.urls))
        location = _as_uri(base or f"{part.origin}/") + quote(name)
        listed.append(f"<sitemap><loc>{escape(location)}</loc></sitemap>\n")
    _write(to, "sitemapindex", listed)


def _write(path: Path | None, root: str, elements: Iterable[str]) -> None:
    with writing(path) as file:
        file.writelines(
            each.encode()
            for each in itertools.chain([_HEAD.format(root)], elements, [f"</{root}>\n"])
        )
