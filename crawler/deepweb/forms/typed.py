"""Values for inputs that take dates, times or numbers, and for pairs of them that bound a range."""

import re
from contextlib import suppress
from datetime import date, datetime
from itertools import pairwise

from crawler.deepweb.markup import Control, words_in

MAX_VALUES = 40
_LADDER = [0, *(digit * 10**power for power in range(9) for digit in (1, 3))]
_FORMATS = {"date": "%Y-%m-%d", "datetime-local": "%Y-%m-%dT08:00", "month": "%Y-%m"}
_FORMATS |= {"week": "%G-W%V"}
_WRITTEN = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y")
_PICTURE = re.compile(r"(?:yyyy|jjjj|aaaa|mm|dd|tt|jj)(?:[-./](?:yyyy|jjjj|aaaa|mm|dd|tt|jj)){2}")
_PARTS = {"mm": "%m"}
_DATE = re.compile(r"\b(?:date|datum|fecha|day|check ?(?:in|out))\b|日期").search
_YEAR = re.compile(r"\b(?:year|jahr|année|año)\b|年份").search
_NUMBER = re.compile(
    r"\b(?:(?:min|max)?(?:price|salary|age)|preis|prix|precio|cost|min|max|rooms|adults)\b|价格"
).search
_LOWER = re.compile(r"^min|min$|\b(?:min\w*|from|low\w*|lo|start|after|since|von|gte?|1)\b")
_UPPER = re.compile(r"^max|max$|\b(?:max\w*|to|high\w*|hi|end|before|until|bis|lte?|2)\b")


def is_typed(control: Control) -> bool:
    return control.type == "time" or bool(date_format_of(control)) or _is_number(control)


def date_format_of(control: Control) -> str:
    if control.type != "text":
        return _FORMATS.get(control.type, "")
    if picture := _PICTURE.search(control.label.lower()):
        return re.sub(r"\w+", lambda m: "%Y" if m[0][2:] else _PARTS.get(m[0], "%d"), picture[0])
    for shown in (control.get("value"), control.get("placeholder")):
        if written := next((each for each in _WRITTEN if _parse(shown, each)), None):
            return written
    return _WRITTEN[0] if _DATE(words_in(control.name)) else ""


def bound_one_range(lower: Control, upper: Control) -> bool:
    """As `min_price` and `max_price` do."""
    if lower.type == "time" or date_format_of(lower) != date_format_of(upper):
        return False
    low, high = (words_in(re.sub(r"(\d)$", r" \1", each.name)) for each in (lower, upper))
    rest, other = _LOWER.sub("", low), _UPPER.sub("", high)
    return rest != low and other != high and rest.split() == other.split()


def values_of(control: Control, today: date) -> list[str]:
    if control.type == "time":
        return [f"{hour:02}:00" for hour in (8, 12, 16, 20, 0, 4)]
    low, high = _limits(control, control)
    if written := date_format_of(control):
        start = _parse(control.get("value"), written) or today.toordinal()
        start = min(max(start, low or start), high or start)
        step = {"month": 30, "week": 7}.get(control.type, 1)
        # Timetables look ahead, and archives back.
        days = [start + step * n for n in (*range(7), *range(-1, -MAX_VALUES, -1))]
        days += [start + step * n for n in range(7, MAX_VALUES)]
        days = [day for day in days if (low or 1) <= day <= (high or date.max.toordinal())]
        values = [date.fromordinal(day).strftime(written) for day in days]
        return list(dict.fromkeys(values))[:MAX_VALUES]
    if low is not None and high is not None:
        step = max(_whole(control.get("step")) or 1, 1)
        return list(map(str, range(low, high + 1, step * ((high - low) // step // 200 + 1))))
    numbers = sorted({*range(11), *_LADDER})
    if _YEAR(words_in(control.name, control.label)):
        numbers = list(range(today.year, today.year - 100, -1))
    elif low:
        numbers = [low + number for number in numbers]
    return [str(n) for n in numbers if (low or 0) <= n and (high is None or n <= high)]


def ranges_of(lower: Control, upper: Control, today: date) -> list[str]:
    """Adjacent ranges that cover all likely values. Those with many results are halved later."""
    low, high = _limits(lower, upper)
    years = [today.year - back for back in (200, 50, 20, 10, 5, 2, 1, 0, -1, -3)]
    if date_format_of(lower):
        marks = [date(year, 1, 1).toordinal() for year in years]
    else:
        marks = years if _YEAR(words_in(lower.name, lower.label)) else _LADDER[::2]
    low, high = marks[0] if low is None else low, marks[-1] if high is None else high
    marks = sorted({low, high, (low + high) // 2, *(mark for mark in marks if low < mark < high)})
    return [f"{start} {end}" for start, end in pairwise(marks)]


def halves_of(value: str) -> list[str]:
    """They share their middle, since a price may lie between two whole numbers."""
    low, high = map(int, value.split())
    middle = (low + high) // 2
    if high - low == 1:
        return [f"{low} {low}", f"{high} {high}"]
    return [f"{low} {middle}", f"{middle} {high}"] if low < high else []


def _is_number(control: Control) -> bool:
    name = words_in(control.name)
    is_named = _NUMBER(name) or _YEAR(name) or control.get("inputmode") in ("numeric", "decimal")
    return control.type in ("number", "range") or (control.type == "text" and bool(is_named))


def _limits(lower: Control, upper: Control) -> tuple[int | None, int | None]:
    if written := date_format_of(lower):
        return _parse(lower.get("min"), written), _parse(upper.get("max"), written)
    low, high = ("0", "100") if lower.type == "range" else ("", "")
    return _whole(lower.get("min") or low), _whole(upper.get("max") or high)


def _whole(text: str) -> int | None:
    return int(float(text)) if re.fullmatch(r"-?[0-9]{1,15}(?:\.[0-9]+)?", text) else None


def _parse(text: str, written: str) -> int | None:
    with suppress(ValueError, re.error):
        return datetime.strptime(text, written).toordinal()
    return None
