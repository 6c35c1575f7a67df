"""Finds the project's Lua, and reads what Redis's compiler makes of it."""

import importlib
import pkgutil
import re
import struct
from typing import NamedTuple

from crawler import frontier, state
from crawler.redis_io.scripts import Script
from tests.support.bench import ROOT

PACKAGE = ROOT / "crawler"
FILES = {str(path.relative_to(PACKAGE)): path.read_text() for path in PACKAGE.rglob("*.lua")}


def _scripts():
    for package in (frontier, state):
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            for value in vars(importlib.import_module(module.name)).values():
                if isinstance(value, type) and issubclass(value, Script) and hasattr(value, "file"):
                    yield value


SCRIPTS = sorted(set(_scripts()), key=lambda script: script.file)


def code_of(text):
    """Without its comments, and with its strings empty."""
    return re.sub(r"'[^'\n]*'|--.*", lambda found: "''" if found[0][0] == "'" else "", text)


class Function(NamedTuple):
    line: int
    locals: int
    """The most that are in scope at once."""
    upvalues: int


def compiled_functions(client, source):
    """Read from the bytecode, as Lua 5.1's ldump.c writes it. The first is the whole script."""
    body = source.partition("\n")[2]
    dump = client.eval(f"return string.dump(function()\n{body}\nend)", 0)
    assert dump[:12] == b"\x1bLuaQ\x00\x01\x04\x08\x04\x08\x00"
    at, functions = 12, []

    def take(layout):
        nonlocal at
        values = struct.unpack_from(f"<{layout}", dump, at)
        at += struct.calcsize(f"<{layout}")
        return values[0] if len(values) == 1 else values

    def string():
        return take(f"{take('Q')}s")

    def function():
        string()
        line, _, upvalues = take("iiB3x")
        take(f"{4 * take('i')}x")  # Instructions.
        for _ in range(take("i")):
            constant = {0: lambda: None, 1: lambda: take("?"), 3: lambda: take("d"), 4: string}
            constant[take("B")]()
        for _ in range(take("i")):
            function()
        take(f"{4 * take('i')}x")  # Their lines.
        scopes = [(string(), *take("ii"))[1:] for _ in range(take("i"))]
        for _ in range(take("i")):
            string()
        in_scope = (sum(start <= pc <= end for start, end in scopes) for pc, _ in scopes)
        functions.append(Function(line, max(in_scope, default=0), upvalues))

    function()
    return functions[::-1]
