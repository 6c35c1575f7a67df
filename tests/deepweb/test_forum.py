"""The strategy `forum` and the export of threads, in real crawls."""

import csv
import json
import shlex

import pytest

from crawler.replay.forums import has_forum
from crawler.replay.stored_jobs import read_jobs
from crawler.results.catalog import open_catalog
from crawler.results.exports import threads as exporting
from crawler.results.exports.order import Order
from tests.support.bench import BIN, ROOT
from tests.support.forums import POSTS_A_PAGE, Forum, figures
from tests.support.servers import html, prose


def exported(bench, name):
    bench.command("export", "threads", "--to", name).succeeds()
    return (bench.folder / name).read_text().splitlines()


def test_two_workers_learn_three_forums_and_list_their_threads(bench):
    forums = {bench.site(f): f for f in (Forum(s, 40) for s in ("query", "slugs", "rewritten"))}
    seeds = ",".join(site.url for site in forums)
    bench.crawl(seeds, strategy="forum", max_pages=90)
    workers = [bench.start(seeds, strategy="forum", max_pages=5000) for _ in range(2)]
    log = "".join(worker.succeeds().log for worker in workers)
    assert all(pattern in log for pattern in ("/t/*.N/", "/thread-N-N-N.html", "Copies:"))

    threads = list(map(json.loads, exported(bench, "threads.jsonl")))
    for site, forum in forums.items():
        assert len(forum.thread_pages) < len(forum.urls) / 4
        found = figures(list(map(forum.truth, site.paths)), forum.thread_pages)
        assert found["coverage"] == 1 and found["fetches"] < len(forum.urls) / 3
        listed = [
            (each["title"], [forum.truth(url.removeprefix(site.origin)) for url in each["pages"]])
            for each in threads
            if each["thread"].startswith(site.url)
        ]
        assert sorted(listed) == sorted(
            (title, [("thread", t, n + 1) for n in range(-(-len(posts) // POSTS_A_PAGE))])
            for t, (_, title, posts) in forum.threads.items()
        )


@pytest.mark.parametrize("style", ["query", "next"])
def test_all_threads_are_listed_whole_from_a_sparse_sample(bench, monkeypatch, style):
    bench.crawl(bench.site(forum := Forum(style, 400)).url, strategy="forum", job="large")
    monkeypatch.setattr(exporting, "SAMPLE", 60)
    with open_catalog(bench.crawls / "large") as catalog:
        receipt = exporting.export(Order(catalog, bench.folder / "threads", "jsonl", {}))
    assert receipt.figures == {"threads": 400, "pages": len(forum.thread_pages)}
    monkeypatch.setattr("crawler.replay.forums.SAMPLE", 36)
    assert has_forum(read_jobs([bench.crawls / "large"], None))


def test_a_site_that_is_no_forum_is_crawled_whole(bench):
    pages = {
        f"/item/{n}": html(f"/zoom?of={n}", title=f"Item {n}", text=prose(n)) for n in range(40)
    }
    pages = {"/": html(*pages), **pages} | {f"/zoom?of={n}": html() for n in range(40)}
    site = bench.site(pages)
    assert "no threads were recognised" in bench.crawl(site.url, strategy="forum").log
    assert sorted(site.paths) == sorted(pages)
    bench.command("export", "threads").fails_with("No forum's threads")


def test_the_example(bench, monkeypatch):
    for line in (
        (ROOT / "docs/forums.md").read_text().split("```sh\n")[1].split("```")[0].splitlines()
    ):
        assert "Cause:" not in bench.run(BIN / "crawlrank", *shlex.split(line)[1:]).succeeds().log
    rows = list(csv.DictReader((bench.folder / "threads.csv").read_text().splitlines()))
    assert len({row["thread"] for row in rows}) == 120 and len(rows) == 207
    assert all(row["url"].endswith(f"page={row['page']}") for row in rows if row["page"] != "1")
    corpus = read_jobs(list(bench.crawls.glob("[!.]*")), None)
    monkeypatch.setattr("crawler.replay.forums.SAMPLE", len(corpus.crawled[corpus.name]) // 2)
    assert has_forum(corpus)
