"""How Lua files are linked, and the room that Redis's compiler leaves them."""

import re

import pytest

from crawler.errors import CrawlError
from crawler.frontier.scripts import StatusScript
from crawler.redis_io.lua_modules import LinkError, link, load
from tests.support.driver import Driver
from tests.support.lua import FILES, SCRIPTS, code_of, compiled_functions

# Lua 5.1's limits, for one function.
MAX_LOCALS, MAX_UPVALUES = 200, 60


def linked(script, **modules):
    files = {f"p/lua/lib/{name}.lua": text for name, text in modules.items()}
    return link("script.lua", (files | {"script.lua": script}).__getitem__)


def test_a_module_runs_once_and_shares_only_what_it_returns(shared_redis):
    modules = {
        "tally": "local secret = 1\nreturn { n = 0 }",
        "a": "local tally = require('p.tally')\ntally.n = tally.n + 1\nreturn {}",
    }
    head = "local a = require('p.a')\nlocal tally = require('p.tally')\n"
    assert shared_redis.client.eval(linked(head + "return tally.n", **modules).source, 0) == 1
    with pytest.raises(Exception, match="nonexistent global variable 'secret'"):
        shared_redis.client.eval(linked(head + "return secret", **modules).source, 0)


def test_a_circle_is_refused():
    with pytest.raises(LinkError, match=r"a\.lua -> \S*b\.lua -> \S*a\.lua"):
        linked(
            "local a = require('p.a')", a="local b = require('p.b')", b="local a = require('p.a')"
        )


def test_every_file_is_used_and_every_require_is_resolved():
    scripts = [load(script.file) for script in SCRIPTS]
    assert {file for script in scripts for file in script.starts} == FILES.keys()
    assert not any(re.search(r"\brequire\b", code_of(script.source)) for script in scripts)


def test_what_a_file_takes_from_a_module_is_what_that_returns():
    """luacheck sees one file at a time, and in Lua a field that is missing is only nil."""
    taken = {}
    for text in FILES.values():
        for name, package, module in re.findall(r"local (\w+) = require\('(\w+)\.(\w+)'\)", text):
            fields = re.findall(rf"(?<![\w.]){name}\.(\w+)", code_of(text))
            taken.setdefault(f"{package}/lua/lib/{module}.lua", set()).update(fields)
    for file, fields in taken.items():
        returned = code_of(FILES[file]).rpartition("\nreturn {")[2]
        assert fields <= set(re.findall(r"(\w+) =", returned)), file


def test_the_frontier_requires_no_other_package():
    frontier = "".join(text for file, text in FILES.items() if file.startswith("frontier/"))
    assert set(re.findall(r"require\('(\w+)\.", frontier)) == {"frontier"}


async def test_an_error_names_its_file_and_line(connection):
    driver = await Driver.create(connection, 1)
    [partition] = driver.frontier.partitions
    await partition.command("SET", "capped", "not a sorted set")
    lines = FILES["frontier/lua/lib/replies.lua"].splitlines()
    [number] = [n for n, line in enumerate(lines, 1) if "'capped'" in line]
    with pytest.raises(CrawlError, match=rf"crawler/frontier/lua/lib/replies\.lua:{number}\b"):
        await partition.run(StatusScript())


def test_locals_and_upvalues_are_counted_as_the_compiler_counts_them(shared_redis):
    def script(locals_):
        names = "".join(f"local v{n} = 0\n" for n in range(locals_))
        return f"#!lua\ndo local gone = 0 end\n{names}return function() return v0 + v1 end"

    outer, inner = compiled_functions(shared_redis.client, script(MAX_LOCALS))
    assert (outer.locals, inner.upvalues) == (MAX_LOCALS, 2)
    with pytest.raises(Exception, match="local variables"):
        compiled_functions(shared_redis.client, script(MAX_LOCALS + 1))


def test_every_function_has_room_to_grow(shared_redis):
    """With -s, it shows the room that is left."""
    functions = {}
    for script in (load(each.file) for each in SCRIPTS):
        whole, *parts = compiled_functions(shared_redis.client, script.source)
        functions[f"the modules of {[*script.starts][-1]}"] = whole
        # A file's own function begins on the line before it.
        functions |= {script.locate(f"user_script:{each.line + 1}"): each for each in parts}
    for kind, limit in (("locals", MAX_LOCALS), ("upvalues", MAX_UPVALUES)):
        most, where = max((getattr(each, kind), where) for where, each in functions.items())
        print(f"{most} of {limit} {kind} at most, near {where}")
        assert most <= limit // 2, f"Split the function near {where}: it has {most} {kind}."
