"""`crawlrank sync`."""

import json
import re
import shlex
from collections import Counter

import pytest
from msgspec.structs import replace

from crawler.config.plan import Plan, read_arguments
from crawler.errors import CrawlError
from crawler.frontier.job import Identity, Job, Recrawl
from crawler.jobs.recrawling import with_recrawl, with_sync
from tests.support.bench import BIN, ROOT, expire_leases
from tests.support.servers import Answer, html, prose, wait_until


def article(name, *links, words=""):
    return html(*links, title=name, text=f"{name} {prose(name, 60)} {words}")


def tagged(pages):
    """A server that answers 304 while a page's bytes are the same."""

    def serve(asked):
        if not (page := pages.get(asked.path)) or page.status != 200:
            return page
        tag = f'"{hash(page.body)}"'
        is_same = asked.headers["If-None-Match"] == tag
        return Answer("" if is_same else page.body, 304 if is_same else 200, {"ETag": tag})

    return serve


def changes_in(*files):
    items = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    return sorted(("/" + item["url"].split("/", 3)[3], item["change"]) for item in items)


def test_the_progress_line_counts_revisits(bench):
    pages = {f"/{n}": article(f"page {n}") for n in range(20)}
    site = bench.site(tagged(pages | {"/": article("home", *pages)}))
    bench.crawl(site.url, max_pages=11)
    slowly = {"DOWNLOAD_DELAY": 0.2, "LOGSTATS_INTERVAL": 0.01}
    moving = r"(?!0\.0 )[\d.]+ pages/s, .+ left"
    log = bench.crawl(site.url, sync=True, **slowly).log
    assert re.search(rf"0 failed, \d+ revisited, {moving}", log)
    assert re.search(f"0 failed, {moving}", bench.crawl(site.url, max_pages=21, **slowly).log)


def test_each_pass_checks_every_page_once_and_writes_its_own_differences(bench):
    # More than are read to learn the template, so most are not read until they answer 200.
    pages = {f"/{n}": article(f"page {n}") for n in range(60)}
    pages["/"] = article("home", *pages, "/late")
    site, diff = bench.site(tagged(pages)), bench.folder / "diff.jsonl"
    bench.crawl(site.url, max_pages=100)

    for n in range(20):
        pages[f"/{n}"] = Answer(pages[f"/{n}"].body + "<!-- built anew -->")
    pages |= {f"/{n}": article(f"page {n}", "/new", words="edited") for n in range(20, 30)}
    pages |= {"/new": article("new"), "/late": article("late"), "/30": None}
    healthy, pages["/31"], asked = pages["/31"], Answer(status=503), len(site.log)
    sync = bench.command("sync", "-O", diff)
    wait_until(lambda: "/31" in site.paths[asked - 1 :])
    pages["/31"] = healthy
    expected = [(f"/{n}", "changed") for n in range(20, 30)]
    expected = sorted([*expected, ("/new", "new"), ("/late", "new"), ("/30", "gone")])
    assert "2 new, 10 changed, 1 gone" in sync.succeeds().log and "new content" not in sync.log
    assert changes_in(diff) == expected
    requests = site.log[asked:]
    counts = Counter(each.path for each in requests)
    assert counts.keys() == pages.keys() and {p for p in counts if counts[p] > 1} <= {"/31"}
    plain = {each.path for each in requests if not each.headers["If-None-Match"]}
    assert plain == {"/new", "/late"}

    since = min(json.loads(line)["fetched_at"] for line in diff.read_text().splitlines())
    bench.command("export", "pages", "--since", since, "--to", "stored.jsonl").succeeds()
    assert changes_in(bench.folder / "stored.jsonl") == expected

    pages["/40"], asked = article("page 40", words="edited"), len(site.log)
    (bench.folder / "scrapy.cfg").write_text((ROOT / "scrapy.cfg").read_text())
    bench.run(BIN / "scrapy", "sync", "-O", diff, "-s", f"REDIS_URL={bench.redis.url}").succeeds()
    assert changes_in(diff) == [("/40", "changed")]
    assert Counter(each.path for each in site.log[asked:]) == dict.fromkeys(pages, 1)
    assert "has already finished" in bench.crawl(site.url).log


def test_a_pass_outlives_a_kill_and_the_loss_of_redis_and_several_workers_make_one(bench):
    pages = {f"/{n}": article(f"page {n}") for n in range(12)}
    pages["/"] = article("home", *pages)
    site, diff = bench.site(pages), bench.folder / "diff.jsonl"

    def edit_all(words):
        pages.update({f"/{n}": article(f"page {n}", words=words) for n in range(12)})
        return {(f"/{n}", "changed") for n in range(12)}

    first = bench.command("sync", site.url, "--delay", "0", "-s", "FRONTIER_PARTITIONS=2")
    export = re.search("13 new, 0 changed, 0 gone. For their records: (.*)", first.succeeds().log)
    assert shlex.split(export[1])[1:3] == ["export", "pages"]

    expected, asked = edit_all("once"), len(site.log)
    with site.holding("/5"):
        killed = bench.command("sync", "-O", diff, "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=4")
        wait_until(lambda: len(site.log) - asked == 13)
        wait_until(lambda: bench.redis.client.hlen(bench.redis.client.keys("*:leases")[0]) == 1)
        killed.popen.kill()
        killed.popen.wait()
    bench.start(site.url).fails_with("in the middle of a sync", "sync --job")
    expire_leases(bench.redis.client)
    bench.command("sync", "-O", diff).succeeds()
    assert changes_in(diff) == sorted(expected)
    assert Counter(each.path for each in site.log[asked:]) == dict.fromkeys(pages, 1) | {"/5": 2}

    bench.redis.client.flushall()
    expected, asked = edit_all("twice"), len(site.log)
    bench.command("sync", "--workers", 2, "-O", diff).succeeds()
    assert changes_in(*bench.folder.glob("diff-*.jsonl")) == sorted(expected)
    assert Counter(site.paths[-13:]) == dict.fromkeys(pages, 1) and len(site.log) - asked <= 14


JOB = Job(name="j", identity=Identity("generic", "content", "host"))


def begun(job, is_running=False, is_latecomer=False):
    return with_sync(job, is_running, is_latecomer, stores_pages=True)


def ended(job, state="done"):
    return replace(job, sync=replace(job.sync, state=state))


def test_a_pass_is_joined_until_it_has_ended_and_its_feed_is_kept_until_one_succeeds():
    first = begun(JOB)
    assert begun(first).sync == begun(first, is_running=True).sync == first.sync
    assert begun(ended(first), is_latecomer=True) == ended(first)
    after_failure, after_success = begun(ended(first, "failed")).sync, begun(ended(first)).sync
    assert after_failure.number == after_success.number > first.sync.number
    assert after_failure.first_unread == first.sync.first_unread < after_success.first_unread
    assert not begun(replace(first, is_rebuilding=True)).sync.knows_its_feeds
    assert begun(replace(ended(first), is_rebuilding=True)).sync.knows_its_feeds


def test_the_job_gets_its_own_revisits_back():
    usual = Recrawl("history", rate=2.0, least=600.0, run=3)
    synced = ended(begun(ended(begun(replace(JOB, recrawl=usual)))))
    after = with_recrawl(synced, Plan("generic"), is_running=False, stores_pages=True)
    assert after.sync is None and after.recrawl == replace(usual, run=6)


def test_a_sync_does_not_mix_with_other_workers_or_revisits():
    with pytest.raises(CrawlError, match="workers that are not syncing"):
        begun(JOB, is_running=True)
    with pytest.raises(CrawlError, match="takes no -a recrawl_min="):
        read_arguments("generic", {"sync": "true", "recrawl_min": "1h"})
