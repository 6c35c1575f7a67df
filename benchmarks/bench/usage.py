"""CPU time and memory, as Linux counts them."""

import contextlib
import ctypes
import os
import re
import resource
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def cpu_seconds(bench):
    """Of Redis, and of the processes that have ended, with their children. Not of nginx."""
    ended, redis = resource.getrusage(resource.RUSAGE_CHILDREN), bench.redis.client.info("cpu")
    return ended.ru_utime + ended.ru_stime + sum(v for k, v in redis.items() if "thread" not in k)


def adopt_orphans():
    """Chromium leaves some. Their CPU time counts only if this process gets them and `reap`s."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def reap(pids):
    for pid in pids:
        os.waitpid(int(pid), os.WNOHANG)


def stolen_seconds():
    """For how long the host of a virtual machine has kept its average core waiting."""
    ticks = int(Path("/proc/stat").read_text().split()[8])
    return ticks / os.sysconf("SC_CLK_TCK") / os.cpu_count()


def children_of(pid):
    children = set()
    with contextlib.suppress(OSError):  # It has just ended.
        for file in Path(f"/proc/{pid}/task").glob("*/children"):
            children.update(file.read_text().split())
    return children


def megabytes(pid, kind="Rss"):
    """In a process and those that it started. "Pss" counts what they share only once."""
    try:
        found = re.search(rf"{kind}:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())
    except OSError:
        return 0
    own = int(found[1]) / 1024 if found else 0
    return own + sum(megabytes(child, kind) for child in children_of(pid))
