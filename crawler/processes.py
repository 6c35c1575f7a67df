"""What this process may use, and starting Python in another."""

import asyncio
import contextlib
import os
import resource
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from functools import cache

from crawler.namesakes import for_child

# A third reader would only wait for its worker.
MOST_READERS = 2


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def most_readers(workers: int = 1) -> int:
    """For each of so many workers on this machine.

    A worker that has more than one core waits for its readers often enough to share its own.
    """
    return MOST_READERS if usable_cores() // workers > 1 else 0


@cache
def most_requests() -> int:
    """That fit in the limit on open files, once it is raised, with idle and closing sockets."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10_000 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    return max((resource.getrlimit(resource.RLIMIT_NOFILE)[0] - 64) // 3, 2)


def python_command(module: str) -> list[str]:
    return [sys.executable, "-P", "-m", module]


def scrapy_command(
    words: Sequence[str], arguments: Mapping[str, object], settings: Mapping[str, object]
) -> list[str]:
    command = [*python_command("scrapy.cmdline"), *words]
    for flag, pairs in (("-a", arguments), ("-s", settings)):
        command += [word for name, value in pairs.items() for word in (flag, f"{name}={value}")]
    return command


def python_environment() -> dict[str, str]:
    """So that a child finds the same project and modules as this process."""
    return {**os.environ, **for_child([*filter(None, sys.path)])}


@contextlib.asynccontextmanager
async def piped(
    module: str, *arguments: str, channel: int | None = None
) -> AsyncIterator[asyncio.subprocess.Process]:
    """With pipes for its three streams, or a socket's `channel` for its input and its output.

    It does not outlive the block.
    """
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *python_command(module),
        *arguments,
        env=python_environment(),
        stdin=channel or pipe,
        stdout=channel or pipe,
        stderr=pipe,
        start_new_session=True,  # Ctrl-C is the parent's to handle.
    )
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), 1)
