"""What a request carries, as MessagePack. Never a pickle.

A stored name is looked up only among the spider's methods and in modules that the project has
imported. It may stand for an item class, an enum, a registered type or a function of the project.
"""

import enum
import sys
from collections.abc import Callable
from functools import partial, reduce
from types import FunctionType, MethodType
from typing import Any

import msgpack
from itemadapter import ItemAdapter
from scrapy import Item, Spider

from crawler.request_types import BY_NAME, BY_TYPE

_EXTENSION = 1
_METHOD, _PARTIAL = "method", "partial"
# By name, since only projects that use scrapy-playwright have it.
_PAGE_METHOD = "scrapy_playwright.page:PageMethod"


class DamagedEntry(Exception):
    pass


class UnknownName(DamagedEntry):
    """A method, a function or a type that another version of the project may have."""

    def __init__(self, name: str) -> None:
        super().__init__(f"this worker has no {name}")
        self.name = name


def pack(value: object, spider: Spider) -> bytes:
    """Raises TypeError, which says what it cannot take."""
    default = partial(_to_extension, spider)
    packed: bytes = msgpack.packb(
        value, default=default, strict_types=True, unicode_errors="surrogatepass"
    )
    return packed


def unpack(data: bytes, spider: Spider | None) -> Any:
    """With no spider, all but MessagePack's own types stay packed."""
    hook = partial(_from_extension, spider) if spider else msgpack.ExtType
    return msgpack.unpackb(
        data, ext_hook=hook, strict_map_key=False, unicode_errors="surrogatepass"
    )


def method_name(method: Any, spider: Spider) -> str | None:
    """None unless it is one of the spider's."""
    if getattr(spider, name := getattr(method, "__name__", ""), None) == method:
        return name
    for name in dir(type(spider)):  # Under a decorator or an alias.
        if callable(getattr(type(spider), name, None)) and getattr(spider, name) == method:
            return name
    return None


def method_named(name: str, spider: Spider) -> Any:
    if not callable(method := getattr(spider, name, None)):
        raise UnknownName(name)
    return method


def path_of(kind: type | FunctionType) -> str:
    if kind.__name__ == "<lambda>":
        raise TypeError("a lambda")
    if "<locals>" in kind.__qualname__:
        raise TypeError(f"a {kind.__name__}, defined inside a function")
    return f"{kind.__module__}:{kind.__qualname__}"


def loaded(path: str) -> Any:
    module, _, name = path.partition(":")
    try:
        return reduce(getattr, name.split("."), sys.modules[module])
    except (KeyError, AttributeError):
        raise UnknownName(path) from None


def _to_extension(spider: Spider, value: Any) -> object:
    kind = type(value)
    parts: list[Any]
    if conversion := BY_TYPE.get(kind):
        parts = [conversion.name, conversion.encode(value)]
    elif isinstance(value, enum.Enum):
        parts = [path_of(kind), value.value]
    elif isinstance(value, str):  # Such as what lxml returns.
        return str(value)
    elif isinstance(value, Item) or (ItemAdapter.is_item(value) and not isinstance(value, dict)):
        parts = [path_of(kind), dict(ItemAdapter(value))]
    elif _is_named_tuple(kind):
        parts = [path_of(kind), list(value)]
    elif _is_page_method(kind):
        parts = [path_of(kind), [value.method, value.args, value.kwargs]]
    elif kind is partial:
        parts = [_PARTIAL, [value.func, value.args, value.keywords]]
    elif kind in (MethodType, FunctionType) and (name := method_name(value, spider)):
        parts = [_METHOD, name]
    elif kind is FunctionType:
        parts = [path_of(value), None]
        if not _is_projects_function(value, spider):
            raise TypeError(f"{value.__name__}, a function from outside the spider's package")
    elif isinstance(value, type):
        raise TypeError(f"the class {value.__name__}")
    else:
        raise TypeError(f"a {kind.__name__}")
    return msgpack.ExtType(_EXTENSION, pack(parts, spider))


def _from_extension(spider: Spider, code: int, data: bytes) -> object:
    name, value = unpack(data, spider)
    return reader_of(name, spider)(value)


def reader_of(name: str, spider: Spider) -> Callable[[Any], object]:
    """What makes a value of the type of that name. Raises UnknownName."""
    if conversion := BY_NAME.get(name):
        return conversion.decode
    if name == _METHOD:
        return partial(method_named, spider=spider)
    if name == _PARTIAL:
        return partial(_call_object, partial)
    found = loaded(name)
    if _is_projects_function(found, spider):
        return lambda _: found
    if not isinstance(found, type):
        raise UnknownName(name)
    kind: Any = found
    if issubclass(found, enum.Enum):
        return found
    if hasattr(kind, "__dataclass_fields__"):
        return partial(_dataclass_from, kind)
    if ItemAdapter.is_item_class(kind):
        return lambda fields: kind(**fields)
    if _is_named_tuple(kind):
        return lambda values: kind(*values)
    if _is_page_method(kind):
        return partial(_call_object, kind)
    raise UnknownName(name)


def _call_object(kind: Any, parts: list[Any]) -> object:
    """A `partial` or a `PageMethod`, which only holds the call."""
    function, arguments, keywords = parts
    return kind(function, *arguments, **keywords)


def _dataclass_from(kind: type[Any], fields: dict[str, Any]) -> object:
    item = object.__new__(kind)  # __init__ may not take all fields.
    for field, content in fields.items():
        object.__setattr__(item, field, content)
    return item


def _is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and hasattr(kind, "_fields")


def _is_page_method(kind: type) -> bool:
    """Not a subclass, whose arguments may be others."""
    return f"{kind.__module__}:{kind.__qualname__}" == _PAGE_METHOD


def _is_projects_function(function: object, spider: Spider) -> bool:
    """Whoever can write to Redis must not get to choose among all of Python's functions."""
    if not isinstance(function, FunctionType):
        return False
    package = function.__module__.partition(".")[0]
    is_ours = package == __name__.partition(".")[0]
    return package == type(spider).__module__.partition(".")[0] and not is_ours
