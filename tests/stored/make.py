"""Has a release leave jobs half done, and stores them beside this file under its commit's name.

    FAKETIME=-5y FAKETIME_DONT_FAKE_MONOTONIC=0 \\
    LD_PRELOAD="$(dpkg -L libfaketime | grep libfaketime.so) libc.so.6" \\
    .venv/bin/python -m tests.stored.make CHECKOUT

CHECKOUT is a checkout of the release in which `make setup` has run. Redis keeps times as dates, so
the clock is set back: then every lease and retry is overdue, whatever the date of a test.
Preloading libc keeps out Redis's jemalloc, which hangs under libfaketime.
"""

import gzip
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import msgpack

from tests.stored import commands, sites, snapshots
from tests.support.bench import Bench
from tests.support.servers import Answer, wait_until


def opic(bench, start):
    site = sites.guide(bench)
    start(max_pages=4).succeeds()
    return answered_by(site)


def partitions(bench, start):
    ring = sites.ring(bench)
    start(max_pages=9).succeeds()
    assert len(bench.redis.client.keys("*:queue:*")) > 1
    assert len(bench.redis.client.keys("*:graph")) > 1
    return answered_by(*ring)


def topical(bench, start):
    site = sites.magazine(bench)
    start(max_pages=9).succeeds()
    assert bench.redis.client.keys("*:model")
    return answered_by(site)


def hybrid(bench, start):
    site = sites.handbook(bench)
    start(max_pages=3).succeeds()
    assert site.paths == ["/", "/a", "/b"]
    return answered_by(site)


def recrawl(bench, start):
    site = sites.gazette(bench)
    start(max_pages=5).succeeds()
    start().succeeds()
    assert "unchanged" in [line.change for line in bench.page_log()]
    return answered_by(site)


def spider(bench, start):
    site = sites.shop(bench)
    site.pages["/flaky"] = Answer(status=500)
    worker = start(CRAWL_MAX_PAGES=3)
    site.wait_for("/flaky", "/first")
    worker.popen.terminate()
    worker.succeeds()
    assert bench.redis.client.keys("*:later")
    return answered_by(site)


def login(bench, start):
    site = sites.club(bench)
    start(max_pages=4).succeeds()
    return answered_by(site)


def form(bench, start):
    site = sites.register(bench)
    start(max_pages=12).succeeds()
    assert bench.redis.client.keys("*:form:*:*")
    return answered_by(site)


def killed(bench, start):
    site, client, held = sites.archive(bench), bench.redis.client, ["/1", "/3", "/4"]
    with site.holding(*held):
        worker = start(max_pages=7)
        wait_until(lambda: len(site.paths) == 7)
        [leases] = client.keys("*:leases")
        wait_until(lambda: client.hlen(leases) == len(held))
        worker.popen.send_signal(signal.SIGKILL)
        worker.popen.wait()
        return answered_by(site)


def answered_by(*servers):
    return [
        site.origin + asked.path
        for site in servers
        for asked in site.log
        if asked.path != "/robots.txt" and asked.answered <= time.monotonic()
    ]


def hide_machine(client):
    """Takes its name out of the list of workers, and its folders out of the list of feeds."""
    for key in client.keys("*:job:members"):
        for worker, packed in client.hgetall(key).items():
            (unpacker := msgpack.Unpacker()).feed(packed)
            heartbeat, _, label = unpacker
            fields = (heartbeat, "somewhere, process 1", label)
            client.hset(key, worker, b"".join(map(msgpack.packb, fields)))
    for key in client.keys("*:job:feeds"):
        client.delete(key)


def store(job, checkout):
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        try:
            bench.environment |= {"PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": "1"}
            seen = job(bench, partial(commands.start, bench, checkout / ".venv/bin", job.__name__))
            hide_machine(bench.redis.client)
            files = snapshots.files_of(bench, seen)
        finally:
            bench.close()
    for name, content in files.items():
        plain = gzip.decompress(content) if name.endswith(".gz") else content
        for private in (folder, str(checkout), f"{socket.gethostname()}, process"):
            assert private.encode() not in plain, f"{name} holds {private}"
    return files


def main():
    if len(sys.argv) != 2 or "FAKETIME" not in os.environ:
        sys.exit(__doc__)
    checkout = Path(sys.argv[1]).resolve()
    commit = subprocess.check_output(["git", "-C", checkout, "rev-parse", "HEAD"], text=True)
    jobs = [opic, partitions, topical, hybrid, recrawl, spider, login, form, killed]
    print(snapshots.write(commit[:7], {job.__name__: store(job, checkout) for job in jobs}))


if __name__ == "__main__":
    main()
