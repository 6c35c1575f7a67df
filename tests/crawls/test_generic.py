"""One worker, from the command line."""

import csv
import gzip
import json
import os
import pty
import signal

import pytest

from crawler import __version__
from tests.support.bench import BIN, ONE_AT_A_TIME
from tests.support.servers import Answer, branching, flat, html, moved, text, wait_until, web_of
from tests.support.sockets import unused_port

NOBODY = f"127.0.0.1:{unused_port()}"


def test_a_site_is_fetched_stored_and_summed_up(bench):
    outside = bench.site({})
    packed = Answer(gzip.compress(b"<title>Packed</title>"), headers={"Content-Encoding": "gzip"})
    home = html("/packed", "/old", "/gone", "/secret", outside.url, title="Home", text="Hello")
    robots = text("User-agent: crawlrank\nDisallow: /secret")
    site = bench.site(
        {
            "/": home,
            "/packed": packed,
            "/old": moved("/new"),
            "/new": html("/"),
            "/robots.txt": robots,
        }
    )
    worker = bench.crawl(site.url, CRAWL_CONTACT="mailto:me@example.org")

    assert sorted(site.paths) == ["/", "/gone", "/new", "/old", "/packed"] and not outside.log
    agents = {asked.headers["User-Agent"] for asked in site.log}
    assert agents == {f"Crawlrank/{__version__} (+mailto:me@example.org)"}
    items = {item["url"].removeprefix(site.origin): item for item in worker.items}
    assert items["/"].pop("fetched_at").endswith("Z")
    fields = [items["/"][name] for name in ("status", "title", "content_type", "depth", "score")]
    assert fields == [200, "Home", "text/html", 0, 1]
    assert items["/"]["text"].startswith("Hello")
    assert (items["/new"]["depth"], items["/new"]["score"], len(items)) == (1, 0.25, 3)

    archived = dict(bench.archived())
    assert set(archived) == {site.origin + asked.path for asked in site.log}
    assert archived[site.url + "packed"] == b"<title>Packed</title>"
    bench.run(BIN / "warcio", "check", *bench.crawls.glob("*/*.warc.gz")).succeeds()
    assert bench.page_log()[0].dropped == {"scope": [outside.url]}
    assert bench.reasons() == {"/gone": "HTTP 404", "/secret": "robots.txt"}
    for said in ("4 done, 1 failed", "HTTP 404 (1)", "scope (1)", "Results:  crawls/"):
        assert said in worker.log
    assert len(worker.log.splitlines()) < 12


def test_the_default_is_polite_and_says_how_to_go_faster(bench):
    site = bench.site(branching(2))
    worker = bench.crawl(site.url, DOWNLOAD_DELAY=None, CONCURRENT_REQUESTS_PER_DOMAIN=None)
    assert len(site.gaps) == 2 and min(site.gaps) >= 1
    assert "-s DOWNLOAD_DELAY=0" in worker.log


@pytest.mark.parametrize(
    ("options", "order"),
    [
        ({"strategy": "bfs"}, "/ /a /b /c /a1 /both /b1"),
        ({"strategy": "dfs"}, "/ /a /a1 /both /b /b1 /c"),
        ({"strategy": "opic"}, "/ /a /b /c /both /a1 /b1"),
        ({"strategy": "pagerank", "refresh_pages": 1}, "/ /a /a1 /both /b /b1 /c"),
        ({"strategy": "best-first"}, "/ /a /a1 /both /b /b1 /c"),
        ({"strategy": "best-first", "topic": "火山"}, "/ /a /b /both /b1 /c /a1"),
        ({"strategy": "mine.Longest"}, "/ /a /both /a1 /b /b1 /c"),
    ],
    ids=str,
)
def test_orders(bench, options, order):
    (bench.folder / "mine.py").write_text(
        "from crawler.strategies import Strategy\n"
        "class Longest(Strategy):\n"
        "    def score_links(self, parent, links): return [len(link.href) for link in links]\n"
    )
    pages = web_of({"/": ["/a", "/b", "/c"], "/a": ["/a1", "/both"], "/b": ["/b1", "/both"]})
    pages["/b"] = html("/b1", "/both", text="这座火山开始喷发")
    site = bench.site(pages)
    bench.crawl(site.url, **options, **ONE_AT_A_TIME)
    assert " ".join(site.paths) == order


def test_scope_allow_deny_and_depth(bench):
    links = {"/d/": ["/out", "/d/a.html", "/d/b.txt", "/d/no.html"], "/d/a.html": ["/d/deep.html"]}
    site = bench.site(web_of(links))
    worker = bench.crawl(site.url + "d/", allow=r"\.html$", deny="/no", max_depth=1)
    assert site.paths == ["/d/", "/d/a.html"] and "at its max_depth" in worker.log
    bench.crawl(site.url + "d/", allow=r"\.html$", deny="/no", max_depth=2)
    assert site.paths[2:] == ["/d/deep.html"]


def test_a_seed_that_has_moved_is_crawled_where_it_went(bench):
    real, stranger = bench.site(branching(5)), bench.site(branching(5))
    bench.crawl(bench.site({"/": moved(real.url + "1")}).url)
    assert real.paths == ["/1"]
    parked = bench.site({"/": moved(stranger.url)})
    log = bench.crawl(f"{parked.url},{real.url}").log
    assert stranger.paths == ["/"] and f"Moved:    {parked.url} to {stranger.url}" in log


def test_ctrl_c_stops_and_the_same_command_resumes_into_the_same_csv(bench):
    pages = flat(30) | {"/1": html(title="=1+1")}
    site = bench.site(pages)
    with site.holding(*list(pages)[10:]):
        first = bench.start(site.url, "-o", "pages.csv")
        site.wait_for("/10")
        first.popen.send_signal(signal.SIGINT)
        first.says("Stopping")
    assert "same command" in first.succeeds().log and len(site.paths) < 30
    bench.crawl(site.url, "-o", "pages.csv")
    assert sorted(site.paths) == sorted(pages)
    with (bench.folder / "pages.csv").open(newline="") as file:
        titles = {row["url"]: row["title"] for row in csv.DictReader(file)}
    assert len(titles) == 30 and titles[site.url + "1"] == "'=1+1"


def test_a_finished_job_says_so_and_can_go_on_or_start_afresh(bench):
    site, feed = bench.site(branching(9)), bench.folder / "out.json"
    bench.crawl(site.url, "-O", feed, max_pages=4)
    again = bench.crawl(site.url, "-O", feed, max_pages=4)
    assert all(word in again.log for word in ("already finished", "max_pages", "fresh=true"))
    assert len(json.loads(feed.read_text())) == len(site.paths) == 4
    bench.crawl(None, "-O", feed, max_pages=20)
    assert len(json.loads(feed.read_text())) == len(site.paths) == len(set(site.paths)) == 9
    assert "Moved the earlier results" in bench.crawl(site.url, "-O", feed, fresh="true").log
    assert len(json.loads(feed.read_text())) == 9
    assert len(site.paths) == 18 and len(list(bench.crawls.glob("*/job.json"))) == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"strategy": "dsf"}, "Did you mean dfs?"),
        ({"max_page": 3}, "Did you mean max_pages?"),
        ({"seeds": "absent.txt"}, "absent.txt"),
        ({"DOWNLOAD_DELAY": "slow"}, "DOWNLOAD_DELAY"),
        ({"CONCURRENT_REQUESTS": "many"}, "CONCURRENT_REQUESTS"),
        pytest.param({"REDIS_URL": f"redis://{NOBODY}"}, NOBODY, id="no Redis"),
        ({"CRAWL_DIR": "/dev/null/x"}, "/dev/null/x"),
    ],
    ids=str,
)
def test_a_mistake_gives_one_message_and_no_fetch(bench, options, cause):
    site, feed = bench.site(branching(2)), bench.folder / "kept.jsonl"
    feed.write_text("{}\n")
    options = dict(options)
    worker = bench.start(options.pop("seeds", site.url), "-O", feed, **options).fails_with(cause)
    assert len(worker.log.splitlines()) == 1 and not site.log and feed.read_text() == "{}\n"


def test_a_feed_of_no_known_format_stops_the_crawl(bench):
    site = bench.site(branching(2))
    worker = bench.start(
        site.url, "-o", "pages.jsonl", FEEDS=None, FEED_EXPORTERS='{"jsonl": null}'
    )
    assert worker.popen.wait() > 0 and not site.log


def test_a_named_job_keeps_its_identity(bench):
    site = bench.site(branching(9))
    bench.crawl(site.url, job="j", strategy="bfs", max_pages=1)
    changes = [{"strategy": "dfs"}, {"scope": "any"}, {"topic": "tea"}, {"max_depth": 2}]
    for worker, change in [(bench.start(site.url, job="j", **c), c) for c in changes]:
        worker.fails_with("Job j has", *change)
    (bench.folder / "seeds.txt").write_text(bench.site({}).url)
    assert "Strategy: bfs" in bench.crawl(job="j", max_pages=2).log
    assert site.paths == ["/", "/1"]


def test_when_every_seed_fails_the_reason_is_given_and_a_rerun_tries_again(bench):
    site = bench.site({"/": moved("/home"), "/robots.txt": text("User-agent: *\nDisallow: /no")})
    bench.start(site.url).fails_with("No seed led to a page", "HTTP 404")
    bench.start(site.url + "no").fails_with("kept out by robots.txt")
    site.pages["/home"] = html()
    assert bench.crawl(site.url).urls == [site.url + "home"]


def test_a_seeds_password_goes_to_its_host_alone_and_is_never_kept(bench):
    other = bench.site(branching(1))
    site = bench.site({"/": html("/a", other.url), "/a": html()})
    worker = bench.crawl(
        site.url.replace("//", "//ann:hunter2@"), scope="any", job="j", LOG_LEVEL="DEBUG"
    )
    header = "Basic YW5uOmh1bnRlcjI="
    assert {asked.headers["Authorization"] for asked in site.log} == {header}
    assert {asked.headers["Authorization"] for asked in other.log} == {None}
    bench.redis.client.config_set("rdbcompression", "no")
    bench.redis.client.save()
    files = [path for path in bench.folder.rglob("*") if path.is_file()]
    assert worker.log_file in files and bench.redis.folder / "dump.rdb" in files
    for path in files:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        assert b"hunter2" not in content and header[6:].encode() not in content, path
    bench.start(job="j").fails_with("password")


def test_a_terminal_shows_live_progress_and_a_log_file_gets_lines(bench):
    site, (ours, theirs) = bench.site(branching(30, wait=0.02)), pty.openpty()
    log_file, shown = bench.folder / "crawl.log", b""
    terminal = {"stderr": theirs, "env": bench.environment | {"TERM": "xterm", "COLUMNS": "100"}}
    with site.holding("/20"):
        worker = bench.start(
            site.url, popen=terminal, LOG_FILE=log_file, LOGSTATS_INTERVAL=0.3, **ONE_AT_A_TIME
        )
        os.close(theirs)
        while not (shown.count(b"pages/s") > 2 and b" left" in shown):
            shown += os.read(ours, 4096)
        wait_until(lambda: "pages/s" in log_file.read_text())
    while b"Results" not in shown:
        shown += os.read(ours, 4096)
    worker.succeeds()
    os.close(ours)
    logged = log_file.read_text()
    assert b"\x1b[2K" in shown and "30 done" in logged and "\x1b" not in logged


def test_only_json_lines_can_be_shared_by_workers(bench):
    site, options = bench.site(flat(40)), {"job": "j", "CONCURRENT_REQUESTS": 1}
    with site.holding("/3"):
        first = bench.start(site.url, "-O", "all.jsonl", "-O", "mine.csv", **options)
        site.wait_for("/3")
        bench.start(site.url, "-o", "mine.csv", **options).fails_with("Another worker is writing")
        second = bench.start(site.url, "-O", "all.jsonl", **options)
        site.wait_for("/6")
    first.succeeds(), second.succeeds()
    lines = (bench.folder / "all.jsonl").read_text().splitlines()
    assert len({json.loads(line)["url"] for line in lines}) == 40


def test_a_refused_fresh_start_leaves_the_job_as_it_was(bench):
    site = bench.site(branching(5))
    bench.crawl(site.url, "-o", "pages.xml")
    bench.start(site.url, "-o", "pages.xml", fresh="true").fails_with("pages.xml would spoil")
    assert "already finished" in bench.crawl(site.url, "-o", "pages.xml", scope="host").log


def test_a_second_ctrl_c_hurries_but_still_hands_back(bench):
    site = bench.site({"/": html(wait=600)})
    worker = bench.start(site.url, fresh="true")
    wait_until(lambda: site.paths)
    worker.popen.send_signal(signal.SIGINT)
    wait_until(lambda: "Stopping" in worker.log)
    worker.popen.send_signal(signal.SIGINT)
    assert "without -a fresh=true" in worker.succeeds().log
    assert not bench.redis.client.keys("*:leases")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["genric"], "Did you mean generic?"),
        (["generic", "-L", "loud"], "log level"),
        (["generic", "--logfile", "absent/x.log"], "absent/x.log"),
        (["generic", "-a", "crawler=1"], "crawler"),
        (["generic", "-L", "info", "-a", "seeds=127.0.0.1/a,htp://127.0.0.1/"], "htp://"),
    ],
    ids=str,
)
def test_mistakes_on_the_command_line(bench, words, cause):
    bench.run(BIN / "crawlrank", "crawl", *words).fails_with(cause)
