"""Jobs that a release left half done go on under this code. `make.py` says how each was left."""

import json

import pytest

from tests.stored import commands, sites, snapshots
from tests.support.bench import BIN
from tests.support.commands import Commands


class StoredJobs:
    def __init__(self, bench, release):
        self.bench, self.release = bench, release
        self.user = Commands(bench.crawls, REDIS_URL=bench.redis.url)

    def resume(self, job, **options):
        self.seen = snapshots.restore(self.bench, self.release, job)
        folders = set(self.bench.crawls.glob("*/job.json"))
        worker = commands.start(self.bench, BIN, job, **options).succeeds()
        assert set(self.bench.crawls.glob("*/job.json")) == folders, "It made another job."
        assert "missing" not in worker.log
        return worker

    def missing(self, site, paths):
        return sorted(path for path in paths if site.origin + path not in self.seen)

    def found(self, query):
        return sorted(hit["url"] for hit in self.user.ask("search", query, "--limit=100"))

    def exported(self):
        self.user.succeeds("export", "pages", "--to", file := self.bench.folder / "pages.jsonl")
        return {page["url"]: page for page in map(json.loads, file.read_text().splitlines())}


@pytest.fixture(params=snapshots.RELEASES)
def stored(bench, request):
    return StoredJobs(bench, request.param)


def urls(site, paths):
    return sorted(site.origin + path for path in paths)


def test_opic_keeps_its_cash_and_knows_copies_of_old_pages(bench, stored):
    site = sites.guide(bench)
    worker = stored.resume("opic", max_pages="none")
    assert sorted(site.paths) == stored.missing(site, site.pages)
    assert site.paths[0] == "/cited"
    copies = {item["url"]: item["duplicate_of"] for item in worker.items if item["duplicate_of"]}
    assert copies == {site.url + "copy": site.url + "a", site.url + "near-copy": site.url + "b"}
    assert stored.found("walrus") == urls(site, ["/a", "/b", "/c", "/cited"])
    pages = stored.exported()
    assert sorted(pages) == urls(site, site.pages.keys() - {"/copy", "/near-copy"})
    assert "walrus" in pages[site.url + "a"]["text"]


def test_partitions_go_on_with_their_link_graph(bench, stored):
    ring = sites.ring(bench)
    # The job never revisited, so a sync must compare with what the release has stored.
    sync = stored.resume("partitions", sync="true")
    checked = [site.origin + path for site in ring for path in site.paths]
    assert sorted(checked) == sorted(url for url in stored.seen if "robots.txt" not in url)
    assert checked and not sync.items
    for site in ring:
        site.log.clear()
    commands.start(bench, BIN, "partitions", max_pages="none").succeeds()
    for site in ring:
        assert sorted(site.paths) == stored.missing(site, site.pages)
    assert sorted(stored.exported()) == [url for site in ring for url in urls(site, site.pages)]
    [status] = stored.user.ask("frontier", "status")
    assert (status["done"], status["waiting"]) == (20, 0)


def test_a_topical_job_keeps_its_topic_and_its_learnt_scores(bench, stored):
    site = sites.magazine(bench)
    worker = stored.resume("topical", max_pages="none")
    missing = stored.missing(site, site.pages)
    assert sorted(site.paths) == missing
    wanted = [path for path in missing if path.startswith("/field/")]
    assert len(wanted) > 1 and sorted(site.paths[: len(wanted)]) == wanted
    assert sorted(item["url"] for item in worker.items if item["relevance"]) == urls(site, wanted)
    assert len(stored.found("volcano")) == 8


def test_hybrid_ranks_by_old_links_and_new_ones(bench, stored):
    site = sites.handbook(bench)
    stored.resume("hybrid", max_pages="none")
    assert sorted(site.paths) == stored.missing(site, site.pages)
    assert site.paths.index("/cited") < site.paths.index("/x")
    assert site.paths.index("/index.html") < site.paths.index("/z")
    assert sorted(stored.exported()) == urls(site, site.pages)


def test_a_recrawl_tells_changed_pages_from_unchanged(bench, stored):
    site = sites.gazette(bench)
    site.articles |= {"/edited": sites.article("edited", words="zebra"), "/gone": None}
    # Other bytes, so that only the digest of its content can show it to be the same.
    site.articles["/same"].body += "<!-- served by another machine -->"
    worker = stored.resume("recrawl", max_pages="none")
    assert sorted(site.paths) == sorted(site.articles)
    changes = {item["url"].removeprefix(site.url): item["change"] for item in worker.items}
    assert changes == {"edited": "changed", "gone": "gone", "late": "new"}
    [tagged] = [asked for asked in site.log if asked.path == "/tagged"]
    assert tagged.headers["If-None-Match"] == '"1"'
    assert stored.found("zebra gone tagged") == urls(site, ["/edited", "/tagged"])
    assert sorted(stored.exported()) == urls(site, site.articles.keys() - {"/gone"})


def test_a_users_requests_come_back_as_they_were_yielded(bench, stored):
    site = sites.shop(bench)
    worker = stored.resume("spider", CRAWL_MAX_PAGES="none")
    assert site.paths == ["/flaky", "/order", "/receipt", "/last"]
    flaky, order, *_ = (asked for asked in site.log if asked.path != "/robots.txt")
    assert flaky.headers["Cookie"] == "visitor=7"
    assert (order.method, order.body, order.headers["X-Shop"]) == ("POST", b"tea=2", "1")
    assert sorted(order.headers["Cookie"].split("; ")) == ["coupon=c", "visitor=7"]
    basket = "Basket(goods=('tea', 2), price=Decimal('4.50'), day=datetime.date(2001, 2, 3))"
    assert {item.pop("url").removeprefix(site.url): item for item in worker.items} == {
        "flaky": {"customer": "bob"},
        "order": {"customer": "ann", "basket": basket},
        "forbidden": {"failure": "IgnoreRequest"},
        "receipt": {"customer": None},
        "last": {"customer": None},
    }


def test_a_logins_session_is_used_again(bench, stored):
    site = sites.club(bench)
    stored.resume("login", max_pages="none")
    assert sorted(site.paths) == stored.missing(site, sites.NOTES)
    notes = [asked for asked in site.log if asked.path in sites.NOTES]
    assert {asked.headers["Cookie"] for asked in notes} == {sites.SESSION}
    assert sorted(stored.exported()) == urls(site, ["/", *sites.NOTES])


def test_a_form_search_goes_on_and_repeats_no_query(bench, stored):
    site = sites.register(bench)
    stored.resume("form", max_pages="none")
    assert sorted(site.paths) == stored.missing(site, set(site.paths))
    records = [path for path in site.paths if path.startswith("/record/")]
    assert sorted(records) == stored.missing(site, sites.RECORDS)


def test_a_killed_workers_leases_are_taken_over(bench, stored):
    site = sites.archive(bench)
    worker = stored.resume("killed", max_pages="none")
    # Its command names no strategy, and the job keeps the one that was the default then.
    assert "Strategy: opic" in worker.log
    assert sorted(site.paths) == ["/1", "/3", "/4", "/6", "/7", "/8"]
    assert sorted(stored.exported()) == urls(site, site.pages)
