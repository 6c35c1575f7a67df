"""Links a Lua script with the modules that it requires, since Redis has no `require`.

`local hosts = require('frontier.hosts')`, on a line of its own, names
crawler/frontier/lua/lib/hosts.lua. Each module runs once for each call of the script, after those
that it requires, in a function of its own. So it shares only what it returns, and has Lua's 200
local names to itself. A line `--! flags no-writes` in a script gives Redis its flags.
"""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_REQUIRE = re.compile(r"^(local \w+ = )require\('(\w+\.\w+)'\)$", re.MULTILINE)
_FLAGS = re.compile(r"^--! flags (.*)", re.MULTILINE)
_LINE_IN_ERROR = re.compile(r"@?user_script:(\d+)")


class LinkError(Exception):
    pass


@dataclass(frozen=True)
class LinkedScript:
    source: str
    sha: str
    starts: dict[str, int]
    """Each of its files, in order, with how many lines of the source come before it."""

    def locate(self, error: str) -> str:
        """Redis's error message, with files and their lines in place of lines of the source."""
        return _LINE_IN_ERROR.sub(lambda found: self._origin_of(int(found[1])), error)

    def _origin_of(self, line: int) -> str:
        file = [file for file, start in self.starts.items() if start < line][-1]
        return f"crawler/{file}:{line - self.starts[file]}"


@cache
def load(file: str) -> LinkedScript:
    """`file` is a path inside the `crawler` package, which may be zipped."""
    return link(file, _read)


@cache
def _read(path: str) -> str:
    return files("crawler").joinpath(path).read_text("utf-8")


@cache
def _resolved(text: str) -> tuple[list[str], list[str]]:
    """The modules that it requires, and its lines with their variables. Scripts share most."""
    modules = [module for _, module in _REQUIRE.findall(text)]
    return modules, _REQUIRE.sub(lambda found: found[1] + _variable_of(found[2]), text).splitlines()


def link(file: str, read: Callable[[str], str]) -> LinkedScript:
    # With this line a full Redis refuses the script before its first step, unless a flag allows it.
    flags = _FLAGS.search(read(file))
    lines = [f"#!lua flags={flags[1]}" if flags else "#!lua"]
    starts: dict[str, int] = {}

    def add(path: str, opening: str, closing: str, importers: tuple[str, ...]) -> None:
        if path in importers:
            raise LinkError(f"Lua modules require each other: {' -> '.join([*importers, path])}")
        if path in starts:
            return
        modules, own_lines = _resolved(read(path))
        for module in modules:
            wrapping = f"local {_variable_of(module)} = (function()", "end)()"
            add(_file_of(module), *wrapping, importers=(*importers, path))
        lines.append(opening)
        starts[path] = len(lines)
        lines.extend([*own_lines, closing])

    add(file, "return (function()", "end)()", importers=())
    source = "\n".join(lines)
    return LinkedScript(source, hashlib.sha1(source.encode()).hexdigest(), starts)


def _file_of(module: str) -> str:
    package, name = module.split(".")
    return f"{package}/lua/lib/{name}.lua"


def _variable_of(module: str) -> str:
    return "__" + module.replace(".", "__")
