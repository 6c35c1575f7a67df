"""CPU time and memory, as Linux counts them."""

import contextlib
import os
import resource
from pathlib import Path


def cpu_seconds(bench):
    """Of Redis, and of the processes that have ended, with their children. Not of nginx."""
    ended, redis = resource.getrusage(resource.RUSAGE_CHILDREN), bench.redis.client.info("cpu")
    return ended.ru_utime + ended.ru_stime + sum(v for k, v in redis.items() if "thread" not in k)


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


def megabytes(pid):
    """Resident, in a process and those that it started."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    except OSError:
        return 0
    return pages * resource.getpagesize() / 2**20 + sum(map(megabytes, children_of(pid)))
