"""Takes running clocks out of a text. A clock is a time that is that of the fetch, in some zone."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

# How far a clock may be behind the fetch, or ahead of it, in seconds.
_BEHIND, _AHEAD, _EXACT = 90, 30, 5
# More times of day than this, with no date, are a timetable or a list of results.
_MOST_TIMES = 4
_ODD_ZONES = (-9.5, -3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 8.75, 9.5, 10.5, 12.75, 13.75)
_ZONES = [timedelta(hours=hours) for hours in (*range(-12, 15), *_ODD_ZONES)]
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_MONTH = rf"\b(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\b\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = (
    r"(?:\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?(?<!\d)"
    r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d{4}年\d\d?月\d\d?日(?: ?星期.)?"
    rf"|{_DAY}[ /-](?:of |de )?[^\W\d]{{3,10}}\.?,?[ /-](?:de )?\d{{4}}"
    rf"|(?:{_DAY} {_MONTH}|{_MONTH} {{1,2}}{_DAY})(?:,? \d{{4}})?)(?!\d)"
)
_GAP = r"[ ,|·:_–-]{0,3}(?:(?:at|on|um|à|time:|date:) |t)?"
_AFTER_HOUR = r"(?:[:hH时]|\.(?=\d\d\.\d\d\b))"
# `_TIME` is slow, so it is tried only from a little before an hour and a minute: room for a date.
_HOUR_AND_MINUTE, _LONGEST_DATE = re.compile(rf"\d{_AFTER_HOUR}\d\d"), 80
_TIME = re.compile(
    rf"(?:(?P<before>{_DATE}){_GAP}|(?<![\d:.+]))(?P<hour>\d\d?){_AFTER_HOUR}"
    r"(?P<minute>\d\d)(?:[:.分](?P<second>\d\d)(?:[.,]\d+)?(?:[+-]\d\d:\d\d)?)?(?!\d)"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)?"
    rf"(?(before)|(?:(?: (?-i:[A-Z]{{3,4}}))?{_GAP}(?P<after>{_DATE}))?)",
    re.IGNORECASE,
)
# The lookbehind follows the first digit, so that a search can skip from digit to digit.
_UNIX_TIME = re.compile(r"(\d(?<![\d.]\d)\d{9})(?:\d{3}){0,3}(?:\.\d+)?(?!\d)")
_DURATION = r"\d+(?:\.\d+)? ?(?:ms|s|secs?|(?:milli)?seconds)\b"
_AFTER_LABEL = rf" ?(?:{_DATE}{_GAP})?(?:\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b)?|{_DURATION})"
# The lookahead has the first characters of all its forms, which makes a search much quicker.
_LABELLED = re.compile(
    r"(?=[acgjlrs\d当])(?:\b(?:(?:(?:generated|rendered|loaded|retrieved) (?:at|on|in)"
    rf"|(?:current|server) time(?: is)?):?{_AFTER_LABEL}|served in {_DURATION}"
    r"|(?:\d+|an?) (?:sec|min|hour|day|week|month|year)[a-z]* ago\b|just now\b)"
    rf"|当前时间[:：]?{_AFTER_LABEL}|(?<!\d)\d+ ?(?:秒|分钟|小时|天)前)",
    re.IGNORECASE,
)
_TODAY = re.compile(rf"\b(?:today is|today's date(?: is|:)|generated on) ({_DATE})", re.IGNORECASE)
_SAYS_NOW = re.compile(r"\b(?:it is|it's|now|now is|clock|local time|time now):? $", re.I).search


def without_clocks(text: str, fetched_at: float) -> str:
    now = datetime.fromtimestamp(fetched_at, UTC)
    moments = [now + zone for zone in _ZONES]
    text = _without_times(_LABELLED.sub("", text), moments)

    def unless_today(found: re.Match[str]) -> str:
        return "" if any(_is_day_of(moment, found[1]) for moment in moments) else found[0]

    def unless_now(found: re.Match[str]) -> str:
        return "" if -_AHEAD <= fetched_at - int(found[1]) <= _BEHIND else found[0]

    return _UNIX_TIME.sub(unless_now, _TODAY.sub(unless_today, text))


def _without_times(text: str, moments: list[datetime]) -> str:
    times = list(_times_in(text))
    is_table = sum(not (found["before"] or found["after"]) for found in times) > _MOST_TIMES
    kept, start = [], 0
    for found in times:
        if _is_clock(found, moments, is_table):
            kept.append(text[start : found.start()])
            start = found.end()
    return "".join(kept) + text[start:]


def _times_in(text: str) -> Iterator[re.Match[str]]:
    start = 0
    while (near := _HOUR_AND_MINUTE.search(text, start)) and (
        found := _TIME.search(text, max(start, near.start() - _LONGEST_DATE))
    ):
        yield found
        start = found.end()


def _is_clock(found: re.Match[str], moments: list[datetime], is_in_table: bool) -> bool:
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    if hour > 24 or minute > 59:
        return False
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "p")
    date, behind, ahead = found["before"] or found["after"], _BEHIND, _AHEAD
    says_now = _SAYS_NOW(found.string[max(found.start() - 12, 0) : found.start()])
    if not date and not says_now:
        if not found["second"] and (is_in_table or minute % 15 == 0):
            return False  # It is 17:00 somewhere every hour, but a shop closes then.
        if is_in_table:
            behind = ahead = _EXACT
    shown = hour * 3600 + minute * 60 + second
    period = 86400 if found["half"] or not 0 < hour <= 12 else 43200
    for moment in moments:
        lag = (moment.hour * 3600 + moment.minute * 60 + moment.second - shown + ahead) % period
        is_near = lag <= ahead + behind
        if is_near and (not date or _is_day_of(moment - timedelta(seconds=lag - ahead), date)):
            return True
    return False


def _is_day_of(moment: datetime, date: str) -> bool:
    """In whichever order its parts are written."""
    numbers = sorted(map(int, re.findall(r"\d+", date)))
    named = re.search(_MONTH, date, re.IGNORECASE)
    if named and named[0][:3].lower() != _MONTHS[moment.month - 1]:
        return False
    parts = [moment.day, moment.month] if len(numbers) == 3 else [moment.day]
    ways = (parts, [*parts, moment.year], [*parts, moment.year % 100])
    return numbers in map(sorted, ways)
