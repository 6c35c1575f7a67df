"""The Lua scripts, each joined with the libraries that its `--! use` line names."""

import hashlib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

_USE = "--! use "


class Script(NamedTuple):
    source: str
    sha: str


@cache
def load_script(name: str) -> Script:
    folder = files(__package__) / "lua"
    body = (folder / f"{name}.lua").read_text("utf-8")
    first_line = body.partition("\n")[0]
    used = first_line.removeprefix(_USE).split() if first_line.startswith(_USE) else []
    libraries = [(folder / "lib" / f"{each}.lua").read_text("utf-8") for each in used]
    # With this line a full Redis refuses the script before its first step.
    source = "\n".join(["#!lua", *libraries, body])
    return Script(source, hashlib.sha1(source.encode()).hexdigest())
