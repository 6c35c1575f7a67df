"""The private Redis, and what goes wrong with a given one."""

import os
import signal
import stat

import pytest
import redis

from crawler.frontier.private import PrivateRedis
from tests.support.servers import branching, wait_until


def server_of(crawl_dir):
    private = PrivateRedis(crawl_dir)
    with redis.Redis.from_url(private.url, retry=None) as client:
        return private, client.info()["process_id"], client.config_get("port")["port"]


def test_workers_share_a_private_redis_that_ends_with_the_last_of_them(bench):
    pages, deep = branching(300, wait=0.05), bench.folder / ("deep folder " * 15) / "crawls"
    site = bench.site(pages)
    options = {"REDIS_URL": None, "CRAWL_DIR": deep, "LEASE_SECONDS": 1, "CONCURRENT_REQUESTS": 1}
    first = bench.start(site.url, **options)
    wait_until(lambda: first.items)
    second = bench.start(**options)
    wait_until(lambda: second.items)
    private, pid, port = server_of(deep)
    assert port == "0" and stat.S_IMODE(private.socket.stat().st_mode) == 0o600

    first.popen.kill()
    before = len(second.items)
    wait_until(lambda: len(second.items) > before + 5)
    assert server_of(deep)[1] == pid
    second.popen.kill()
    wait_until(lambda: not private.socket.exists())

    last = bench.crawl(**options | {"CONCURRENT_REQUESTS": 8})
    assert len({*first.urls, *second.urls, *last.urls}) == 300 and len(site.paths) <= 302
    wait_until(lambda: not private.socket.exists())
    assert bench.redis.client.dbsize() == 0


def test_a_private_redis_that_crashes_is_started_again(bench):
    site = bench.site(branching(200, wait=0.05))
    worker = bench.start(site.url, REDIS_URL=None)
    wait_until(lambda: len(site.paths) > 30)
    os.kill(server_of(bench.crawls)[1], signal.SIGKILL)
    assert len(set(worker.succeeds().urls)) == 200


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
    site = bench.site(branching(200, wait=0.05))
    worker = bench.start(site.url, REDIS_OUTAGE_SECONDS=3)
    wait_until(lambda: len(site.paths) > 10)
    mishap(bench.redis)
    assert "Finished" not in worker.fails_with(cause).log


def test_sigterm_ends_a_worker_whose_redis_is_away(bench):
    site = bench.site(branching(200, wait=0.05))
    worker = bench.start(site.url)
    wait_until(lambda: len(site.paths) > 10)
    bench.redis.kill()
    wait_until(lambda: "Redis is away" in worker.log)
    worker.popen.terminate()
    worker.fails_with("Redis")
