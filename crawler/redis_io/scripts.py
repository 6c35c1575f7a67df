"""The Lua scripts, each joined with the libraries that its `--! use` line names."""

import hashlib
import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Script(NamedTuple):
    source: str
    sha: str


@cache
def load_script(name: str) -> Script:
    folder = files("crawler.frontier") / "lua"
    body = (folder / f"{name}.lua").read_text("utf-8")
    declared = dict(re.findall(r"^--! (use|flags) (.*)", body, re.MULTILINE))
    used = declared.get("use", "").split()
    libraries = [(folder / "lib" / f"{each}.lua").read_text("utf-8") for each in used]
    # With this line a full Redis refuses the script before its first step, unless a flag allows it.
    shebang = f"#!lua flags={declared['flags']}" if "flags" in declared else "#!lua"
    source = "\n".join([shebang, *libraries, body])
    return Script(source, hashlib.sha1(source.encode()).hexdigest())
