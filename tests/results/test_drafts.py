import os
import subprocess
import sys

import pytest

from crawler.results.exports.order import writing

KILLED = """
import os, pathlib, sys
from crawler.results.exports.drafts import Draft
Draft(pathlib.Path(sys.argv[1])).file.write(bytes(100_000))
os.kill(os.getpid(), 9)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has files without a name.")
def test_a_killed_export_leaves_nothing(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path / "out"]).returncode == -9
    assert not list(tmp_path.iterdir())


def test_an_abandoned_draft_is_removed_and_a_living_one_is_not(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    (tmp_path / ".crawlrank-123.part").touch()
    with writing(tmp_path / "a") as first, writing(tmp_path / "b") as second:
        first.write(b"1")
        second.write(b"2")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"1", "b": b"2"}
