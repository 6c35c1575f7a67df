"""What must be installed, and what ends a benchmark."""

import os
import shutil
import signal
import sys
from pathlib import Path


class BenchError(Exception):
    pass


def exit_on_signals():
    """So that the servers are stopped."""
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))


def installed(path, package):
    if not path or not Path(path).exists():
        raise BenchError(f"Debian's package {package} is missing: sudo apt install {package}")
    return Path(path)


def program(name):
    return installed(shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin"), name)
