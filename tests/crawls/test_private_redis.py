"""The private Redis's files and locks, and a failover behind one endpoint."""

import asyncio
import contextlib
import fcntl
import os

import pytest

from crawler.errors import CrawlError
from crawler.frontier.jobs import Jobs
from crawler.frontier.keys import Keys
from crawler.frontier.scripts import SwapScript
from crawler.redis_io import private
from crawler.redis_io.address import RedisAddress
from crawler.redis_io.connection import Connection
from crawler.redis_io.private import PrivateRedis, find_server
from tests.support.commands import Commands
from tests.support.servers import flat, wait_until


@contextlib.asynccontextmanager
async def joined(folder):
    server = PrivateRedis(folder)
    connection = Connection(RedisAddress(server.url), outage_seconds=0)
    try:
        await server.join()
        await connection.open()
        yield connection
    finally:
        await connection.close()
        server.leave()
        wait_until(lambda: not server.socket.exists())


@pytest.mark.parametrize("torn", [b"", b"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$9\r\nha"])
async def test_an_append_only_file_that_ends_in_zeros_is_recovered(tmp_path, torn):
    async with joined(tmp_path) as connection:
        await connection.command("SET", "k", b"kept\0")
    with next(tmp_path.rglob("*.incr.aof")).open("ab") as file:
        file.write(torn + bytes(3 << 20))
    async with joined(tmp_path) as connection:
        assert await connection.command("GET", "k") == b"kept\0"


async def test_other_damage_is_named(tmp_path):
    async with joined(tmp_path) as connection:
        await connection.command("SET", "k", "v")
    (path := next(tmp_path.rglob("*.incr.aof"))).write_bytes(bytes(9) + path.read_bytes())
    with pytest.raises(CrawlError, match="redis-check-aof"):
        await (server := PrivateRedis(tmp_path)).join()
    server.leave()


async def test_a_server_that_is_too_old_is_never_started(tmp_path, monkeypatch):
    good, old = find_server(), tmp_path / "redis-server"
    old.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\necho Redis server v=6.2.6 sha=0\n')
    old.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert find_server() == good
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CrawlError, match="version 6, and Redis 7"):
        await (server := PrivateRedis(tmp_path)).join()
    server.leave()
    assert set((tmp_path / "calls").read_text().split()) == {"--version"}


async def test_a_lock_that_is_never_freed_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(private, "START_SECONDS", 0.1)
    (server := PrivateRedis(tmp_path)).folder.mkdir()
    with (server.folder / "users.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(CrawlError, match=r"users\.lock"):
            await server.join()
    server.leave()


async def test_a_server_that_ignores_shutdown_is_ended_all_the_same(tmp_path, monkeypatch):
    deaf = tmp_path / "redis-server"
    deaf.write_text(f'#!/bin/sh\nexec {find_server()} "$@" --rename-command SHUTDOWN ""\n')
    deaf.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    async with joined(tmp_path) as connection:
        await connection.command("SET", "k", "v")
    assert "SIGTERM" in (tmp_path / ".redis/redis.log").read_text()


async def test_an_old_server_that_was_left_running_is_told_to_stop(tmp_path):
    async def answer(reader, writer):
        if await reader.readline() == b"SHUTDOWN NOSAVE\r\n":
            old.close()
            lock.close()
        writer.write(b"$19\r\nredis_version:6.2.6\r\n")
        writer.close()

    (server := PrivateRedis(tmp_path))._make_folders()
    fcntl.flock(lock := (server.folder / "users.lock").open("w"), fcntl.LOCK_EX)
    old = await asyncio.start_unix_server(answer, server.socket)
    async with joined(tmp_path) as connection:
        assert await connection.command("SET", "k", "v")


def test_what_a_job_kept_leaves_the_files_when_it_starts_afresh_or_is_deleted(bench):
    def is_stored(word):
        return any(word in path.read_bytes() for path in bench.crawls.glob(".redis/*/*"))

    async def store(word):
        async with joined(bench.crawls) as connection:
            job = await Jobs(connection).get("j")
            await connection.command("SET", Keys("j", job.id).shared("session"), word)

    site, options = bench.site(flat(1)), {"REDIS_URL": None, "job": "j"}
    bench.crawl(site.url, **options)
    asyncio.run(store(b"sid=first"))
    assert is_stored(b"sid=first")
    bench.crawl(site.url, fresh="true", **options)
    asyncio.run(store(b"sid=second"))
    assert is_stored(b"sid=second") and not is_stored(b"sid=first")
    Commands(bench.crawls).succeeds("frontier", "delete", "--yes")
    assert not is_stored(b"sid=second")


@pytest.mark.parametrize("by_script", [False, True])
async def test_a_failover_behind_one_endpoint_is_followed(bench, tmp_path_factory, by_script):
    folder = tmp_path_factory.mktemp("endpoint")
    old, new = (bench.another_redis("--unixsocket", str(folder / name)) for name in "ab")
    (endpoint := folder / "endpoint").symlink_to("a")
    connection = Connection(RedisAddress(f"unix://{endpoint}"), outage_seconds=20)
    await asyncio.gather(*(connection.command("SET", "k", "old") for _ in range(5)))
    endpoint.unlink()
    endpoint.symlink_to("b")
    old.client.replicaof("127.0.0.1", new.port)
    if by_script:
        assert await connection.run(SwapScript(expected=b"", record=b"new"), ["j"], durably=False)
    else:
        await connection.command("SET", "j", "new")
    await connection.close()
    assert new.client.get("j") == b"new"
