"""The private Redis, and what goes wrong with a given one."""

import os
import signal
import stat

import pytest
import redis

from crawler.redis_io.private import PrivateRedis
from tests.support.bench import expire_leases
from tests.support.servers import branching, flat, wait_until


def client_of(crawl_dir):
    return redis.Redis.from_url(PrivateRedis(crawl_dir).url, retry=None)


def test_workers_share_a_private_redis_that_ends_with_the_last_of_them(bench):
    site, deep = bench.site(flat(30)), bench.folder / ("deep folder " * 15) / "crawls"
    options = {"REDIS_URL": None, "CRAWL_DIR": deep, "CONCURRENT_REQUESTS": 1}
    with site.holding("/2", "/20"):
        with site.holding("/5"):
            first = bench.start(site.url, **options)
            site.wait_for("/2")
            second = bench.start(**options)
            site.wait_for("/5")
            client, socket = client_of(deep), PrivateRedis(deep).socket
            pid = client.info()["process_id"]
            assert client.config_get("port") == {"port": "0"}
            assert stat.S_IMODE(socket.stat().st_mode) == 0o600
            first.popen.kill()
            first.popen.wait()
        site.wait_for("/20")
        with client, second.frozen():
            assert client.info()["process_id"] == pid
            expire_leases(client)
            second.popen.kill()
    wait_until(lambda: not socket.exists())

    last = bench.crawl(**options | {"CONCURRENT_REQUESTS": 8})
    assert len({*first.urls, *second.urls, *last.urls}) == 30
    assert sorted(site.paths) == sorted([*site.pages, "/2", "/20"])
    wait_until(lambda: not socket.exists())
    assert bench.redis.client.dbsize() == 0


def test_a_private_redis_that_crashes_is_started_again(bench):
    site = bench.site(branching(60, wait=0.05))
    with site.holding("/5"):
        worker = bench.start(site.url, REDIS_URL=None)
        site.wait_for("/5")
        with client_of(bench.crawls) as client:
            # On a busy disk, Redis puts off writing for up to two seconds.
            wait_until(lambda: not client.info()["aof_buffer_length"])
            os.kill(client.info()["process_id"], signal.SIGKILL)
    assert len(set(worker.succeeds().urls)) == 60


def test_without_a_server_or_seeds_the_message_says_what_to_do(bench):
    bench.start(REDIS_URL=None).fails_with("-a seeds=")
    assert not bench.crawls.exists()
    bench.environment["PATH"] = "/nowhere"
    bench.start("http://127.0.0.1:1/", REDIS_URL=None).fails_with("redis-server", "REDIS_URL")


def test_scrapy_redis_settings_and_the_environment_name_a_redis(bench):
    site, guarded = bench.site(branching(2)), bench.another_redis(password="hunter2")
    where = {"REDIS_URL": None, "REDIS_HOST": "127.0.0.1", "REDIS_PORT": guarded.port}
    wrong = bench.start(site.url, REDIS_PARAMS='{"password": "hunter3"}', **where)
    assert "hunter3" not in wrong.fails_with("Cannot use Redis").log
    bench.crawl(site.url, REDIS_PARAMS='{"password": "hunter2"}', **where)
    assert guarded.client.dbsize() and not bench.redis.client.dbsize()
    bench.environment["REDIS_URL"] = bench.redis.url
    bench.crawl(site.url, REDIS_URL=None)
    assert bench.redis.client.dbsize() and not (bench.crawls / ".redis").exists()


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        (lambda server: (server.kill(), server.start()), "no longer in Redis"),
        (lambda server: server.kill(), "REDIS_OUTAGE_SECONDS"),
        (lambda server: server.client.config_set("maxmemory", 1), "out of memory"),
        (lambda server: server.client.config_set("maxmemory-policy", "allkeys-lru"), "eviction"),
    ],
    ids=["comes back empty", "stays away", "is full", "may evict"],
)
def test_a_redis_that_cannot_keep_the_job_never_finishes_it(bench, mishap, cause):
    site, patience = bench.site(branching(30)), 1 if cause == "REDIS_OUTAGE_SECONDS" else None
    with site.holding("/1"):
        worker = bench.start(site.url, REDIS_OUTAGE_SECONDS=patience)
        site.wait_for("/1")
        mishap(bench.redis)
    assert "Finished" not in worker.fails_with(cause).log


def test_sigterm_ends_a_worker_whose_redis_is_away(bench):
    site = bench.site(branching(30))
    with site.holding("/1"):
        worker = bench.start(site.url)
        site.wait_for("/1")
        bench.redis.kill()
    worker.says("Redis is away").popen.terminate()
    worker.fails_with("Redis")
