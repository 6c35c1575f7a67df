"""A Request as bytes that any worker can read back. Never a pickle: reading runs no code."""

import datetime
import decimal
import enum
import sys
import uuid
from collections.abc import Callable
from functools import reduce
from pathlib import PosixPath
from typing import Any

import msgpack
from itemadapter import ItemAdapter
from scrapy import Item, Request, Spider
from scrapy.utils.request import request_from_dict

PAGE_ITEM = "page_item"
"""The key of `meta` under which `generic`'s callback finds its page's item."""
# Set by the downloader and by us, and true only in this process.
_LOCAL_META = {
    "download_slot",
    "_download_slot_stamp",
    "download_latency",
    "autothrottle_dont_adjust_delay",
    "skip_dupefilter_once",
    PAGE_ITEM,
}
_EXTENSION = 1
_BY_VALUE: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    tuple: (list, tuple),
    set: (list, set),
    frozenset: (list, frozenset),
    int: (str, int),  # Those past 64 bits.
    decimal.Decimal: (str, decimal.Decimal),
    uuid.UUID: (str, uuid.UUID),
    PosixPath: (str, PosixPath),
    datetime.datetime: (datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    datetime.date: (datetime.date.isoformat, datetime.date.fromisoformat),
    datetime.timedelta: (datetime.timedelta.total_seconds, lambda s: datetime.timedelta(seconds=s)),
}
_READERS = {kind.__name__: read for kind, (_, read) in _BY_VALUE.items()}


class NotSerialisable(Exception):
    pass


class DamagedEntry(Exception):
    pass


def encode_request(request: Request, spider: Spider) -> bytes:
    fields = {name: getattr(request, name) for name in request.attributes}
    fields.pop("parent_id", None)  # A number that only this process knows.
    fields["headers"] = dict(request.headers)
    fields["meta"] = {k: v for k, v in request.meta.items() if k not in _LOCAL_META}
    for role in ("callback", "errback"):
        fields[role] = fields[role] and _method_name(fields[role], role, spider)
    fields = {
        name: value for name, value in fields.items() if value or name not in Request.attributes
    }
    if type(request) is not Request:
        fields["_class"] = _path_of(type(request), "its class")
    try:
        return _pack(fields)
    except (TypeError, ValueError, RecursionError):
        raise NotSerialisable(_culprit(fields)) from None


def decode_request(payload: bytes, spider: Spider) -> Request:
    try:
        fields = _unpack(payload)
        kind = _loaded_class(fields.pop("_class")) if "_class" in fields else Request
        if not issubclass(kind, Request):
            raise TypeError(f"{kind.__name__} is not a Request")
        fields["_class"] = kind
        return request_from_dict(fields, spider=spider)
    except Exception as error:  # Whatever is wrong with it, one entry must not stop the crawl.
        raise DamagedEntry(f"{type(error).__name__}: {error}") from error


def _method_name(method: Any, role: str, spider: Spider) -> str:
    if getattr(spider, name := getattr(method, "__name__", ""), None) == method:
        return name
    for name in dir(type(spider)):  # Under a decorator or an alias.
        if callable(getattr(type(spider), name, None)) and getattr(spider, name) == method:
            return name
    shown = getattr(method, "__qualname__", type(method).__name__)
    raise NotSerialisable(f"its {role} {shown} is not a method of the spider")


def _pack(value: object) -> bytes:
    packed: bytes = msgpack.packb(
        value, default=_to_extension, strict_types=True, unicode_errors="surrogatepass"
    )
    return packed


def _unpack(data: bytes) -> Any:
    return msgpack.unpackb(
        data, ext_hook=_from_extension, strict_map_key=False, unicode_errors="surrogatepass"
    )


def _to_extension(value: Any) -> object:
    kind = type(value)
    if kind in _BY_VALUE:
        parts = [kind.__name__, _BY_VALUE[kind][0](value)]
    elif isinstance(value, enum.Enum):
        parts = [_path_of(kind), value.value]
    elif isinstance(value, str):  # Such as what lxml returns.
        return str(value)
    elif isinstance(value, Item) or (ItemAdapter.is_item(value) and not isinstance(value, dict)):
        parts = [_path_of(kind), dict(ItemAdapter(value))]
    else:
        raise TypeError(f"a {kind.__name__}")
    return msgpack.ExtType(_EXTENSION, _pack(parts))


def _from_extension(code: int, data: bytes) -> object:
    name, value = _unpack(data)
    if name in _READERS:
        return _READERS[name](value)
    kind = _loaded_class(name)
    if issubclass(kind, enum.Enum):
        return kind(value)
    if hasattr(kind, "__dataclass_fields__"):
        item = object.__new__(kind)  # __init__ may not take all fields.
        for field, content in value.items():
            object.__setattr__(item, field, content)
        return item
    if ItemAdapter.is_item_class(kind):
        return kind(**value)
    raise TypeError(f"{name} is not an item class")


def _path_of(kind: type, role: str = "") -> str:
    if "<locals>" not in kind.__qualname__:
        return f"{kind.__module__}:{kind.__qualname__}"
    problem = f"a {kind.__name__}, defined inside a function"
    raise NotSerialisable(f"{role} is {problem}") if role else TypeError(problem)


def _loaded_class(path: str) -> Any:
    """Looks only in modules that the project has imported."""
    module, _, name = path.partition(":")
    return reduce(getattr, name.split("."), sys.modules[module])


def _culprit(fields: dict[str, Any]) -> str:
    for name, value in fields.items():
        parts = {f"{name}[{k!r}]": [k, v] for k, v in value.items()} if type(value) is dict else {}
        for where, part in (parts or {name: value}).items():
            try:
                _pack(part)
            except TypeError as error:
                return f"{where} holds {error}"
            except (ValueError, RecursionError):
                return f"{where} is nested too deeply, or holds itself"
    return "it is too large"
