"""Whole crawls of sites that change."""

import time
from collections import Counter
from itertools import pairwise

from warcio.archiveiterator import ArchiveIterator

from crawler.results.weights import page_weights
from crawler.web.urls import parse_url
from tests.support.servers import Answer, html, moved, prose, text, wait_until

ALL_DUE = {"recrawl_rate": "1000/s", "recrawl_min": 0, "recrawl_once": "true"}


def article(name, *links, words=""):
    return html(*links, title=name, text=f"{name} {prose(name, 60)} {words}")


def test_a_finished_job_is_brought_up_to_date_in_one_pass(bench):
    names = ["same", "tagged", "ticking", "edited", "gone", "flaky", "moving", "copy"]
    pages = {f"/{name}": article(name) for name in names}
    pages |= {"/": article("home", *pages), "/copy": pages["/gone"]}

    def serve(asked):
        if asked.path == "/tagged":
            status = 304 if asked.headers["If-None-Match"] == '"1"' else 200
            return Answer(pages["/tagged"].body * (status == 200), status, {"ETag": '"1"'})
        if asked.path == "/ticking":
            advert = f"<div class=ad><a href=/offer/{time.time()}>{prose(time.time(), 5)}</a></div>"
            return Answer(f"{pages['/ticking'].body}<p>Generated at {time.time()}</p>{advert}")
        return pages.get(asked.path)

    site = bench.site(serve)
    bench.crawl(site.url, deny="offer", CONCURRENT_REQUESTS=1)
    pages |= {"/edited": article("edited", "/added", words="zebra"), "/added": article("added")}
    pages |= {"/gone": None, "/flaky": Answer(status=403), "/moving": moved("/same", 301)}
    worker = bench.crawl(site.url, deny="offer", recrawl="impact", **ALL_DUE)
    assert "Weighing the pages" in worker.log

    changes = {"edited": "changed", "added": "new", "gone": "gone", "moving": "gone"}
    expected = {site.url + name: change for name, change in changes.items()}
    assert {item["url"]: item["change"] for item in worker.items} == expected
    assert Counter(site.paths) == dict.fromkeys(pages, 2) | {"/added": 1}
    since = min(item["fetched_at"] for item in worker.items)
    listed = bench.command("export", "changes", "--since", since, "--to", "c.csv").succeeds()
    assert "1 new, 1 changed, 2 gone" in listed.log
    found = bench.ask("search", "zebra OR flaky gone moving")
    assert {hit["url"] for hit in found} == {site.url + n for n in ("edited", "flaky", "copy")}

    with sorted(bench.crawls.glob("*/*.warc.gz"))[-1].open("rb") as file:
        revisits = [r.rec_headers for r in ArchiveIterator(file) if r.rec_type == "revisit"]
    profiles = {head["WARC-Target-URI"]: head["WARC-Profile"] for head in revisits}
    assert profiles.keys() == {site.url + n for n in ("", "same", "tagged", "ticking", "copy")}
    assert profiles[site.url + "tagged"].endswith("server-not-modified")
    assert profiles[site.url + "same"].endswith("identical-payload-digest")
    first = {line.fetched_at for line in bench.page_log() if not line.change}
    assert {head["WARC-Refers-To-Date"] for head in revisits} <= first

    pages["/gone"] = article("back")
    assert [(item["url"], item["change"]) for item in bench.crawl(**ALL_DUE).items] == [
        (site.url + "gone", "new")
    ]


def test_workers_revisit_politely_until_max_time_and_heed_the_sitemap(bench):
    paths = [f"/{n}" for n in range(5)]

    def serve(asked):
        if asked.path != "/map.xml":
            return article(asked.path, words=prose(time.time(), 3) if asked.path == "/1" else "")
        dates = dict.fromkeys(paths, "2020-01-01") | {"/1": f"{2100 + len(site.log)}-01-01"}
        entry = "<url><loc>{}</loc><lastmod>{}</lastmod></url>".format
        return text(
            f"<urlset>{''.join(entry(site.origin + p, d) for p, d in dates.items())}</urlset>"
        )

    site = bench.site(serve)
    options = {"recrawl": "uniform", "recrawl_rate": "100/s", "recrawl_min": 0, "max_time": "1h"}
    options |= {"CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    workers = [bench.start(site.url + "map.xml", DOWNLOAD_DELAY=0.05, **options) for _ in range(2)]
    for worker in workers:
        worker.says("Job:")
    wait_until(lambda: min(map(site.paths.count, ["/map.xml", *paths])) >= 4)
    (state,) = bench.redis.client.keys("*:state")
    bench.redis.client.hincrbyfloat(state, "elapsed", 3600)
    assert all("at its max_time" in worker.succeeds().log for worker in workers)
    assert min(site.gaps) >= 0.05
    assert [after for path, after in pairwise(site.paths[1:]) if path == "/map.xml"][-1] == "/1"
    items = [item for worker in workers for item in worker.items]
    assert sum(item["change"] == "new" for item in items) == 5
    assert {item["url"] for item in items if item["change"] != "new"} == {site.url + "1"}

    seen, again = len(site.paths), bench.start(recrawl="cluster", max_time="none")
    wait_until(lambda: len(site.paths) > seen + 5)
    assert 0 < bench.ask("frontier", "status")[0]["freshness"] <= 1
    bench.command("frontier", "stop").succeeds()
    assert set(again.succeeds().urls) <= {site.url + "1"}


def test_pages_weigh_by_what_searchers_see_and_then_by_what_their_changes_move(bench):
    pages = {"/a": article("a", words="tea " * 3), "/b": article("b", words="tea tea")}
    pages |= {"/c": article("c", words="rum"), "/d": article("d")}
    site = bench.site(pages)
    pages["/"] = article("home", *pages)
    bench.crawl(site.url, job="j")

    def weights():
        found = dict(page_weights(bench.crawls / "j", [("tea", 10), ("rum", 10)]))
        return {path: found[parse_url(site.origin + path).key] for path in pages}

    before = weights()
    assert before["/a"] == before["/c"] > before["/b"] > before["/d"]
    pages |= {"/b": article("b", words="tea " * 9), "/c": article("c", words="rum and more")}
    bench.crawl(job="j", recrawl="uniform", **ALL_DUE)
    after = weights()
    assert after["/b"] > after["/c"] > after["/a"] > after["/d"]
