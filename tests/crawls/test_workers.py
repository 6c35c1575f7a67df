"""Several workers on one job."""

import contextlib
import json
import os
import resource
import signal
import time
from pathlib import Path

import pytest

from tests.support.bench import BIN, expire_leases, wait_for_renewal
from tests.support.servers import branching, flat, html, wait_until

WORKERS = (BIN / "crawlrank", "workers")


def test_a_worker_without_seeds_waits_for_a_job_and_takes_its_share(bench):
    site, options = bench.site(flat(60)), {"strategy": "bfs", "CONCURRENT_REQUESTS": 2}
    waiting = bench.start(**options).says("Waiting for a job")
    with site.holding("/1", "/2", "/3"):  # More than either has room for.
        seeded = bench.start(site.url, FRONTIER_PARTITIONS=4, **options)
        site.wait_for("/1", "/2", "/3")
    assert waiting.succeeds().items and len(waiting.items + seeded.succeeds().items) == 60
    assert len(site.paths) == 60 and len(site.times_of("/robots.txt")) == 1


def test_with_several_unfinished_jobs_a_worker_lists_those_that_fit(bench):
    site = bench.site(branching(3, wait=600))
    jobs = {"one": "bfs", "two": "bfs", "three": "dfs"}
    for job, strategy in jobs.items():
        bench.start(site.url, job=job, strategy=strategy)
    wait_until(lambda: len(site.paths) == 3)
    assert "three" not in bench.start(strategy="bfs").fails_with("one, two").log
    bench.start(site.url, job="one", fresh="true").fails_with("has workers")


def test_ctrl_c_ends_the_wait_for_a_job(bench):
    waiting = bench.start(job="later")
    wait_until(lambda: "Waiting for job later" in waiting.log)
    waiting.popen.send_signal(signal.SIGINT)
    waiting.succeeds()


def test_a_paused_worker_loses_its_leases_and_its_late_commit_changes_nothing(bench):
    homes = iter([html("/stale"), html("/fresh")])
    site = bench.site(lambda asked: next(homes) if asked.path == "/" else html())
    with contextlib.ExitStack() as pause:
        with site.holding("/"):
            paused = bench.start(site.url)
            site.wait_for("/")
            pause.enter_context(paused.frozen())
        expire_leases(bench.redis.client)
        bench.crawl(site.url)
    assert "2 done" in paused.succeeds().log and site.paths == ["/", "/", "/fresh"]


def test_a_slow_download_has_its_lease_renewed(bench):
    site = bench.site(branching(1))
    with site.holding("/"):
        worker = bench.start(site.url)
        site.wait_for("/")
        wait_for_renewal(bench.redis.client)
    assert worker.succeeds().urls == [site.url] and site.paths == ["/"]


def test_sigterm_hands_back_a_request_that_hangs(bench):
    site = bench.site({"/": html("/hangs"), "/hangs": html(wait=600)})
    worker = bench.start(site.url, LEASE_SECONDS=600, DOWNLOAD_TIMEOUT=600)
    wait_until(lambda: "/hangs" in site.paths)
    worker.popen.terminate()
    assert "1 done, 0 failed, 1 waiting" in worker.succeeds().log
    site.pages["/hangs"] = html()
    assert bench.crawl(site.url).urls == [site.url + "hangs"]


def test_a_killed_worker_loses_nothing_and_its_torn_feed_is_mended(bench):
    site, feed = bench.site(branching(60, wait=0.03)), bench.folder / "pages.jsonl"
    with site.holding("/59"):
        victim = bench.start(site.url, "-o", feed, LEASE_SECONDS=1)
        wait_until(lambda: len(site.paths) > 25)
        victim.popen.kill()
        victim.popen.wait()
    with feed.open("ab") as file:
        file.write(b'{"url": "torn')
    bench.crawl(site.url, "-o", feed)
    expected = {site.origin + path for path in site.pages}
    assert {json.loads(line)["url"] for line in feed.read_text().splitlines()} == expected
    assert {line.url for line in bench.page_log()} == expected <= dict(bench.archived()).keys()


@pytest.mark.parametrize("full", ["warc", "feed"])
def test_a_full_disk_stops_the_worker_and_loses_no_page(bench, full):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    pages = branching(40)
    for answer in pages.values():
        answer.body += f"<!--{os.urandom(4000).hex()}-->" if full == "warc" else "word " * 800
    site = bench.site(pages)
    first = bench.start(site.url, popen={"preexec_fn": limit_files}, LEASE_SECONDS=600)
    first.fails_with("Cannot write to", ".warc.gz" if full == "warc" else "feed-0")
    second = bench.crawl(site.url)
    expected = {site.origin + path for path in pages}
    assert first.items and {*first.urls, *second.urls} == expected <= dict(bench.archived()).keys()


def test_max_time_is_the_jobs_and_cuts_a_hanging_request_short(bench):
    site = bench.site(
        lambda asked: html(f"{asked.path}x", "/hangs", wait=600 if asked.path == "/hangs" else 0.1)
    )
    workers = [bench.start(site.url, max_time="1h", deny="hangsx") for _ in range(2)]
    for worker in workers:
        worker.says("Job:")
    site.wait_for("/hangs")
    (state,) = bench.redis.client.keys("*:state")
    bench.redis.client.hincrbyfloat(state, "elapsed", 3599.5)
    assert all("max_time" in worker.succeeds().log for worker in workers)
    asked = len(site.log)
    assert "already finished" in bench.crawl(site.url, deny="hangsx").log and len(site.log) == asked


def test_seeds_come_from_the_start_url_list_before_and_during_a_crawl(bench):
    first, second = bench.site(branching(2)), bench.site(branching(5))
    worker = bench.start()
    wait_until(lambda: "Waiting" in worker.log)
    with first.holding("/"):
        bench.redis.client.lpush("generic:start_urls", first.url, "no url")
        first.wait_for("/")
        bench.redis.client.lpush("generic:start_urls", json.dumps({"url": second.url}))
        second.wait_for("/")
    assert len(worker.succeeds().items) == 7 and "Skipped 1" in worker.log
    assert not bench.redis.client.exists("generic:start_urls")


def test_a_job_whose_seeds_were_half_loaded_is_not_called_finished(bench):
    site = bench.site(branching(1))
    bench.crawl(site.url, job="j")
    (loaded,) = bench.redis.client.keys("*:job:loaded")
    bench.redis.client.zadd(loaded.replace(b"loaded", b"loaders"), {"of a dead worker": 1})
    bench.start(job="j").fails_with("loaded all its seeds")


def children_of(process):
    tasks = Path(f"/proc/{process.popen.pid}/task").glob("*/children")
    return [int(pid) for task in tasks for pid in task.read_text().split()]


def test_the_workers_command_has_one_display_a_feed_each_and_replaces_the_killed(bench):
    site = bench.site(branching(60))
    options = {"CONCURRENT_REQUESTS": 2, "LEASE_SECONDS": 2, "fresh": "true", "REDIS_URL": None}
    with site.holding("/1"):
        team = bench.start(site.url, "-o", "out.jsonl", command=(*WORKERS, 2, "generic"), **options)
        wait_until(lambda: "/1" in site.paths and len(list(bench.folder.glob("out-*"))) == 2)
        os.kill(children_of(team)[0], signal.SIGKILL)
        wait_until(lambda: len(list(bench.folder.glob("out-*"))) == 3)
    log = team.succeeds().log
    for said in ("Job:", "60 done, 0 failed", "killed by signal 9"):
        assert log.count(said) == 1, log
    lines = [line for feed in bench.folder.glob("out-*") for line in feed.read_text().splitlines()]
    assert len({json.loads(line)["url"] for line in lines}) == 60


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_workers_stop_with_their_command(bench, how):
    site = bench.site(branching(2000, wait=0.2))
    team = bench.start(site.url, command=(*WORKERS, 2, "generic"), CONCURRENT_REQUESTS=2)
    wait_until(lambda: len(list(bench.folder.glob("feed-*"))) == 2)
    (roster,) = wait_until(lambda: bench.redis.client.keys("*:job:workers"))
    wait_until(lambda: bench.redis.client.zcard(roster) == 2)
    os.killpg(team.popen.pid, how)
    wait_until(lambda: not bench.redis.client.exists(roster), 20)
    time.sleep(0.2)
    assert not bench.redis.client.keys("*:leases") and len(site.paths) < 2000
    assert how == signal.SIGKILL or "Stopped job" in team.succeeds().log


def test_the_workers_command_reports_a_mistake_once(bench):
    team = bench.start("http://127.0.0.1:1/", command=(*WORKERS, 3, "generic"), strategy="x")
    assert team.fails_with("Unknown strategy").log.count("\n") == 1
    bench.start(command=(*WORKERS, "generic")).fails_with("number of workers")
