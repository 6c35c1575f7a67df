"""A Request as bytes that any worker can read back. Never a pickle: see carried.py."""

from typing import Any

from scrapy import Request, Spider
from scrapy.utils.request import request_from_dict

from crawler.fetch import carried
from crawler.fetch.carried import DamagedEntry, UnknownName
from crawler.fetch.download_slots import KEEPS_DELAY_KEY, SLOT_KEY, STAMP_KEY, slot_meta_in

PAGE_ITEM = "page_item"
"""The key of `meta` under which `generic`'s callback finds its page's item."""
# Set by the downloader and by us, and true only in this process. `slot_meta_in` has the rest.
_LOCAL_META = {
    SLOT_KEY,
    STAMP_KEY,
    "download_latency",
    KEEPS_DELAY_KEY,
    "skip_dupefilter_once",
    PAGE_ITEM,
}
_ROLES = ("callback", "errback")
_UNLISTED = "vars(request)"


class NotSerialisable(Exception):
    pass


def encode_request(request: Request, spider: Spider) -> bytes:
    fields = {name: getattr(request, name) for name in request.attributes}
    fields.pop("parent_id", None)  # A number that only this process knows.
    fields["headers"] = dict(request.headers)
    fields["meta"] = {k: v for k, v in request.meta.items() if k not in _LOCAL_META}
    fields["meta"].update(slot_meta_in(request.meta))
    for role in _ROLES:
        if function := fields[role]:
            fields[role] = carried.method_name(function, spider) or function
    fields = {
        name: value for name, value in fields.items() if value or name not in Request.attributes
    }
    if type(request) is not Request:
        try:
            fields["_class"] = carried.path_of(type(request))
        except TypeError as error:
            raise NotSerialisable(f"its class is {error}") from None
        if own := _unlisted_attributes(request):
            fields[_UNLISTED] = own
    try:
        return carried.pack(fields, spider)
    except (TypeError, ValueError, RecursionError):
        raise NotSerialisable(_culprit(fields, spider)) from None


def decode_request(payload: bytes, spider: Spider) -> Request:
    """Raises DamagedEntry, as UnknownName if another version of the project may read it."""
    try:
        fields = carried.unpack(payload, spider)
        kind = carried.loaded(fields["_class"]) if "_class" in fields else Request
        if not issubclass(kind, Request):
            raise TypeError(f"{kind.__name__} is not a Request")
        fields["_class"] = kind
        for role in _ROLES:
            if isinstance(name := fields.get(role), str):
                fields[role] = carried.method_named(name, spider)
        request = request_from_dict(fields)
        if _UNLISTED in fields:
            vars(request).update(fields[_UNLISTED])
        return request
    except UnknownName:
        raise
    except Exception as error:  # Whatever is wrong with it, one entry must not stop the crawl.
        raise DamagedEntry(f"{type(error).__name__}: {error}") from error


def plain_meta(payload: bytes) -> dict[Any, Any]:
    """The texts and numbers in its `meta`, even if this worker cannot read the rest."""
    try:
        meta = carried.unpack(payload, None).get("meta", {})
        return {key: value for key, value in meta.items() if isinstance(value, str | int | None)}
    except Exception:  # As in `decode_request`, which reports it.
        return {}


def knows(name: str, spider: Spider) -> bool:
    """Whether this worker has what an UnknownName has named."""
    if ":" not in name:
        return callable(getattr(spider, name, None))
    try:
        return bool(carried.reader_of(name, spider))
    except UnknownName:
        pass
    try:
        return issubclass(carried.loaded(name), Request)
    except (UnknownName, TypeError):
        return False


def _unlisted_attributes(request: Request) -> dict[str, Any]:
    """Many a subclass, such as scrapy-selenium's, does not add its own to `attributes`."""
    return {
        name: value
        for name, value in getattr(request, "__dict__", {}).items()
        if not (name.startswith("_") or name in request.attributes or hasattr(Request, name))
    }


def _culprit(fields: dict[str, Any], spider: Spider) -> str:
    for name, value in fields.items():
        parts = {f"{name}[{k!r}]": [k, v] for k, v in value.items()} if type(value) is dict else {}
        for where, part in (parts or {name: value}).items():
            try:
                carried.pack(part, spider)
            except TypeError as error:
                return f"its {name} is {error}" if name in _ROLES else f"{where} holds {error}"
            except (ValueError, RecursionError):
                return f"{where} is nested too deeply, or holds itself"
    return "it is too large"
