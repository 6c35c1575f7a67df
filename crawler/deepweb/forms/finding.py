"""Finds the search forms of a page, and works out what each input takes."""

import re
from datetime import date
from itertools import pairwise

from selectolax.lexbor import LexborHTMLParser
from xxhash import xxh3_64_hexdigest

from crawler.deepweb.forms import typed
from crawler.deepweb.forms.form import Form, Input, Kind
from crawler.deepweb.forms.safety import only_searches
from crawler.deepweb.markup import Control, Markup, base_of, read_markup, words_in
from crawler.web.urls import MAX_LENGTH

MAX_CHOICES = 12
# Sorting changes which results come first, so its answers alone would pass for a filter's.
_SORTS = re.compile(r"\b(?:sort\w*|order ?by|ordering|tri|orden)\b|排序").search
_PAGE_SIZE = re.compile(r"per ?page|page ?size|^(?:limit|rows|num|rpp|hits)$|每页").search
_ROUTES = frozenset("action do route r module mod controller c option task view page".split())
_NO_CHOICE = ("hidden", "submit", "image", "button", "reset")
_ANY = frozenset(["", "all", "any", "*", "全部", "不限"])


def find_forms(tree: LexborHTMLParser, href: str, encoding: str, today: date) -> list[Form]:
    forms, base = [], base_of(tree, href)
    for markup in read_markup(tree):
        action = markup.action_on(href, base)
        if not action or not only_searches(markup, action.href):
            continue
        target = action.href.partition("?")[0]
        is_own_page = not markup.written_action.partition("?")[0]
        identity = _identity(markup, action.origin if is_own_page else target, is_own_page)
        form = Form(identity, target, _inputs(markup, today), markup.codec_on(encoding))
        if form.choices and len(form.href_of({})) < MAX_LENGTH:
            forms.append(form)
    return forms


def _identity(markup: Markup, place: str, by_wording: bool) -> str:
    """The same on every page, whatever is preselected and whatever tokens are hidden in it."""
    marks = set()
    for control in markup.controls:
        if control.type not in _NO_CHOICE:
            marks.add(f"{control.name} {control.label if by_wording else ''}")
        elif control.name in _ROUTES and re.fullmatch(r"[A-Za-z_/.-]+", control.get("value")):
            marks.add(f"{control.name}={control.get('value')}")
    parts = [place.partition(";")[0], *sorted(marks)]
    return xxh3_64_hexdigest("\n".join(parts).encode(errors="replace"))


def _inputs(markup: Markup, today: date) -> list[Input]:
    inputs: list[Input] = []
    groups: dict[str, Input] = {}
    with_type: list[tuple[int, Control]] = []
    for control in markup.controls:
        name = control.name
        if name and control.type in ("radio", "checkbox"):
            if name not in groups:
                inputs.append(groups.setdefault(name, Input(name, Kind.TICK, [])))
            _add_tick(groups[name], control)
        elif not name or control.type in (*_NO_CHOICE, "color") or _is_read_only(control):
            inputs += (Input(each, Kind.FIXED, [value]) for each, value in control.sent)
        else:
            inputs.append(_input(control, today))
            with_type += [(len(inputs) - 1, control)] * (inputs[-1].kind is Kind.TYPED)
    for (low, lower), (high, upper) in pairwise(with_type):
        if inputs[low].kind is Kind.TYPED and typed.bound_one_range(lower, upper):
            inputs[low].kind, inputs[high].kind, inputs[low].upper = Kind.RANGE, Kind.FIXED, high
            inputs[low].values = typed.ranges_of(lower, upper, today)
            inputs[low].date_format = typed.date_format_of(lower)
            inputs[low].required |= inputs[high].required
    for each in inputs:
        _fix_presentation(each)
    choices = [each for each in inputs if each.kind is not Kind.FIXED]
    for each in sorted(choices, key=lambda each: not each.required)[MAX_CHOICES:]:
        each.kind, each.values = Kind.FIXED, []
    return inputs


def _is_read_only(control: Control) -> bool:
    """A date that is picked from a calendar is read-only too, but has other values."""
    return "readonly" in control.attributes and not typed.date_format_of(control)


def _input(control: Control, today: date) -> Input:
    name, options = control.name, control.options
    required = "required" in control.attributes or control.get("aria-required") == "true"
    if control.type == "select":
        anything = [] if required else [each for each in options if each.lower() in _ANY]
        first = [] if "multiple" in control.attributes else (control.selected or options)[:1]
        values = [each for each in options if each and each not in anything]
        kind = Kind.MENU if values else Kind.FIXED
        return Input(name, kind, anything[:1] or first, values, required)
    if options:
        return Input(name, Kind.MENU, [""], options, required)
    if typed.is_typed(control):
        return Input(
            name, Kind.TYPED, [control.get("value")], typed.values_of(control, today), required
        )
    return Input(name, Kind.TEXT, [""], [], required)


def _add_tick(group: Input, control: Control) -> None:
    value, is_checked = control.attributes.get("value", "on"), "checked" in control.attributes
    group.required |= "required" in control.attributes
    if control.type == "checkbox":
        group.default += [value] * is_checked
        group.values += [value] if group.values or group.required else ["", value]
    elif value.lower() in _ANY:
        group.default = [value]
    else:
        group.values.append(value)
        if is_checked and not any(each.lower() in _ANY for each in group.default):
            group.default = [value]


def _fix_presentation(each: Input) -> None:
    name = words_in(each.name)
    if each.kind in (Kind.MENU, Kind.TICK, Kind.TYPED) and (_SORTS(name) or _PAGE_SIZE(name)):
        sizes = [value for value in each.values if value.isdecimal()]
        if sizes and each.kind is not Kind.TYPED and _PAGE_SIZE(name):
            each.default = [max(sizes, key=int)]
        elif each.required and not any(each.default):
            each.default = each.values[:1]
        each.kind, each.values = Kind.FIXED, []
