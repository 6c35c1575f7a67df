"""Feeds keep their items, whatever becomes of the worker, its folder or the feed's server."""

import csv
import json
import os
import pty
import signal
import xml.etree.ElementTree as ET

import pytest

from tests.support.bench import BIN, ONE_AT_A_TIME, expire_leases
from tests.support.s3 import _Gate as PuttableSite
from tests.support.s3 import aws_variables
from tests.support.servers import Answer, flat, html


class Objects(dict):
    """As much of S3 as a small feed uses."""

    def __init__(self, bench):
        self.server = PuttableSite(self._answer)
        kept = {k: v for k, v in bench.environment.items() if not k.startswith("AWS_")}
        bench.environment = kept | aws_variables(self.server.origin)
        bench.own(self)

    def kill(self):
        self.server.stop()

    def _answer(self, asked):
        if not asked.path.startswith("/good/"):
            return Answer("<Error><Code>NoSuchBucket</Code><Message>No</Message></Error>", 404)
        self[asked.path.removeprefix("/good/")] = asked.body
        return Answer()


def paths_in(*contents):
    lists = (
        json.loads(each) if each.startswith(b"[") else map(json.loads, each.splitlines())
        for each in contents
    )
    return sorted("/" + item["url"].split("/", 3)[3] for items in lists for item in items)


def kill_at(bench, site, path, *words, **options):
    with site.holding(path):
        worker = bench.start(site.url, *words, **ONE_AT_A_TIME, **options)
        site.wait_for(path)
        worker.popen.kill()
        worker.popen.wait()
    expire_leases(bench.redis.client)


def test_batches_go_on_after_a_kill_and_a_rename_and_are_replaced_by_a_fresh_job(bench):
    site, before = bench.site(flat(12)), bench.folder / "a"
    before.mkdir()
    feeds = {name: {"overwrite": True} for name in ("all.jsonl", "all.csv")}
    for ending in ("json", "xml"):
        feeds[f"b-%(batch_id)d.{ending}"] = {"overwrite": True, "batch_item_count": 3}
    for name, options in feeds.items():
        options["format"] = name.rpartition(".")[2]
    words = ("-s", f"FEEDS={json.dumps(feeds)}")
    command = (BIN / "crawlrank", "crawl", "generic", *words, "-a", f"seeds={site.url}")
    command += ("-s", f"REDIS_URL={bench.redis.url}", "-s", "DOWNLOAD_DELAY=0", "-a", "job=j")
    with site.holding("/7"):
        worker = bench.run(*command, "-s", "CONCURRENT_REQUESTS=1", cwd=before)
        site.wait_for("/7")
        worker.popen.kill()
        worker.popen.wait()
    expire_leases(bench.redis.client)
    bench.redis.client.delete(*bench.redis.client.keys("*:job:workers"))
    after = before.rename(bench.folder / "b")
    with (after / "all.csv").open("a") as file:
        file.write('http://torn/,200,"half a\r\n')
    taken_away = (after / "b-1.json").rename(bench.folder / "taken.json")
    bench.run(*command, cwd=after).succeeds()

    batches = sorted(after.glob("b-*.json"))
    assert [path.name for path in batches] == [f"b-{n}.json" for n in (2, 3, 4, 5)]
    assert paths_in(*(path.read_bytes() for path in (taken_away, *batches))) == sorted(site.pages)
    assert sum(len(ET.parse(path).getroot()) for path in after.glob("b-*.xml")) == 12
    assert paths_in((after / "all.jsonl").read_bytes()) == sorted(site.pages)
    with (after / "all.csv").open(newline="") as file:
        assert sorted(row["title"] for row in csv.DictReader(file)) == sorted(site.pages)

    taken_away.rename(after / "b-1.json")
    fresh = ("-a", "fresh=true", "-a", "max_pages=3")
    bench.run(*command, *fresh, cwd=after).succeeds()
    assert [path.name for path in after.glob("b-*.json")] == ["b-1.json"]
    assert len(paths_in((after / "all.jsonl").read_bytes())) == 3


def test_a_remote_feed_outlives_a_kill_a_wrong_bucket_and_a_resume(bench):
    site, objects = bench.site(flat(12)), Objects(bench)
    kill_at(bench, site, "/4", "-O", "s3://bad/p.json")
    words = ("-O", "s3://ann:hunter2@bad/p.json")
    failed = bench.start(site.url, *words, max_pages=8).fails_with(
        "s3://bad/p.json", "NoSuchBucket"
    )
    assert "hunter2" not in failed.log and not objects
    assert not any(b"hunter2" in path.read_bytes() for path in bench.crawls.rglob("*.label"))
    assert "already finished" in bench.crawl(site.url, "-O", "s3://good/p.json", max_pages=8).log
    assert len(paths_in(objects["p.json"])) == 8
    bench.crawl(site.url, "-O", "s3://good/p.json", max_pages=20)
    assert list(objects) == ["p.json"] and paths_in(objects["p.json"]) == sorted(site.pages)
    site.pages["/3"] = html(title="/3", text="Rewritten.")
    bench.crawl(site.url, "-O", "s3://good/p.json", sync="true")
    assert list(objects) == ["p.json"] and paths_in(objects["p.json"]) == ["/3"]


def test_remote_batches_are_numbered_on_and_a_killed_workers_last_is_sent(bench):
    site, objects = bench.site(flat(9)), Objects(bench)
    words = ("-O", "s3://good/%(batch_id)d.json", "-s", "FEED_EXPORT_BATCH_ITEM_COUNT=3")
    kill_at(bench, site, "/4", *words)
    bench.crawl(site.url, *words)
    assert sorted(objects) == [f"{n}.json" for n in (1, 2, 3, 4)]
    assert paths_in(*objects.values()) == sorted(site.pages)
    assert not list(bench.crawls.rglob("*.spool"))


def test_a_batch_that_cannot_be_sent_stops_the_crawl_and_loses_nothing(bench):
    site, objects = bench.site(flat(9)), Objects(bench)
    batches = {"FEED_EXPORT_BATCH_ITEM_COUNT": 2, **ONE_AT_A_TIME}
    failed = bench.start(site.url, "-O", "s3://bad/%(batch_id)d.jsonl", **batches)
    assert failed.fails_with("NoSuchBucket").log.count("ERROR") == 1
    bench.crawl(site.url, "-O", "s3://good/%(batch_id)d.jsonl", **batches)
    assert set(paths_in(*objects.values())) == set(site.pages)


def test_control_characters_stay_text(bench):
    site = bench.site({"/": html(title="a\x1b[31mb\x01")})
    bench.crawl(site.url, "-o", "f.xml", "-o", "f.csv")
    with (bench.folder / "f.csv").open(newline="") as file:
        assert next(csv.DictReader(file))["title"] == r"a\x1b[31mb\x01"
    assert ET.parse(bench.folder / "f.xml").findtext("item/title") == r"a\x1b[31mb\x01"


@pytest.mark.parametrize("command", [("crawl",), ("workers", "1")], ids=" ".join)
def test_a_closed_terminal_stops_the_crawl_with_its_feed_whole(bench, command):
    site, (ours, theirs) = bench.site(flat(30)), pty.openpty()
    environment = bench.environment | {"TERM": "xterm", "PYTHONUNBUFFERED": ""}
    terminal = {"stdout": theirs, "stderr": theirs, "env": environment}
    terminal["preexec_fn"] = lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    command, shown = (BIN / "crawlrank", *command, "generic"), b""
    with site.holding("/5"):
        worker = bench.start(
            site.url, "-o", "p.json", command=command, popen=terminal, **ONE_AT_A_TIME
        )
        os.close(theirs)
        while b"5 done" not in shown:
            shown += os.read(ours, 4096)
        worker.popen.send_signal(signal.SIGHUP)
        while b"Stopping" not in shown:
            shown += os.read(ours, 4096)
        os.close(ours)
        worker.popen.send_signal(signal.SIGHUP)
    worker.succeeds()
    (feed,) = bench.folder.glob("p*.json")
    assert paths_in(feed.read_bytes()) == sorted(site.paths) and len(site.paths) == 6


def test_under_nohup_a_hangup_changes_nothing(bench):
    site = bench.site(flat(10))
    with site.holding("/5"):
        command = ("nohup", BIN / "crawlrank", "crawl", "generic")
        worker = bench.start(site.url, command=command, **ONE_AT_A_TIME)
        site.wait_for("/5")
        worker.popen.send_signal(signal.SIGHUP)
    assert len(worker.succeeds().urls) == 10
