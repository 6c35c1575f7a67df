"""Whole crawls on a Cluster and behind a Sentinel, and over TLS."""

import re

from tests.support.bench import ROOT
from tests.support.clusters import RedisCluster, Sentinel
from tests.support.commands import Commands
from tests.support.servers import html, prose, unused_port
from tests.support.tls import self_signed


def linked_sites(bench, hosts, pages, wait=0.0):
    def serve(asked):
        if asked.path == "/robots.txt":
            return None
        number = int(asked.path[1:] or 0)
        onward = [f"{site.url}{(number + 1) % pages or ''}" for site in sites]
        words = prose(asked.path if number == 1 else f"{asked.headers['Host']}{number}", 50)
        return html(*onward, text=f"tea {words}", wait=wait)

    sites = [bench.site(serve) for _ in range(hosts)]
    return sites, {f"{site.url}{number or ''}" for site in sites for number in range(pages)}


def test_the_features_and_commands_on_a_cluster(bench):
    bench.redis = cluster = bench.own(RedisCluster(bench.folder))
    sites, urls = linked_sites(bench, 8, 8)
    options = {"scope": "any", "strategy": "pagerank", "topic": "tea", "forms": "true", "job": "j"}
    options |= {"HOST_AFFINITY": "true", "HOST_PINS": f"{sites[1].address} = far"}
    # The seed is pinned, so nothing is spent before "far" is there; and it waits for "near".
    with sites[1].holding("/"):
        workers = [
            bench.start(sites[1].url, max_pages=40, WORKER_LABEL=at, CRAWL_CONTACT=at, **options)
            for at in ("near", "far")
        ]
        for worker in workers:
            worker.says("Job:")
    assert sum(len(worker.succeeds().items) for worker in workers) == 40
    assert {asked.headers["User-Agent"][-4:] for asked in sites[1].log} == {"far)"}

    once = {"recrawl": "history", "recrawl_once": "true", "recrawl_rate": "1000/s"}
    rest = bench.crawl(job="j", max_pages="none", recrawl_min=0, WORKER_LABEL="far", **once)
    assert {url for worker in (*workers, rest) for url in worker.urls} == urls
    commands = Commands(bench.crawls, REDIS_URL=cluster.url)
    [status] = commands.ask("frontier", "status")
    assert (status["done"], status["junk"]) == (64, {"duplicate": 7})
    assert status["recrawl"]["revisits"] == 40
    assert all(node.client.dbsize() for node in cluster.nodes)
    commands.succeeds("frontier", "delete", "--yes")
    assert not any(node.client.keys() for node in cluster.nodes)


def test_a_crawl_follows_a_sentinels_failover(bench):
    sentinel = bench.own(Sentinel(bench.folder, "hunter2"))
    sites, urls = linked_sites(bench, 4, 12, wait=0.05)
    options = {"scope": "any", "FRONTIER_PARTITIONS": 4, "LEASE_SECONDS": 2}
    with sites[0].holding("/5"):
        worker = bench.start(sites[0].url, REDIS_URL=sentinel.url, **options)
        sites[0].wait_for("/5")
        sentinel.primary.kill()
    assert set(worker.succeeds().urls) == urls
    assert "Redis is back" in worker.log and "hunter2" not in worker.log


def test_a_cluster_over_tls_as_a_user_with_few_rights(bench):
    self_signed(pem := bench.folder / "redis.pem", "127.0.0.1")
    files = (word for kind in ("cert", "key", "ca-cert") for word in (f"--tls-{kind}-file", pem))
    tls = ("--tls-port", str(port := unused_port()), "--tls-cluster", "yes", *files)
    [node] = bench.own(
        RedisCluster(bench.folder, 1, options=(*tls, "--tls-auth-clients", "no"))
    ).nodes
    rights = re.search(r"ACL SETUSER .*", (ROOT / "docs/cluster.md").read_text())[0]
    node.client.execute_command(*rights.replace("PASSWORD", "p@ss").split())
    sites, urls = linked_sites(bench, 3, 3)
    url = f"rediss+cluster://crawler:p%40ss@127.0.0.1:{port}"
    bench.start(sites[0].url, REDIS_URL=url).fails_with("certificate")
    trusting = {"REDIS_URL": f"{url}?ssl_ca_certs={pem}", "scope": "any", "fresh": "true"}
    assert set(bench.crawl(sites[0].url, **trusting).urls) == urls
