"""Finding the servers when the first that is asked knows nothing, or is behind the news."""

import subprocess

import pytest
import redis

from crawler.errors import CrawlError
from crawler.redis_io.address import RedisAddress
from crawler.redis_io.connection import Connection
from crawler.redis_io.private import find_server
from tests.support.clusters import RedisCluster
from tests.support.servers import branching, unused_port, wait_until


class LoneSentinel:
    """It has no quorum, so it goes on naming the server that it was given."""

    def __init__(self, folder, primary=None):
        self.port = unused_port()
        watch = f"sentinel monitor main 127.0.0.1 {primary.port} 2\n" if primary else ""
        file = folder / f"sentinel-{self.port}.conf"
        file.write_text(f"bind 127.0.0.1\nport {self.port}\nlogfile {file.stem}.log\n{watch}")
        self._process = subprocess.Popen([find_server(), file, "--sentinel"], cwd=folder)
        wait_until(self._answers)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def _answers(self):
        try:
            return redis.Redis("127.0.0.1", self.port, retry=None).ping()
        except redis.RedisError:
            return False


def connection_to(kind, *servers):
    places = ",".join(f"127.0.0.1:{each.port}" for each in servers)
    service = "/main" if kind == "sentinel" else ""
    return Connection(RedisAddress(f"redis+{kind}://{places}{service}"), outage_seconds=20)


async def test_sentinels_that_know_nothing_or_are_stale_are_passed_over(bench):
    old, new = bench.redis, bench.another_redis()
    blank, stale, right = (bench.own(LoneSentinel(bench.folder, to)) for to in (None, old, new))
    lost = connection_to("sentinel", blank)
    with pytest.raises(CrawlError, match="no such service"):
        await lost.open()
    await lost.close()

    connection = connection_to("sentinel", blank, stale, right)
    await connection.open()
    await connection.command("SET", "before", 1)
    assert old.client.exists("before")
    old.client.replicaof("127.0.0.1", new.port)
    epoch = connection.epoch
    await connection.command("SET", "after", 1)
    assert new.client.exists("after") and connection.epoch > epoch
    await connection.close()


async def test_cluster_nodes_with_no_slots_are_passed_over(bench, shared_cluster):
    blank = bench.another_redis("--cluster-enabled", "yes", "--cluster-port", str(unused_port()))
    lost = connection_to("cluster", blank)
    with pytest.raises(CrawlError, match="slots to no node"):
        await lost.open()
    await lost.close()

    connection = connection_to("cluster", blank, bench.redis, shared_cluster.nodes[0])
    await connection.open()
    assert await connection.command("EXISTS", "nothing") == 0
    await connection.close()


def test_a_worker_that_starts_during_a_failover_waits_and_joins(bench):
    bench.redis = cluster = bench.own(RedisCluster(bench.folder, primaries=1, replicas=True))
    site, (primary, replica) = bench.site(branching(5)), cluster.nodes
    bench.crawl(site.url, job="j", max_pages=2)
    primary.client.set("last", 1)
    assert primary.client.wait(1, 20_000) == 1
    primary.kill()  # With no other primary to vote, the failover waits for us.
    worker = bench.start(job="j", max_pages="none")
    wait_until(lambda: "Redis is away" in worker.log or worker.popen.poll() is not None)
    cluster.send(replica, "FAILOVER", "TAKEOVER")
    assert len(worker.succeeds().items) == 3 and "(continued)" in worker.log
