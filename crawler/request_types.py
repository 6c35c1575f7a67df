"""The types that a request may carry besides MessagePack's own, and how to add one."""

import collections
import datetime
import decimal
import fractions
import re
import uuid
from collections.abc import Callable
from pathlib import PosixPath, PurePosixPath
from typing import Any, NamedTuple, TypeVar

from scrapy.http import Headers
from scrapy.link import Link

__all__ = ["register_type"]

T = TypeVar("T")


class Conversion(NamedTuple):
    name: str
    """What Redis has for the type."""
    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]


BY_TYPE: dict[type, Conversion] = {}
BY_NAME: dict[str, Conversion] = {}


def register_type(kind: type[T], encode: Callable[[T], Any], decode: Callable[[Any], T]) -> None:
    """Lets `meta` and `cb_kwargs` hold values of exactly this class. Every worker must call it.

    `encode` turns one into anything that a request may carry, and `decode` turns that back.
    """
    if not (isinstance(kind, type) and callable(encode) and callable(decode)):
        raise TypeError("register_type takes a class and two functions.")
    _add(kind, Conversion(f"{kind.__module__}:{kind.__qualname__}", encode, decode))


def _add(kind: type, conversion: Conversion) -> None:
    BY_TYPE[kind] = BY_NAME[conversion.name] = conversion


def _factory_of(value: collections.defaultdict[Any, Any]) -> Any:
    factory = value.default_factory
    return next((name for name, kind in _FACTORIES.items() if kind is factory), factory)


def _datetime_text(value: datetime.datetime) -> str:
    """With its zone's name in brackets, since an offset alone is wrong after a change of clocks."""
    zone = getattr(value.tzinfo, "key", None)
    return value.isoformat() + (f"[{zone}]" if zone else "")


def _datetime_from(text: str) -> datetime.datetime:
    moment, _, zone = text.removesuffix("]").partition("[")
    value = datetime.datetime.fromisoformat(moment)
    if not zone:
        return value
    from zoneinfo import ZoneInfo

    # Where the clocks go back, the offset tells the two readings apart.
    first = value.replace(tzinfo=ZoneInfo(zone))
    return first if first.utcoffset() == value.utcoffset() else first.replace(fold=1)


_FACTORIES = {kind.__name__: kind for kind in (list, set, dict, int, float, str)}
_BUILT_IN: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    tuple: (list, tuple),
    set: (list, set),
    frozenset: (list, frozenset),
    int: (str, int),  # Those past 64 bits.
    range: (lambda r: [r.start, r.stop, r.step], lambda parts: range(*parts)),
    decimal.Decimal: (str, decimal.Decimal),
    fractions.Fraction: (str, fractions.Fraction),
    uuid.UUID: (str, uuid.UUID),
    PosixPath: (str, PosixPath),
    PurePosixPath: (str, PurePosixPath),
    datetime.datetime: (_datetime_text, _datetime_from),
    datetime.date: (datetime.date.isoformat, datetime.date.fromisoformat),
    datetime.time: (datetime.time.isoformat, datetime.time.fromisoformat),
    datetime.timedelta: (datetime.timedelta.total_seconds, lambda s: datetime.timedelta(seconds=s)),
    collections.OrderedDict: (dict, collections.OrderedDict),
    collections.Counter: (dict, collections.Counter),
    collections.deque: (lambda d: [list(d), d.maxlen], lambda parts: collections.deque(*parts)),
    collections.defaultdict: (
        lambda d: [_factory_of(d), dict(d)],
        lambda parts: collections.defaultdict(_FACTORIES.get(parts[0], parts[0]), parts[1]),
    ),
    re.Pattern: (lambda p: [p.pattern, p.flags], lambda parts: re.compile(*parts)),
    Headers: (dict, Headers),
    Link: (lambda it: [it.url, it.text, it.fragment, it.nofollow], lambda parts: Link(*parts)),
}
for _kind, _functions in _BUILT_IN.items():
    _add(_kind, Conversion(_kind.__name__, *_functions))
