"""A folder that lacks pages which Redis has as done."""

import os
import random
import shutil

import pytest

from crawler.store.integrity import Holdings, own_files
from crawler.store.page_log import read_page_logs
from crawler.store.warc_reader import read_response
from crawler.store.warc_scan import Record, scan
from tests.stored import commands, sites, snapshots
from tests.support.bench import BIN, ONE_AT_A_TIME
from tests.support.books import books_of
from tests.support.exporting import StoredJob
from tests.support.servers import Answer, branching, flat, html, moved, prose, text


def halve(folder, pattern="2*"):
    for path in folder.glob(pattern):
        os.truncate(path, path.stat().st_size // 2)


def done_in(folder):
    return {line.url for line in read_page_logs(folder) if line.result == "done"}


def test_a_deleted_folder_is_fetched_again_and_nothing_counts_twice(bench):
    pages = branching(30) | {"/2": moved("/9"), "/3": Answer(status=404)}
    pages["/"] = html("/1", "/2", "/3", "/4", "http://elsewhere.test/", head="<img src=/logo>")
    pages |= {"/logo": Answer(b"GIF", headers={"Content-Type": "image/gif"})}
    site = bench.site(pages)
    options = {"job": "j", "strategy": "opic", "assets": "true", "FRONTIER_PARTITIONS": 2}
    bench.crawl(site.url, max_pages=10, **options)
    before, fetched = books_of(bench.redis), sorted(site.paths)
    shutil.rmtree(bench.crawls / "j")
    site.log.clear()
    assert "pages are missing" in bench.crawl(job="j").log
    after = books_of(bench.redis)
    assert sorted(site.paths) == fetched and "/logo" in fetched
    assert (after.counts, after.budget, after.tallies) == (before.counts, (10, 0), before.tallies)
    assert after.cash == pytest.approx(1)


def test_a_copy_that_was_cut_short_fetches_just_what_it_lacks(bench):
    listed = {f"/listed/{n}": html(text=prose(n)) for n in range(4)}
    site = bench.site(pages := branching(30) | listed)
    urls = "".join(f"<url><loc>{site.origin}{path}</loc></url>" for path in listed)
    pages |= {"/robots.txt": text("Sitemap: /map"), "/map": Answer(f"<urlset>{urls}</urlset>")}
    bench.crawl(site.url, job="j", strategy="opic")  # It reads the sitemap last.
    copy = shutil.copytree(bench.crawls / "j", bench.folder / "copy/j")
    (copy / "own.warc.gz").write_bytes(b"not ours")
    halve(copy)
    holdings = Holdings(copy, {})
    lines = [(log, line) for log in holdings.logs for _, _, line in holdings.lines(log) if line]
    kept = {line.url for log, line in lines if holdings.has_records(log, line)}
    site.log.clear()
    assert "pages are missing" in bench.crawl(job="j", CRAWL_DIR=copy.parent).log
    assert sorted(site.origin + p for p in site.paths) == sorted(done_in(bench.crawls / "j") - kept)
    assert done_in(copy) == done_in(bench.crawls / "j") and "/map" in site.paths
    assert (copy / "own.warc.gz").read_bytes() == b"not ours"
    assert "missing" not in bench.crawl(job="j", CRAWL_DIR=copy.parent).log


def test_only_this_machines_pages_are_missing_and_anothers_logs_lead_to_them(bench):
    site, other = bench.site(flat(12)), bench.folder / "other"
    bench.crawl(site.url, job="j", max_pages=4, CRAWL_DIR=other)
    assert "missing" not in bench.crawl(job="j", max_pages=8, CRAWL_STORE="false").log
    assert "missing" not in bench.crawl(job="j", max_pages=12).log
    own = done_in(bench.crawls / "j")
    shutil.rmtree(bench.crawls)
    site.log.clear()
    assert "4 pages are missing from the files" in bench.crawl(job="j").log
    assert "Missing" not in bench.crawl(job="j", CRAWL_DIR=other).log
    assert {site.origin + path for path in site.paths} == own and len(site.paths) == 4


def test_no_page_is_a_copy_of_one_that_is_no_longer_stored(bench):
    same = html(title="Same", text=prose("same"))
    pages = {"/": html("/original", "/copy", "/late"), "/original": same, "/copy": same}
    site, options = bench.site(pages), {"job": "j", "strategy": "bfs", **ONE_AT_A_TIME}
    bench.crawl(site.url, max_pages=3, WARC_MAX_BYTES=1, **options)
    [line] = [line for line in bench.page_log() if line.url.endswith("/original")]
    (bench.crawls / "j" / line.warc).unlink()
    pages |= {"/original": Answer(status=404), "/late": same}
    items = bench.crawl(max_pages="none", **options).items
    copies = {item["url"]: item["duplicate_of"] for item in items}
    assert copies == {site.url + "copy": None, site.url + "late": site.url + "copy"}


def test_a_lost_version_is_stored_again_though_an_older_one_is_there(bench):
    site = bench.site(pages := flat(3))
    options = {"job": "j", "recrawl": "uniform", "recrawl_once": "true", "recrawl_min": 0}
    bench.crawl(site.url, recrawl_rate="1000/s", **options)
    first_files = {*(bench.crawls / "j").iterdir()}
    pages["/1"] = html(title="Edited", text=prose("edited"))
    assert bench.crawl(**options).urls == [site.url + "1"]
    for path in {*(bench.crawls / "j").iterdir()} - first_files:
        path.unlink()
    assert [item["title"] for item in bench.crawl(**options).items] == ["Edited"]


def test_a_job_of_the_first_release_says_what_it_lacks_and_fetches_it(bench):
    site = sites.guide(bench)
    seen = snapshots.restore(bench, "0aafafb", "opic")
    [folder] = [marker.parent for marker in bench.crawls.glob("*/job.json")]
    halve(folder, "*.pages.jsonl")
    assert "REFETCH_MISSING" in commands.start(bench, BIN, "opic").succeeds().log
    assert site.paths == []
    commands.start(bench, BIN, "opic", REFETCH_MISSING="true").succeeds()
    assert done_in(folder) == {url for url in seen if not url.endswith("robots.txt")}


@pytest.mark.parametrize("seed", range(20))
def test_mended_files_can_be_read_and_keep_every_whole_page(tmp_path, seed):
    rng, job = random.Random(seed), StoredJob(tmp_path / "j", worker="0123abcd")
    for number in range(8):
        job.add(f"http://a.test/{number}", prose(number))
    job.store.close()
    lines, ends = list(read_page_logs(job.folder)), {}
    log, warc = (job.folder / name for name in own_files(job.folder))
    line_ends = [at + 1 for at, byte in enumerate(log.read_bytes()) if byte == ord("\n")]
    for path in (log, warc):
        size = path.stat().st_size
        ends[path] = rng.choice([size, rng.randrange(1, size)])
        os.truncate(path, ends[path])
        os.truncate(path, rng.choice([ends[path], size]))
    holdings = Holdings(job.folder, {})
    for name in own_files(job.folder):
        holdings.mend(name, only_its_end=True)
    left = list(read_page_logs(job.folder))
    assert left == [
        line
        for line, end in zip(lines, line_ends, strict=True)
        if end <= ends[log] and line.offset + line.length <= ends[warc]
    ]
    assert all(read_response(holdings.files, x.warc, x.offset, x.length).body for x in left)
    for path in job.folder.glob("*.warc.gz"):
        with path.open("rb") as file:
            records = list(scan(file, size := path.stat().st_size))
        assert sum(each.length for each in records if isinstance(each, Record)) == size
