"""Crawls a generated web while workers are killed and paused, Redis crashes and the power fails.

    .venv/bin/python -m benchmarks.fault_run [--seed N] [--partitions N] [--cluster]

Hosts also have spells in which they answer every URL with one challenge page, or with 502. Each
kind of fault has an option that says how many there are, such as `--walls 0`.

On a Cluster, primaries are killed in place of Redis, and slots move, to a new node too.

Exits non-zero if a page is lost, a delay is broken or OPIC's cash is not conserved. Each gap
under the delay is printed with the two requests' workers and the faults that came before.
"""

import argparse
import asyncio
import random
import re
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from aiohttp import web

from benchmarks.fault_gaps import Listener, Timeline
from crawler.frontier.frontier import Frontier
from crawler.frontier.jobs import Jobs
from crawler.frontier.keys import Keys
from crawler.redis_io.address import RedisAddress
from crawler.redis_io.connection import Connection
from crawler.redis_io.topology import slot_of
from tests.support.bench import BIN, Bench
from tests.support.cash import total_cash
from tests.support.clusters import RedisCluster, is_in_sync
from tests.support.power import Power
from tests.support.servers import unused_port, wait_until

HOSTS, DELAY, LEASE, WORKERS = 40, 0.2, 3, 4
TIME_LIMIT = 900
SPELL_SECONDS = 10
WALL = (
    "<title>One moment, please</title><h1>Checking your browser</h1>"
    "<p>This takes a few seconds. You will then be sent on to the page that you asked for."
)


class Web:
    def __init__(self, pages, seed):
        self.pages, self.seed, self.port = pages, seed, unused_port()
        self.timeline, self.listeners = Timeline(DELAY), {}
        self.served = 0
        self.spells = {}
        """By host: until when it gives which status, and which text, for every page."""
        self.turned_away = 0

    def begin_spell(self, host, status, text):
        self.spells[f"127.0.2.{host + 1}"] = time.monotonic() + SPELL_SECONDS, status, text

    async def outlast_spells(self):
        ends = (until for until, _, _ in self.spells.values())
        await asyncio.sleep(max(ends, default=0) - time.monotonic())

    def url(self, page):
        return f"http://127.0.2.{page % HOSTS + 1}:{self.port}/{page}"

    async def start(self):
        self.runner = web.ServerRunner(web.Server(self.answer, access_log=None))
        await self.runner.setup()
        for address in (f"127.0.2.{host + 1}" for host in range(HOSTS)):
            self.listeners[address] = Listener((address, self.port))
            await web.SockSite(self.runner, self.listeners[address]).start()

    async def answer(self, request):
        host, worker = request.url.host, request.headers["User-Agent"].partition("+")[2].rstrip(")")
        arrived = self.listeners[host].arrivals[request.protocol.peername]
        self.timeline.note_request(host, arrived, int(worker), str(request.url))
        if request.path == "/robots.txt":
            return web.Response(status=404)
        until, status, text = self.spells.get(host, (0, None, None))
        if time.monotonic() < until:
            self.turned_away += 1
            return web.Response(status=status, text=text, content_type="text/html")
        self.served += 1
        page = int(request.path[1:])
        rng = random.Random(f"{self.seed} {page}")
        children = range(3 * page + 1, min(3 * page + 4, self.pages))
        targets = [*children, *rng.sample(range(self.pages), rng.randrange(6))]
        await asyncio.sleep(rng.random() * 0.04)
        links = "".join(f'<a href="{self.url(target)}">{target}</a>' for target in targets)
        return web.Response(text=f"<title>{page}</title>{links}", content_type="text/html")


class Storm:
    def __init__(self, bench, site, options):
        self.bench, self.site, self.options = bench, site, options
        self.rng = random.Random(options.seed)
        if options.cluster:
            self.redis = bench.own(RedisCluster(bench.folder, replicas=True, node_timeout=3000))
        else:
            self.redis = bench.another_redis("--appendonly", "yes")
        self.power, self.codes = Power(bench), []
        self.workers, self.note = [], site.timeline.note_fault
        self.running = [self.start_worker() for _ in range(WORKERS)]

    def start_worker(self):
        worker = self.bench.start(
            self.site.url(0),
            command=self.power.command,
            job="storm",
            scope="any",
            REDIS_URL=self.redis.url,
            DOWNLOAD_DELAY=DELAY,
            CONCURRENT_REQUESTS_PER_DOMAIN=1,
            LEASE_SECONDS=LEASE,
            FRONTIER_PARTITIONS=self.options.partitions,
            CRAWL_CONTACT=len(self.workers),
        )
        self.workers.append(worker)
        return worker

    async def blow(self):
        options, rng = self.options, self.rng
        faults = [self.kill] * options.kills + [self.pause] * options.pauses
        faults += [self.fail_over if options.cluster else self.restart_redis] * options.restarts
        faults += [self.move_slot] * options.moves * options.cluster
        faults += [self.cut_power] * options.power_cuts
        faults += [self.wall] * options.walls + [self.bad_gateway] * options.bad_gateways
        rng.shuffle(faults)
        for number, fault in enumerate(faults, 1):
            while self.site.served < 0.9 * options.pages * number / len(faults) and self.is_on:
                await asyncio.sleep(0.01)
            await fault(rng.randrange(WORKERS))
        await self.wait_for_the_end()
        if options.walls:
            await self.retry_walled()

    @property
    def is_on(self):
        return any(worker.popen.poll() is None for worker in self.running)

    async def wait_for_the_end(self):
        while self.is_on:
            await asyncio.sleep(0.1)

    async def retry_walled(self):
        """A wall may fail the URLs that meet it, so long as they can be retried."""
        await self.site.outlast_spells()
        self.codes = [worker.popen.returncode for worker in self.running]
        retry = ("frontier", "retry", "--job", "storm", "-s", f"REDIS_URL={self.redis.url}")
        await asyncio.to_thread(self.bench.run(BIN / "crawlrank", *retry).succeeds)
        self.running = [self.start_worker() for _ in range(WORKERS)]
        await self.wait_for_the_end()

    async def cut_power(self, _):
        """Of the workers' machine. Redis is on another, and forgets nothing."""
        self.note("the workers' power is cut")
        await asyncio.to_thread(self.power.cut, self.running, self.rng)
        self.running = [await asyncio.to_thread(self.start_worker) for _ in range(WORKERS)]

    async def wall(self, _):
        self.site.begin_spell(self.rng.randrange(HOSTS), 200, WALL)

    async def bad_gateway(self, _):
        self.site.begin_spell(self.rng.randrange(HOSTS), 502, "<title>Bad Gateway</title>")

    async def kill(self, place):
        self.note("killed", self.workers.index(self.running[place]))
        self.running[place].popen.kill()
        self.running[place] = await asyncio.to_thread(self.start_worker)

    async def pause(self, place):
        worker = self.running[place]

        def resume():
            self.note("resumed", self.workers.index(worker))
            worker.popen.send_signal(signal.SIGCONT)

        self.note("paused", self.workers.index(worker))
        worker.popen.send_signal(signal.SIGSTOP)
        asyncio.get_running_loop().call_later(LEASE + 1.5, resume)

    async def restart_redis(self, _):
        self.note("Redis is killed")
        await asyncio.to_thread(self.redis.kill)
        await asyncio.sleep(1)
        await asyncio.to_thread(self.redis.start)
        self.note("Redis is back")

    async def fail_over(self, _):
        """Of a primary that has a replica. It comes back as that one's replica."""
        cluster = self.redis

        def kill_and_restart():
            primary = self.rng.choice(list(cluster.replica_of))
            self.note("a primary is killed")
            primary.kill()
            replica = cluster.replica_of.pop(primary)
            wait_until(lambda: replica.client.info("replication")["role"] == "master")
            self.note("its replica has taken over")
            primary.start()
            wait_until(lambda: is_in_sync(primary) and cluster.is_well(3))
            cluster.replica_of[replica] = primary

        await asyncio.to_thread(kill_and_restart)

    async def move_slot(self, _):
        cluster = self.redis

        def move():
            if len(cluster.nodes) == 6:
                cluster.add_node()
            slot = slot_of(Keys("storm", "").of(self.rng.randrange(16), ""))
            primaries = [*cluster.replica_of, cluster.nodes[-1]]
            primaries.remove(cluster.owner_of(slot))
            self.note("a slot begins to move")
            cluster.move_slot(slot, self.rng.choice(primaries), halfway=lambda: time.sleep(0.05))
            self.note("the slot has moved")

        await asyncio.to_thread(move)


async def cash_and_counts(url):
    connection = Connection(RedisAddress(url), outage_seconds=0)
    frontier = Frontier(connection, await Jobs(connection).get("storm"))
    await frontier.refresh_status()
    cash = await total_cash(frontier)
    await connection.close()
    return cash, frontier.counts


async def run(bench, options):
    site = Web(options.pages, options.seed)
    await site.start()
    started, storm = time.monotonic(), Storm(bench, site, options)
    await asyncio.wait_for(storm.blow(), TIME_LIMIT)
    seconds = time.monotonic() - started
    await site.runner.cleanup()

    items = [item for worker in storm.workers for item in worker.items]
    done = [line for line in bench.page_log() if line.result == "done"]
    # A page's title is its number, so a wall that was stored in its place does not count.
    places = {
        "feeds": {item["url"] for item in items if item["title"].isdigit()},
        "WARC files": {url for url, body in bench.archived() if re.match(rb"<title>\d", body)},
        "page logs": {line.url for line in done if (line.title or "").isdigit()},
    }
    expected = set(map(site.url, range(options.pages)))
    lost = {place: len(expected - found) for place, found in places.items()}
    cash, counts = await cash_and_counts(storm.redis.url)
    codes = storm.codes + [worker.popen.returncode for worker in storm.running]

    print(f"{counts.done:,} done, {counts.failed} failed in {seconds:.0f} s; exit codes {codes}")
    print(f"lost: {lost}; fetched again: {site.served - options.pages}")
    print(f"dropped by power cuts: {storm.power.dropped:,} bytes", end="")
    print(f"; requests that met a wall or a 502: {site.turned_away}")
    is_polite = site.timeline.report()
    print(f"cash: 1 {cash - 1:+.1e}")
    return is_polite and not (any(lost.values()) or any(codes) or abs(cash - 1) > 1e-9)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    defaults = {"seed": 1, "pages": 20_000, "kills": 50, "pauses": 10, "restarts": 3}
    defaults |= {"power-cuts": 5, "walls": 5, "bad-gateways": 5}
    for name, default in (defaults | {"partitions": None, "moves": 12}).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--cluster", action="store_true")
    options = parser.parse_args()
    bench = Bench(Path(tempfile.mkdtemp(prefix="fault-run-")))
    try:
        passed = asyncio.run(run(bench, options))
    finally:
        bench.close()
    if not passed:
        sys.exit(f"FAILED. The logs are in {bench.folder}.")
    shutil.rmtree(bench.folder)


if __name__ == "__main__":
    main()
