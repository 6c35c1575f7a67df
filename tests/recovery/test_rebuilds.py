"""A Redis that lacks the job whose pages the folder has."""

import random

import pytest

from tests.stored import commands, sites, snapshots
from tests.support.bench import BIN, ONE_AT_A_TIME
from tests.support.books import books_of
from tests.support.servers import Answer, branching, html, moved, prose, text, wait_until


def tangle(seed, size=60):
    rng, paths = random.Random(seed), ["/", *(f"/{n}" for n in range(1, size))]
    pages = {
        path: html(*paths[2 * n + 1 : 2 * n + 3], *rng.sample(paths, 2), title=path, text=prose(n))
        for n, path in enumerate(paths)
    }
    pages["/"] = html("/1", "/2", "/moved", "/gone", "/barred", "/twin", "http://elsewhere.test/")
    pages |= dict.fromkeys(["/twin", f"/{size - 1}", "/4"], html(text=prose("twin")))
    return pages | {"/moved": moved("/7"), "/robots.txt": text("User-agent: *\nDisallow: /barred")}


@pytest.mark.parametrize(
    ("seed", "options"),
    [(1, {"strategy": "opic"}), (2, {"strategy": "backlink", "max_depth": 4})],
    ids=["opic", "backlink"],
)
def test_a_rebuilt_frontier_is_the_one_that_was_lost(bench, seed, options):
    site = bench.site(tangle(seed))
    bench.crawl(site.url, "-O", "all.jsonl", job="j", max_pages=25, **options, **ONE_AT_A_TIME)
    lost, asked = books_of(bench.redis), len(site.log)
    bench.redis = bench.another_redis()
    assert "Rebuilding" in bench.crawl(job="j").log
    books = books_of(bench.redis)
    assert len(site.log) == asked
    for name in ("counts", "budget", "tallies", "scope"):
        assert getattr(books, name) == getattr(lost, name)
    assert books.records.keys() == lost.records.keys()
    for key, record in lost.records.items():
        assert books.records[key][1:] == pytest.approx(record[1:])
    bench.crawl(None, "-O", "all.jsonl", job="j", max_pages="none", max_depth="none")
    assert len(set(site.paths)) == len(site.paths)
    lines = [line for line in bench.page_log() if line.status == 200]
    assert len((bench.folder / "all.jsonl").read_text().splitlines()) == len(lines) > 40
    twins = [line for line in lines if line.title == "A page" and line.depth]
    assert [line.duplicate_of for line in twins] == [None] + [twins[0].url] * (len(twins) - 1)


def test_several_workers_finish_a_rebuild_that_was_killed(bench):
    first, second = bench.site(branching(300)), bench.site(branching(40))
    seeds, options = f"{first.url},{second.url}", {"job": "j", "LEASE_SECONDS": 2}
    bench.crawl(seeds, strategy="opic", max_pages=300, **options)
    bench.redis.client.flushall()
    killed = bench.start(seeds, FRONTIER_PARTITIONS=4, **options)
    wait_until(lambda: bench.redis.client.keys("*:leases"), pause=0.001)
    killed.popen.kill()
    killed.popen.wait()
    assert books_of(bench.redis).job.is_rebuilding
    for worker in [bench.start(seeds, max_pages=330, **options) for _ in range(2)]:
        worker.succeeds()
    fetched = [(site.url, path) for site in (first, second) for path in site.paths]
    assert len(fetched) == len(set(fetched)) == 330
    assert books_of(bench.redis).cash == pytest.approx(2)


def test_revisits_go_on_from_the_newest_versions(bench):
    pages = branching(5) | {"/3": html(text=prose(3), headers={"ETag": '"3"'})}
    site = bench.site(pages)
    options = {"recrawl": "history", "recrawl_once": "true", "recrawl_min": 0}
    options |= {"job": "j", "recrawl_rate": "1000/s"}
    bench.crawl(site.url, **options)
    pages["/1"] = html(text=prose("first edit"))
    bench.crawl(**options)
    pages |= {"/2": html(text=prose("second edit")), "/4": Answer(status=404)}
    bench.redis.client.flushall()
    site.log.clear()
    changes = {item["url"]: item["change"] for item in bench.crawl(**options).items}
    assert changes == {site.url + "2": "changed", site.url + "4": "gone"}
    assert sorted(site.paths) == sorted(pages)
    assert [a.headers["If-None-Match"] for a in site.log if a.path == "/3"] == ['"3"']


def test_each_machine_brings_its_own_pages(bench):
    site, other = bench.site(branching(20)), bench.folder / "other"
    bench.crawl(site.url, job="j", max_pages=5)
    bench.crawl(job="j", max_pages=12, CRAWL_DIR=other)
    bench.redis.client.flushall()
    bench.crawl(job="j", max_pages=5)
    bench.crawl(job="j", max_pages="none", CRAWL_DIR=other)
    assert sorted(site.paths) == sorted(site.pages)


def test_another_spider_fetches_again_only_the_pages_that_made_requests(bench):
    bench.make_tests_importable()
    site = bench.site(branching(13, 3))
    command = (BIN / "crawlrank", "crawl", "follower")
    options = {"SPIDER_MODULES": "tests.support.spiders", "CRAWL_STORE": True, "site": site.url}
    bench.crawl(
        command=command, CRAWL_MAX_PAGES=9, CRAWL_STRATEGY="bfs", **options, **ONE_AT_A_TIME
    )
    bench.redis.client.flushall()
    site.log.clear()
    worker = bench.crawl(command=command, CRAWL_MAX_PAGES="none", **options)
    assert "4 stored pages are to be fetched again" in worker.log
    assert set(site.paths) == {"/", "/1", "/2", "/3", "/9", "/10", "/11", "/12"}


def test_fresh_and_delete_still_start_over(bench):
    site = bench.site(branching(3))
    bench.crawl(site.url)
    bench.redis.client.flushall()
    assert len(bench.crawl(site.url, fresh="true").urls) == 3
    bench.command("frontier", "delete", "--yes").succeeds()
    assert len(bench.crawl(site.url).urls) == 3


def test_a_form_search_goes_on(bench):
    site = sites.register(bench)
    commands.start(bench, BIN, "form", max_pages=6).succeeds()
    bench.redis.client.flushall()
    commands.start(bench, BIN, "form", max_pages="none").succeeds()
    assert len(set(site.paths)) == len(site.paths) and set(site.paths) >= set(sites.RECORDS)


def test_the_folder_of_the_first_release_is_enough(bench):
    site = sites.guide(bench)
    seen = snapshots.restore(bench, "0aafafb", "opic")
    options = {"REDIS_URL": None, "max_pages": "none"}
    worker = commands.start(bench, BIN, "opic", **options).succeeds()
    assert sorted(site.paths) == sorted(p for p in site.pages if site.origin + p not in seen)
    copies = {item["url"]: item["duplicate_of"] for item in worker.items if item["duplicate_of"]}
    assert copies == {site.url + "copy": site.url + "a", site.url + "near-copy": site.url + "b"}
