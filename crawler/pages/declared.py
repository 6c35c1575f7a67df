"""What a page says of itself in JSON-LD, meta tags and microdata: its author, dates and wishes."""

import contextlib
import html
import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import turbohtml
from turbohtml import Element

from crawler.pages.document import Document
from crawler.pages.lines import tidy
from crawler.pages.nesting import TooDeep, check_nesting
from crawler.pages.opt_outs import OPT_OUT_WORDS, opt_outs_in
from crawler.pages.pieces import is_too_large_for_a_tree, pieces_of

MOST_AUTHORS, LONGEST_NAME = 50, 200
# By schema.org's name for each, the meta tags that say the same, the most telling first.
_META_NAMES = {
    "author": "citation_author author article:author dc.creator dcterms.creator",
    "datePublished": "article:published_time citation_publication_date citation_date "
    "dcterms.issued dc.date.issued dcterms.created dc.date.created dcterms.date dc.date "
    "pubdate date",
    "dateModified": "article:modified_time og:updated_time dcterms.modified dc.date.modified "
    "last-modified",
}
_MICRODATA = ", ".join(f"[itemprop~={name}]" for name in _META_NAMES)
# What these say is not said of the page.
_ASIDES = re.compile(r"\b(?:Comment|UserComments|Answer|ImageObject|WebSite|ListItem)\b")
_META, _LONGEST_TAG = re.compile("<[mM][eE][tT][aA]"), 4000
_DAY = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)")
_YEAR_OR_MONTH = re.compile(r"[12]\d{3}(?:-(?:0[1-9]|1[0-2]))?")
_SPELT_DATES = ("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y")

Claims = dict[str, list[str]]
"""What one source says, by schema.org's names."""


class Declared(NamedTuple):
    author: str | None = None
    published_at: str | None = None
    modified_at: str | None = None
    opt_outs: frozenset[str] = frozenset()
    language: str = ""
    """Less any region or script."""


def declared_in(document: Document, agent: str) -> Declared:
    if not document.is_html:
        return Declared()
    metas: list[tuple[str, str]] = []
    linked: list[Claims] = []
    marked: list[Claims] = []
    language = ""
    with contextlib.suppress(TooDeep):
        for tree in _trees_of(document.source):
            language = language or _language_of(tree)
            metas += _metas_in(tree)
            linked += _linked_data_in(tree)
            marked += _microdata_in(tree)
    claims = [*linked, *_claims_of_metas(metas), *marked]
    authors = (_byline_of(each.get("author", ())) for each in claims)
    return Declared(
        next(filter(None, authors), None),
        _first_date(claims, "datePublished"),
        _first_date(claims, "dateModified"),
        frozenset(opt_outs_in(metas, agent)),
        language,
    )


def opt_outs_in_page(document: Document, agent: str) -> frozenset[str]:
    """As `declared_in` finds them, but quick for a page that has none."""
    source = document.source.lower() if document.is_html else ""
    may_have_any = any(word in source for word in OPT_OUT_WORDS)
    return declared_in(document, agent).opt_outs if may_have_any else frozenset()


def _trees_of(source: str) -> Iterator[turbohtml.Document]:
    """Most pages have said all in their head, and the rest need not be parsed."""
    if "itemprop" not in source:
        end = max((found.start() for found in _META.finditer(source)), default=0)
        if (script := source.rfind("ld+json")) >= 0:
            end = max(end, source.find("</script", script) % len(source))
        source = source[: end + _LONGEST_TAG]
    check_nesting(source)
    for piece in pieces_of(source) if is_too_large_for_a_tree(source) else [source]:
        yield turbohtml.parse(piece, positions=False)


def _language_of(tree: turbohtml.Document) -> str:
    root = tree.find("html")
    return re.split("[-_]", (root and root.attr("lang")) or "")[0].strip().lower()


def _metas_in(tree: turbohtml.Document) -> Iterator[tuple[str, str]]:
    for meta in tree.iter_elements("meta"):
        for name in {meta.attr("name"), meta.attr("property"), meta.attr("http-equiv")}:
            if name:
                yield name.strip().lower(), meta.attr("content") or ""


def _claims_of_metas(metas: list[tuple[str, str]]) -> Iterator[Claims]:
    by_name: Claims = {}
    for name, content in metas:
        by_name.setdefault(name, []).append(content)
    for meaning, names in _META_NAMES.items():
        yield from ({meaning: by_name[name]} for name in names.split() if name in by_name)


def _linked_data_in(tree: turbohtml.Document) -> Iterator[Claims]:
    """Only of the things at the top. Those within are comments, reviews and other pages."""
    try:
        tops = list(_objects(tree.json_ld()))
    except (RecursionError, ValueError):
        return
    things = [*tops, *(each for top in tops for each in _objects(top.get("@graph")))]
    things += [each for thing in things for each in _objects(thing.get("mainEntity"))]
    names = {str(each["@id"]): each["name"] for each in things if "@id" in each and "name" in each}
    for thing in things:
        if not _ASIDES.search(str(thing.get("@type"))):
            yield {
                meaning: [text for each in _listed(thing[meaning]) if (text := _text(each, names))]
                for meaning in _META_NAMES
                if meaning in thing
            }


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _objects(value: object) -> Iterator[dict[str, Any]]:
    for each in _listed(value):
        yield from (thing for thing in _listed(each) if isinstance(thing, dict))


def _text(value: object, names: dict[str, object]) -> str | None:
    if isinstance(value, dict):
        value = value.get("name") or value.get("@value") or names.get(str(value.get("@id")))
    # JSON can spell half a character, and no file can hold that.
    return html.unescape(value.encode(errors="replace").decode()) if type(value) is str else None


def _microdata_in(tree: turbohtml.Document) -> Iterator[Claims]:
    """Of the first thing that has any, since later ones are comments and other pages."""
    claims: Claims = {}
    first = None
    for element in tree.select(_MICRODATA):
        scope = element.parent and element.parent.closest("[itemscope]")
        if scope and _ASIDES.search(scope.attr("itemtype") or ""):
            continue
        if not claims:
            first = scope
        if scope == first:
            for meaning in (element.attr("itemprop") or "").split():
                if len(values := claims.setdefault(meaning, [])) < MOST_AUTHORS:
                    values.append(_value_of(element.select_one("[itemprop~=name]") or element))
    yield claims


def _value_of(element: Element) -> str:
    return element.attr("content") or element.attr("datetime") or element.text


def _byline_of(given: Iterable[str]) -> str:
    """A link to a profile is no name."""
    names = [name for name in map(tidy, given) if 0 < len(name) <= LONGEST_NAME]
    distinct = dict.fromkeys(name for name in names if not name.startswith(("http:", "https:")))
    return "; ".join([*distinct][:MOST_AUTHORS])


def _first_date(claims: list[Claims], meaning: str) -> str | None:
    dates = (iso_date(text) for each in claims for text in each.get(meaning, ()))
    return next(filter(None, dates), None)


def iso_date(text: str) -> str | None:
    """In ISO 8601, as exact as it was given. None if it is no date, or could be either of two."""
    if len(text := tidy(text)) > LONGEST_NAME or text.startswith("000"):  # As for "never".
        return None
    if _YEAR_OR_MONTH.fullmatch(text):
        return text
    with contextlib.suppress(ValueError):
        return date.fromisoformat(text).isoformat()
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with contextlib.suppress(ValueError, OverflowError):
            if ":" in text:
                return parse(text).isoformat(timespec="seconds").replace("+00:00", "Z")
    with contextlib.suppress(ValueError):
        if day := _DAY.match(text):
            return date(*map(int, day.groups())).isoformat()
    for spelling in _SPELT_DATES:
        with contextlib.suppress(ValueError):
            return datetime.strptime(text, spelling).date().isoformat()
    return None
