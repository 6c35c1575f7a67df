"""A worker's memory over many hosts; the time for a million seeds, and their bytes in Redis.

    .venv/bin/python -m benchmarks.scale [--hosts N] [--seeds N]

Linux only. All hosts are names that a stub resolver maps to 127.0.0.1.
"""

import argparse
import asyncio
import re
import tempfile
import time
from pathlib import Path

from aiohttp import web

from tests.support.bench import ROOT, Bench
from tests.support.servers import prose, unused_port

OPTIONS = {"HOST_RESOLVER": "tests.support.resolver.PrefixResolver"}


def megabytes(worker, field):
    status = Path(f"/proc/{worker.popen.pid}/status").read_text()
    return int(found[1]) // 1024 if (found := re.search(rf"{field}:\s+(\d+)", status)) else 0


async def many_hosts(bench, count):
    port, seen, marks = unused_port(), set(), []

    def url(number):
        return f"http://127.0.0.1.host{number}.test:{port}/"

    async def answer(request):
        if request.path == "/robots.txt":
            return web.Response(text="User-agent: *\nDisallow: /private\n")
        number = int(re.search(r"host(\d+)", request.host)[1])
        if number not in seen:
            seen.add(number)
            if len(seen) % (count // 10) == 0:
                marks.append(megabytes(worker, "VmRSS"))
        links = [*map(url, range(2 * number + 1, min(2 * number + 3, count))), "/about"]
        links += [f"/not-followed/{n}" for n in range(20)]
        body = prose(request.host + request.path) + "".join(f'<a href="{x}">x</a>' for x in links)
        return web.Response(text=body, content_type="text/html")

    runner = web.ServerRunner(web.Server(answer, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    worker = bench.start(
        url(0), scope="any", deny="not-followed", CONCURRENT_REQUESTS_PER_SITE=64, **OPTIONS
    )
    await asyncio.to_thread(worker.succeeds, 1800)
    await runner.cleanup()
    print(f"{len(seen):,} hosts, {len(worker.items):,} pages. MB after each tenth: {marks}")


def many_seeds(bench, count):
    site, file = bench.site({}), bench.folder / "million.txt"
    with file.open("w") as lines:
        lines.writelines(
            f"{site.url}articles/section-{n % 97}/story-{n}.html\n" for n in range(count)
        )
    bench.redis.client.flushall()
    before, started = bench.redis.client.info()["used_memory"], time.monotonic()
    worker, peak = bench.start(file, max_pages=1), 0
    while worker.popen.poll() is None and time.monotonic() - started < 1800:
        peak = max(peak, megabytes(worker, "VmHWM"))
        time.sleep(0.1)
    assert f"{count - 1:,} waiting" in worker.succeeds().log
    each = (bench.redis.client.info()["used_memory"] - before) / count
    print(f"{count:,} seeds in {time.monotonic() - started:.0f} s and {peak} MB; {each:.0f} B each")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--hosts", type=int, default=20_000)
    parser.add_argument("--seeds", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        bench.environment["PYTHONPATH"] = str(ROOT)
        try:
            if options.hosts:
                asyncio.run(many_hosts(bench, options.hosts))
            if options.seeds:
                many_seeds(bench, options.seeds)
        finally:
            bench.close()
