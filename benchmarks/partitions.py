"""What partitions cost the order, and how far hosts stay with their workers under affinity.

.venv/bin/python -m benchmarks.partitions GRAPH.jsonl.gz ...
"""

import asyncio
import gzip
import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from crawler.redis_io.address import RedisAddress
from crawler.redis_io.connection import Connection
from crawler.strategies.pagerank import pagerank
from crawler.strategies.sparse import Matrix
from tests.support.bench import Bench
from tests.support.clusters import RedisCluster
from tests.support.driver import Driver, node_of
from tests.support.servers import html, wait_until

HOSTS, WORKERS, AT_A_TIME, FETCH_SECONDS = 250, 2, 16, 0.1


async def pagerank_held(url, links, partitions):
    """After a tenth of the graph under OPIC, with its pages dealt out to the hosts in turn."""
    connection, order, budget = Connection(RedisAddress(url), 0), [], len(links) // 10
    name = f"job{time.time_ns()}"
    driver = await Driver.create(connection, partitions, "opic", name, HOSTS)
    await driver.seed(0)

    async def work():
        frontier = await driver.another_worker()
        frontier.claimer.lag = 0.1
        while len(order) < budget:
            leases = await driver.claim(AT_A_TIME, frontier)
            order.extend(map(node_of, leases))
            await asyncio.sleep(FETCH_SECONDS)
            await frontier.commit([driver.done(each, links[node_of(each)]) for each in leases])

    await asyncio.gather(*(work() for _ in range(WORKERS)))
    await connection.close()
    return pagerank(Matrix.of_lists(links))[order[:budget]].sum() / len(links)


def hosts_that_move(bench):
    """Three workers, then four, then three again, on hosts with endless pages."""

    def serve(asked):
        return html(f"/{time.time_ns()}", text=str(time.time_ns()))

    sites = [bench.site(serve, f"127.0.3.{n + 1}") for n in range(HOSTS)]
    (bench.folder / "seeds.txt").write_text("\n".join(site.url for site in sites))
    options = {"HOST_AFFINITY": True, "DOWNLOAD_DELAY": 2, "cut_traps": "false"}
    options |= {"CONCURRENT_REQUESTS_PER_DOMAIN": 1}

    def owners():
        time.sleep(6)
        start = time.monotonic()
        time.sleep(10)
        agents = [
            Counter(a.headers["User-Agent"] for a in s.log if a.arrived > start) for s in sites
        ]
        kept = sum(max(each.values()) for each in agents) / sum(each.total() for each in agents)
        print(f"  {kept:.1%} of requests came from their host's usual worker")
        return [each.most_common(1)[0][0] for each in agents]

    workers = [bench.start("seeds.txt", CRAWL_CONTACT=n, **options) for n in range(3)]
    wait_until(lambda: all(site.paths for site in sites))
    three = owners()
    workers.append(bench.start("seeds.txt", CRAWL_CONTACT=3, **options))
    four = owners()
    workers[0].popen.terminate()
    for event, before, after in (("joined", three, four), ("left", four, owners())):
        moved = sum(one != other for one, other in zip(before, after, strict=True))
        print(f"  one of four {event}: {moved / HOSTS:.0%} of the hosts moved")


def main(bench):
    cluster = bench.own(RedisCluster(bench.folder))
    for path in map(Path, sys.argv[1:]):
        links = [
            json.loads(line)["links"] for line in gzip.decompress(path.read_bytes()).splitlines()
        ]
        runs = [(bench.redis.url, 1), (cluster.url, 16), (cluster.url, 64)]
        held = {n: asyncio.run(pagerank_held(url, links, n)) for url, n in runs}
        print(path.name, ", ".join(f"{n} partitions: {share:.3f}" for n, share in held.items()))
    print("With affinity:")
    hosts_that_move(bench)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        try:
            main(bench)
        finally:
            bench.close()
