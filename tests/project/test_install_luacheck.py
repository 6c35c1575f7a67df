import shutil

import pytest

from tests.support.bench import ROOT


@pytest.mark.parametrize(
    ("manager", "package"),
    [("apt-get", "lua-check"), ("brew", "luacheck"), ("luarocks", "luacheck")],
)
def test_luacheck_is_installed_only_if_there_is_none(bench, manager, package):
    tools = bench.folder / "tools"
    tools.mkdir()
    (tools / "env").symlink_to(shutil.which("env"))
    for name, body in {manager: 'echo "ran $*"', "id": "echo 0"}.items():
        (tools / name).write_text(f"#!/bin/sh\n{body}\n")
        (tools / name).chmod(0o755)
    script = ("/bin/sh", ROOT / "scripts/install-luacheck.sh")
    last = bench.run(*script, env={"PATH": str(tools)}).succeeds().log.splitlines()[-1]
    assert last.startswith("ran install") and last.endswith(package)
    (tools / "luacheck").symlink_to("/bin/sh")
    assert bench.run(*script, env={"PATH": str(tools)}).succeeds().log == ""
