"""`frontier jobs` and `frontier delete`, on several jobs."""

import asyncio
import os
import time
from datetime import datetime

import pytest

from crawler.control.deleting import Deletion
from crawler.frontier.jobs import Jobs
from crawler.redis_io.address import RedisAddress
from crawler.redis_io.connection import Connection
from crawler.store.folder import claim_folder
from crawler.store.storage import Storage, is_marked_deleted
from tests.stored import snapshots
from tests.support.commands import Commands
from tests.support.driver import Driver, node_url

DAY = 86400


@pytest.fixture
def user(bench):
    return Commands(bench.crawls, REDIS_URL=bench.redis.url)


def make_jobs(bench, **idle_days):
    """Each has a folder. `busy` has a worker, and `large` many URLs."""

    async def make():
        connection = Connection(RedisAddress(bench.redis.url), outage_seconds=0)
        for name, days in idle_days.items():
            frontier = (await Driver.create(connection, 2, name=name)).frontier
            await frontier.seed([*map(node_url, range(5000 if name == "large" else 3))], 1)
            claim_folder(bench.crawls / name, frontier.job.id, {})
            (bench.crawls / name / "a.warc.gz").write_bytes(b"x" * 2500)
            for partition in frontier.partitions:
                dates = ("created_at", time.time() - 90 * DAY, "wound_at", time.time() - days * DAY)
                await partition.command("HSET", "state", *dates)
            if name == "busy":
                await frontier.roster.sign_in("worker", 600)
        await connection.close()

    asyncio.run(make())


def names(user):
    return [job["job"] for job in user.ask("frontier", "jobs")]


def seconds_ago(date):
    return time.time() - datetime.fromisoformat(date).timestamp()


def test_jobs_have_dates_and_sizes(bench, user):
    make_jobs(bench, large=2, small=40)
    large, small = user.ask("frontier", "jobs")
    assert [round(seconds_ago(job["last_active"]) / DAY) for job in (large, small)] == [2, 40]
    assert round(seconds_ago(large["created"]) / DAY) == 90
    client = bench.redis.client
    exact = sum(client.memory_usage(key, samples=0) for key in client.keys("*{large:*"))
    assert large["redis_bytes"] == pytest.approx(exact, rel=0.1)
    assert large["redis_bytes"] > 20 * small["redis_bytes"] > 0
    assert small["stored_bytes"] == 2500
    assert user.succeeds("frontier", "jobs").endswith("   3 kB\n")

    client.execute_command("ACL", "SETUSER", "default", "-memory")
    assert [job["redis_bytes"] for job in user.ask("frontier", "jobs")] == [None, None]


@pytest.mark.parametrize("release", snapshots.RELEASES)
def test_a_released_job_has_dates_and_sizes_and_an_age(bench, user, release):
    snapshots.restore(bench, release, "partitions")
    [job] = user.ask("frontier", "jobs")
    assert job["created"] <= job["last_active"]
    assert seconds_ago(job["created"]) - seconds_ago(job["last_active"]) < 60
    files = [path for path in bench.crawls.glob("*/*") if path.name != "job.json"]
    assert job["stored_bytes"] == sum(path.stat().st_size for path in files)
    assert job["redis_bytes"] > 1000
    user.succeeds("frontier", "delete", "--older-than=9000w", "--yes")
    assert names(user) == [job["job"]]
    user.succeeds("frontier", "delete", "--older-than=1d", "--yes")
    assert bench.redis.client.keys() == []


def test_one_mistake_deletes_nothing(bench, user):
    make_jobs(bench, a=40, b=40, busy=40)
    before = set(bench.redis.client.keys()), set(bench.crawls.rglob("*"))
    mistakes = {
        ("a", "c"): "There is no job c",
        ("a", "c", "--older-than=1d"): "There is no job c",
        ("a", ""): "There is no job",
        ("a", "*"): "There is no job *",
        ("a", "busy"): "has 1 worker",
        (): "There are several jobs",
        **{(f"--older-than={age}",): "is not an age" for age in ("30", "6m", "", "0d", "-1d")},
    }
    for words, error in mistakes.items():
        assert error in user.fails("frontier", "delete", *words, "--pages", "--yes")
    asked = user.fails("frontier", "delete", "--older-than=30d")
    assert "job a (" in asked and "job b (" in asked and "Delete all 2?" in asked
    assert (set(bench.redis.client.keys()), set(bench.crawls.rglob("*"))) == before


def test_jobs_are_deleted_by_name_and_by_age(bench, user):
    make_jobs(bench, a=1, ab=1, b=1, busy=40, old=31, older=60, recent=29)
    deleted = user.ask("frontier", "delete", "a", "--job=b", "--job=a", "--yes")
    assert [each["job"] for each in deleted] == ["a", "b"]
    assert is_marked_deleted(bench.crawls / "a") and not is_marked_deleted(bench.crawls / "ab")

    user.succeeds("frontier", "delete", "old", "recent", "--older-than=30d", typing="y\n")
    assert names(user) == ["ab", "busy", "older", "recent"]
    user.succeeds("frontier", "delete", "--older-than=30d", "--pages", "--yes")
    assert "No job has been idle" in user.succeeds("frontier", "delete", "--older-than=30d")
    user.succeeds("frontier", "delete", "a", "recent", "--pages", "--yes")
    assert [(job["job"], job["waiting"]) for job in user.ask("frontier", "jobs")] == [
        ("ab", 3),
        ("busy", 3),
    ]
    owners = {key.split(b":")[1] for key in bench.redis.client.keys("*{*")}
    assert owners == {b"{ab", b"{busy"}
    assert {path.name for path in bench.crawls.glob("[!.]*")} == {"ab", "b", "busy", "old"}


async def test_a_job_that_is_taken_up_meanwhile_is_spared(new_job, tmp_path):
    joined, renewed, idle = [await new_job(name=name) for name in ("joined", "renewed", "idle")]
    jobs = Jobs(idle.connection)
    assert await jobs.idle_seconds(idle.job) < 30
    claim_folder(folder := tmp_path / "rebuilt", "id", {})
    os.utime(folder / "job.json", (0, 0))
    chosen = [*await jobs.names(), "rebuilt"]
    deletion = await Deletion.of(idle.connection, Storage(tmp_path), chosen, with_pages=True)
    claim_folder(folder, "id", {})
    await joined.frontier.roster.sign_in("worker", 600)
    assert not await jobs.drop(joined.job)
    renewed = await new_job(name="renewed")
    await renewed.frontier.seed([node_url(0)], 1)

    spared = await deletion.carry_out()
    assert [target.name for target in spared] == ["joined", "renewed", "rebuilt"]
    assert folder.exists()
    assert await jobs.names() == ["joined", "renewed"]
    assert len(await renewed.frontier.claim(1)) == 1
    assert set(await jobs.memory({"idle", "joined"})) == {"joined"}
