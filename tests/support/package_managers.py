"""Stand-ins for apt, dnf and brew, for the scripts that install things."""

import shutil


def folder_with_only(manager, parent):
    """For PATH: that package manager, which only says how it was run, and an `id` of root."""
    tools = parent / "tools"
    tools.mkdir()
    (tools / "env").symlink_to(shutil.which("env"))
    for name, body in {manager: 'echo "ran $*"', "id": "echo 0"}.items():
        (tools / name).write_text(f"#!/bin/sh\n{body}\n")
        (tools / name).chmod(0o755)
    return tools
