import pytest

from tests.support.bench import ROOT
from tests.support.package_managers import folder_with_only


@pytest.mark.parametrize(
    ("manager", "package"),
    [("apt-get", "lua-check"), ("brew", "luacheck"), ("luarocks", "luacheck")],
)
def test_luacheck_is_installed_only_if_there_is_none(bench, manager, package):
    tools = folder_with_only(manager, bench.folder)
    script = ("/bin/sh", ROOT / "scripts/install-luacheck.sh")
    last = bench.run(*script, env={"PATH": str(tools)}).succeeds().log.splitlines()[-1]
    assert last.startswith("ran install") and last.endswith(package)
    (tools / "luacheck").symlink_to("/bin/sh")
    assert bench.run(*script, env={"PATH": str(tools)}).succeeds().log == ""
