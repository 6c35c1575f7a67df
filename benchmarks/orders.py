"""The share of a real graph's PageRank that each strategy holds after a tenth of its pages.

    .venv/bin/python -m benchmarks.orders GRAPH.jsonl.gz ...

Line n of a graph is node n, with its `links`. The real frontier is driven from node 0, one page at
a time, with no HTTP.
"""

import asyncio
import gzip
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from crawler.frontier.connection import Connection, RedisAddress
from crawler.frontier.refresh import Refresher
from crawler.strategies import BUILT_IN, GraphStrategy, Options, load_strategy
from tests.support.driver import Driver, node_of
from tests.support.servers import RedisServer


async def fetched_by(connection, strategy, graph, name):
    driver = await Driver.create(connection, 1, strategy, name, max_pages=len(graph) // 10)
    refresher, fetched = Refresher(driver.frontier, driver.strategy), []
    await driver.seed(0)
    while leases := await driver.claim():
        fetched.append(node_of(leases[0]))
        await driver.frontier.commit([driver.done(leases[0], graph[fetched[-1]])])
        if isinstance(driver.strategy, GraphStrategy) and refresher.seems_due:
            await refresher.refresh()
    return fetched


async def compare(url, paths):
    connection = Connection(RedisAddress(url), 0)
    print("| Graph | Pages |", " | ".join(BUILT_IN), "|")
    for path in paths:
        with gzip.open(path, "rt") as lines:
            graph = [list(dict.fromkeys(json.loads(line)["links"])) for line in lines]
        edges = np.array([(node, target) for node, links in enumerate(graph) for target in links])
        matrix = csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(len(graph),) * 2)
        ranks = load_strategy("pagerank", Options()).rank(matrix) / len(graph)
        name = path.name.partition(".")[0]
        held = [ranks[await fetched_by(connection, s, graph, name + s)].sum() for s in BUILT_IN]
        print(f"| {name} | {len(graph):,} |", " | ".join(f"{share:.3f}" for share in held), "|")
    await connection.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        server = RedisServer(Path(folder))
        try:
            asyncio.run(compare(server.url, map(Path, sys.argv[1:])))
        finally:
            server.kill()
