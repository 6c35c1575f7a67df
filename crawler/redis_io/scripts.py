"""A call of a Lua script, with typed arguments and a typed reply."""

from functools import cache
from typing import Any, ClassVar, Generic, TypeVar, get_args

import msgpack
import msgspec
from msgspec.structs import asdict

Reply = TypeVar("Reply")


class Script(msgspec.Struct, Generic[Reply], frozen=True):
    """Subclass it for each script: `class SeedScript(Script[int], frozen=True)` returns an int.

    The script reads the fields by the same names, from `cmsgpack.unpack(ARGV[1])`, and returns one
    packed value. Structs and dicts are tables by name, tuples and lists are tables by position,
    and None is nil. It may be sent more than once, so it must be safe to repeat.
    """

    file: ClassVar[str]
    """Inside the `crawler` package."""

    def pack(self) -> bytes:
        # Lua's MessagePack has one type for text and bytes.
        return msgpack.packb(self, use_bin_type=False, default=asdict, unicode_errors="replace")

    def decode(self, reply: Any) -> Reply:
        """Override it if the reply holds bytes: they come as text, for `as_bytes`."""
        decoded: Reply = msgspec.convert(reply, _reply_type_of(type(self)))
        return decoded


def unpack_reply(packed: bytes) -> Any:
    return msgpack.unpackb(packed, unicode_errors="surrogateescape")


def as_bytes(text: str) -> bytes:
    """The bytes that a string in a reply had in Lua."""
    return text.encode(errors="surrogateescape")


@cache
def _reply_type_of(script: Any) -> Any:
    return get_args(script.__orig_bases__[0])[0]
