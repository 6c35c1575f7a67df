"""What must be installed, and the error that ends a benchmark."""

import os
import shutil
from pathlib import Path


class BenchError(Exception):
    pass


def installed(path, package):
    if not path or not Path(path).exists():
        raise BenchError(f"Debian's package {package} is missing: sudo apt install {package}")
    return Path(path)


def program(name):
    return installed(shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin"), name)
