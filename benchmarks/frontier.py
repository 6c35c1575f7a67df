"""Drives the frontier alone, with no HTTP: Redis's bytes for a URL, and its time for a page.

.venv/bin/python -m benchmarks.frontier [bytes] [ceiling] [large] [--waiting N]
"""

import argparse
import asyncio
import os
import random
import statistics
import tempfile
from pathlib import Path

from crawler.frontier.frontier import LINKS_PER_SCRIPT, in_slices
from crawler.frontier.messages import FetchStatus, Outcome, Result, Task
from crawler.pages.fingerprint import Fingerprint
from crawler.redis_io.address import RedisAddress
from crawler.redis_io.connection import Connection
from crawler.state.duplicates import Duplicates
from crawler.web.urls import Url, make_key
from tests.support.clusters import RedisCluster
from tests.support.driver import Driver
from tests.support.servers import RedisServer

HOSTS, AT_A_TIME, LINKS, NEW_LINKS = 1000, 64, 50, 5


def url_of(number, host=None):
    """Of about 60 characters."""
    host = f"www.site{(number if host is None else host) % HOSTS}.example"
    href = f"https://{host}/articles/2030/a-story-{number}.html"
    return Url(make_key(host, href.encode()), host, href)


class Load:
    """Each page has LINKS links, a tenth of them new and a fifth to other hosts."""

    def __init__(self, servers, url, partitions=1):
        self.servers, self.partitions = servers, partitions
        self.connection = Connection(RedisAddress(url), outage_seconds=600)
        self.rng, self.known = random.Random(1), 0

    async def __aenter__(self):
        for server in self.servers:
            server.client.flushall()
        self.empty = self.memory()
        driver = await Driver.create(self.connection, self.partitions, "opic", max_waiting=10**9)
        self.driver, self.frontier = driver, driver.frontier
        self.duplicates = Duplicates(driver.frontier)
        self.frontier.claimer.lag = 0.1
        return self

    async def __aexit__(self, *_):
        await self.connection.close()

    def memory(self):
        return sum(server.client.info("memory")["used_memory"] for server in self.servers)

    def cpu_seconds(self):
        infos = [server.client.info("cpu") for server in self.servers]
        return sum(info["used_cpu_user"] + info["used_cpu_sys"] for info in infos)

    async def seed_up_to(self, count):
        while self.known < count:
            numbers = range(self.known, min(self.known + 1000, count))
            await self.frontier.seed([*map(url_of, numbers)], self.rng.random())
            self.known = numbers.stop

    async def fill(self, count):
        """As `seed_up_to`, in under half the time: by links, to one host after another."""
        await self.frontier.seed([url_of(-1)], 1)
        numbers = (number for host in range(HOSTS) for number in range(host, count, HOSTS))
        for batch in in_slices(numbers, LINKS_PER_SCRIPT):
            [lease] = await self.driver.claim()
            links, scores = [*map(url_of, batch)], [self.rng.random() for _ in batch]
            await self.frontier.commit(
                [Outcome(lease.key, lease.token, Result.DONE, links=links, link_scores=scores)]
            )
        self.known = count

    def links_of(self, lease, new):
        own = int(lease.host[8:].partition(".")[0])
        hosts = (own if n % 5 else self.rng.randrange(HOSTS) for n in range(LINKS - new))
        rows = self.known // HOSTS
        links = {url_of(self.rng.randrange(rows) * HOSTS + host) for host in hosts}
        return [*links, *(url_of(self.rng.getrandbits(40), own) for _ in range(new))]

    async def fetch(self, pages, new=NEW_LINKS, judged=True):
        goal = self.frontier.counts.done + pages
        while self.frontier.counts.done < goal:
            leases = await self.frontier.claim(AT_A_TIME)
            outcomes = [self.outcome_of(lease, new, judged) for lease in leases]
            await self.frontier.commit(await asyncio.gather(*outcomes))

    async def outcome_of(self, lease, new, judged):
        if lease.task is Task.RESOLVE:
            return Outcome(lease.key, lease.token, Result.RELEASED, groups=[lease.host])
        links = self.links_of(lease, new)
        outcome = Outcome(
            lease.key, lease.token, Result.DONE, links=links, fetch_status=FetchStatus(200)
        )
        outcome.link_scores, outcome.seen_ago = [lease.score / len(links)] * len(links), 0
        if judged:
            bands = tuple(os.urandom(5) for _ in range(6))
            shard, outcome.trap_signature = self.rng.randrange(256), os.urandom(8)
            exact, title, sketch, name = map(os.urandom, (8, 4, 64, 5))
            prints = Fingerprint(exact, title, sketch, name, bands, shard)
            await self.duplicates.original_of(lease.href, prints)
        return outcome

    async def timed(self, pages):
        """Fetches them, and returns Redis's microseconds for each."""
        before, done = self.cpu_seconds(), self.frontier.counts.done
        await self.fetch(pages)
        return 1e6 * (self.cpu_seconds() - before) / (self.frontier.counts.done - done)

    async def microseconds_a_page(self, pages=3000, rounds=3):
        await self.fetch(2 * HOSTS)
        return statistics.median([await self.timed(pages) for _ in range(rounds)])


async def measure_bytes(server, pages=10_000):
    async with Load([server], server.url) as load:
        await load.seed_up_to(300_000)
        print(f"A waiting URL: {(load.memory() - load.empty) / load.known:.0f} bytes")
    for judged, name in ((False, "text=false"), (True, "duplicates and traps on")):
        async with Load([server], server.url) as load:
            # What the hosts themselves take is measured apart.
            await load.seed_up_to(HOSTS)
            await load.fetch(HOSTS, 0, judged)
            before = load.memory()
            await load.seed_up_to(HOSTS + pages)
            await load.fetch(pages, 0, judged)
            size, host = (load.memory() - before) / pages, (before - load.empty) / HOSTS
            print(f"A done URL, {name}: {size:.0f} bytes; a host with one page: {host:.0f}")


async def measure_ceiling(server, folder):
    cluster = RedisCluster(folder)
    try:
        for name, load in (
            ("One Redis", Load([server], server.url)),
            ("A Cluster, 16 partitions", Load(cluster.nodes, cluster.url, 16)),
        ):
            async with load:
                await load.seed_up_to(100_000)
                spent = await load.microseconds_a_page()
                print(f"{name}: {spent:.0f} µs a page, so {1e6 / spent:,.0f} a second for a core")
    finally:
        cluster.kill()


async def measure_large(server, folder, waiting, pages=1000, rounds=9):
    """The two take turns, so that other work on the machine slows both alike."""
    other = RedisServer(folder / "large")
    try:
        async with Load([server], server.url) as small, Load([other], other.url) as large:
            sizes, times = {}, {small: [], large: []}
            for load, count in ((small, 100_000), (large, waiting)):
                await load.fill(count)
                sizes[load] = (load.memory() - load.empty) / count
                await load.fetch(2 * HOSTS)
            for load in [small, large] * rounds:
                times[load].append(await load.timed(pages))
    finally:
        other.kill()
    spent = {load: statistics.median(own) for load, own in times.items()}
    for load in (small, large):
        print(f"{load.known:,} waiting, {sizes[load]:.0f} bytes each: {spent[load]:.0f} µs a page")
    print(f"Ratio: {spent[large] / spent[small]:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", default=["bytes", "ceiling", "large"])
    parser.add_argument("--waiting", type=int, default=10_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        server = RedisServer(Path(scratch, "one"))
        rows = {
            "bytes": lambda: measure_bytes(server),
            "ceiling": lambda: measure_ceiling(server, Path(scratch)),
            "large": lambda: measure_large(server, Path(scratch), options.waiting),
        }
        try:
            for row in options.rows:
                asyncio.run(rows[row]())
        finally:
            server.kill()


if __name__ == "__main__":
    main()
