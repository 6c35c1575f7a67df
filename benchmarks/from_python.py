"""Times `crawler.crawl` against the command, on a manual: python -m benchmarks.from_python SITE"""

import argparse
import contextlib
import json
import re
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.bench.crawlers import PARALLEL
from benchmarks.bench.nginx import Nginx
from benchmarks.bench.sites import MANUALS, manual
from tests.support.bench import Bench

LOOP = """
import asyncio, json, sys, crawler, msgspec

def use(page):
    file.write(msgspec.json.encode(page.item | {{"{field}": page.{field}}}) + b"\\n")

async def main():
    async for page in pages:
        use(page)

pages, file = crawler.crawl(**json.loads(sys.argv[1])), open("pages.jsonl", "wb")
{loop}
file.close()
"""
FOR, ASYNC_FOR = "for page in pages: use(page)", "asyncio.run(main())"


def command(bench, arguments, **more):
    return bench.start(**arguments | more | PARALLEL)


def python(bench, arguments, loop=FOR, field="text", **more):
    settings = PARALLEL | {"REDIS_URL": bench.redis.url}
    given = json.dumps(arguments | more | {"delay": 0, "settings": settings})
    program = LOOP.format(loop=loop, field=field)
    return bench.run(sys.executable, "-c", program, given, feed=bench.folder / "pages.jsonl")


WAYS = {
    "command": command,
    "for": python,
    "async for": lambda *given: python(*given, loop=ASYNC_FOR),
    "command, markdown=true": lambda *given: command(*given, markdown=True),
    "for, markdown=True": lambda *given: python(*given, field="markdown", markdown=True),
    "for, page.markdown": lambda *given: python(*given, field="markdown"),
}


def megabytes(pid):
    """Of a process and all that it has started, with what they share counted once."""
    with contextlib.suppress(psutil.Error):
        family = [(first := psutil.Process(pid)), *first.children(recursive=True)]
        return sum(each.memory_full_info().pss for each in family) / 1e6
    return 0


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def trial(site, way, max_pages):
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Bench(Path(folder))) as bench:
        server = Nginx(bench, site)
        allow = "^" + re.escape(server.prefix)
        arguments = {"seeds": server.seeds[0], "allow": allow, "max_pages": max_pages}
        began, cpu_before, peak = time.monotonic(), cpu_seconds(), 0
        process = way(bench, arguments)
        while process.popen.poll() is None:
            peak = max(peak, megabytes(process.popen.pid))
            time.sleep(0.1)
        seconds, cpu = time.monotonic() - began, cpu_seconds() - cpu_before
        return len(process.succeeds().items), seconds, cpu, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", choices=MANUALS)
    parser.add_argument("--max-pages", type=int)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--ways", type=int, default=len(WAYS), help="only so many, from the first")
    options = parser.parse_args()
    site, ways = manual(options.site, False), list(WAYS.items())[: options.ways]
    runs = [[trial(site, way, options.max_pages) for _, way in ways] for _ in range(options.runs)]
    for (name, _), figures in zip(ways, zip(*runs, strict=True), strict=True):
        pages, seconds, cpu, peak = map(statistics.median, zip(*figures, strict=True))
        print(f"{name:24}{pages:7.0f} pages {seconds:6.1f} s {cpu:6.2f} s of CPU {peak:5.0f} MB")


if __name__ == "__main__":
    main()
