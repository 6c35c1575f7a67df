"""Tells a result page's links apart: results, the next page, and other ways to ask the form."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from crawler.deepweb.forms.form import Form
from crawler.web.urls import Url

_COUNTS_PAGES = re.compile(
    r"(?:\w*[_-])?(?:page[ds]?|pg|pn|offset|start|skip|seite|pagina)(?:[_-]?(?:no|num\w*|index))?",
    re.IGNORECASE,
).fullmatch
_PRESENTS = re.compile(r"sort\w*|order\w*|dir|layout|limit|per_?page|lang", re.IGNORECASE).fullmatch
_SAYS_NEXT = re.compile(
    r"\W*(?:next(?: page| \d+)?(?: results)?|older(?: \w+)?|(?:more|further) results"
    r"|(?:load|show) more|weiter|nächste(?: seite)?|(?:page )?suivante?"
    r"|siguiente|próxima|далее|下一?[页頁]|次へ|다음)\W*"
    r"|[>›»→]",
    re.IGNORECASE,
).fullmatch
_IS_NUMBER = re.compile(r"\d{1,11}").fullmatch
_PAGE_IN_PATH = re.compile(r"/(?:page|p)[/-]?(\d{1,9})/?$")


class Sorted(NamedTuple):
    results: list[Url]
    next_page: Url | None
    queries: list[Url]
    """All links that ask the form again, the next page among them."""


class _Parts(NamedTuple):
    place: str
    fields: dict[str, str]


def sort_links(
    form: Form, own: Url, links: Sequence[Url], anchors: Mapping[bytes, str], marked: set[bytes]
) -> Sorted:
    """`marked` has the keys of the links with rel=next."""
    here, names = _parts(own.href), {each.name for each in form.inputs}
    places = {here.place, _parts(form.action).place}
    asked = {form.inputs[index].name for index in form.choices}
    unnamed = _unnamed_counters(here, links, anchors, asked) - names
    results, queries, turns = [], [], []
    for link in links:
        there, text = _parts(link.href), anchors.get(link.key, "")
        is_next = link.key in marked or bool(_SAYS_NEXT(text))
        changed = {name for name, value in there.fields.items() if here.fields.get(name) != value}
        counters = {n for n in changed - asked if _COUNTS_PAGES(n) or text.isdecimal()}
        counters |= changed & unnamed
        # One script may serve records too, and then they have a parameter of their own.
        is_known = all(n in names or n in counters or _PRESENTS(n) for n in changed)
        is_paged = any(_COUNTS_PAGES(name) for name in counters)
        keeps_query = bool(there.fields.keys() & asked)
        if there.place in places and (is_next or (is_known and (keeps_query or is_paged))):
            queries.append(link)
            step = _step(here, there, counters) if changed == counters else None
            if is_next or step:
                turns.append((0 if is_next else step or 0, link))
        elif link.key in marked:
            queries.append(link)
            turns.append((0, link))
        else:
            results.append(link)
    return Sorted(results, min(turns, key=lambda turn: turn[0])[1] if turns else None, queries)


def _unnamed_counters(
    here: _Parts, links: Sequence[Url], anchors: Mapping[bytes, str], asked: set[str]
) -> set[str]:
    """In any language: a number that one short link raises by about a page, for the same query.

    Records that the form's own script serves have a number too, but many links change that.
    """
    steps = defaultdict(list)
    for link in links:
        there = _parts(link.href)
        changed = [(n, value) for n, value in there.fields.items() if here.fields.get(n) != value]
        if there.place == here.place and there.fields.keys() & asked and len(changed) == 1:
            name, value = changed[0]
            numbers = here.fields.get(name, "0"), value
            is_turn = all(map(_IS_NUMBER, numbers)) and len(anchors.get(link.key, "").split()) < 4
            steps[name].append(int(value) - int(numbers[0]) if is_turn else len(links))
    return {
        name
        for name, found in steps.items()
        if sum(step > 0 for step in found) <= 1 and max(found) < len(links)
    }


def _parts(href: str) -> _Parts:
    parts = urlsplit(href)
    fields, path = dict(parse_qsl(parts.query, encoding="latin-1")), parts.path
    if paged := _PAGE_IN_PATH.search(path):
        fields["page"], path = paged[1], path[: paged.start()]
    return _Parts(parts.netloc + path.partition(";")[0].rstrip("/"), fields)


def _step(here: _Parts, there: _Parts, counters: set[str]) -> int | None:
    """How far ahead it leads, if it does. A page without a number is the first."""
    for name in sorted(counters):
        numbers = here.fields.get(name, "1"), there.fields[name]
        if all(map(_IS_NUMBER, numbers)):
            return max(int(numbers[1]) - int(numbers[0]), 0) or None
    return None
