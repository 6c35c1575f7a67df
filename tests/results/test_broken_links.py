import csv
import json

import pytest

from crawler.results.catalog import open_catalog
from crawler.results.exports.broken_links import export, first_pointers
from crawler.results.exports.order import Order
from tests.support.bench import BIN, Bench
from tests.support.commands import Commands
from tests.support.exporting import StoredJob
from tests.support.servers import Answer, html, moved, text


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("broken"))
    site = bench.site({})
    other = bench.site(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /private"),
            "/fine": html("/further"),
            "/huge": Answer("only its start", headers={"Content-Length": 10**10}),
            "/moved": moved("/fine"),
            "/moved-away": moved("/nowhere"),
            "/circle": moved("/circle"),
            "/guarded": Answer("<script>window._cf_chl_opt = {}</script>", status=405),
            "/members": text("Sign in.", status=403),
        }
    )
    pages = other.pages

    def serve(asked):
        if asked.path != "/cookie":
            return pages.get(asked.path)
        has_cookie = "a=1" in asked.headers.get("Cookie", "")
        return html() if has_cookie else moved("/cookie", **{"Set-Cookie": "a=1"})

    other.pages = serve
    outside = "fine huge moved moved-away circle members private denied lost cookie guarded".split()
    anchors = '<a href="/lost#a">=1+1\x1b[0m</a> <a href="/old">the old one</a>'
    anchors += f'<img src="/lost.png"><a rel=nofollow href="{other.url}unvouched">x</a>'
    anchors += '<a rel=nofollow href="/logout">x</a>'
    site.pages |= {
        "/": html("/second", "/out", *(other.url + name for name in outside), text=anchors),
        "/second": html("/lost", "/ping"),
        "/ping": moved("/pong"),
        "/pong": moved("/ping"),
        "/old": moved("/older"),
        "/older": moved("/lost"),
        "/out": moved(other.url + "exit"),
    }
    bench.crawl(
        f"{site.url},{site.url}bad-seed", job="job", assets="true", deny="denied", OFFSITE_DELAY=0
    )
    yield bench, site, other
    bench.close()


def report(bench, form, **options):
    with open_catalog(bench.crawls / "job") as catalog:
        receipt = export(Order(catalog, bench.folder / "report", form, options))
    return receipt, (bench.folder / "report").read_text().splitlines()


def test_each_failed_url_comes_with_what_points_to_it(crawled):
    bench, site, _ = crawled
    receipt, lines = report(bench, "jsonl")
    rows = [json.loads(line.replace(site.origin, "")) for line in lines]
    loop = rows.pop()
    assert {loop["url"], loop["via"] or loop["url"]} <= {"/ping", "/pong"}
    assert (loop["page"], loop["reason"]) == ("/second", "too many redirects")
    assert [(r["url"], r["page"], r["anchor"], r["kind"], r["via"]) for r in rows] == [
        ("/bad-seed", None, None, None, None),
        ("/lost", "/", "=1+1\x1b[0m", "link", None),
        ("/lost", "/", "the old one", "link", "/old"),
        ("/lost", "/second", "link", "link", None),
        ("/lost.png", "/", "", "embedded", None),
    ]
    assert {(r["verdict"], r["reason"], r["status"]) for r in rows} == {("broken", "HTTP 404", 404)}
    assert (receipt.figures["broken"], receipt.figures["pages"]) == (4, 2)
    assert not receipt.is_failure and report(bench, "text", fail=True)[0].is_failure


def test_the_first_pointers_of_some_urls(crawled):
    bench, site, _ = crawled
    with open_catalog(bench.crawls / "job") as catalog:
        rows, totals = first_pointers(catalog, [site.url + "lost", site.url, "http://h/"], 2)
    assert [row.page for row in rows] == [site.url] * 2 and totals == {site.url + "lost": 3}


def test_soft_404s_and_dead_fragments(tmp_path):
    job, site = StoredJob(tmp_path / "job"), "http://h/"
    good = "#here #TOP # #/route #page=2 b#%C3%A9 b#old b#é:~:text=x gone#x unfetched#x".split()
    links = [site + name for name in ("b", "moved", "gone", "hidden")]
    job.add(site, html(*good, "#no", "moved#Old", text="<i id=here>").body, links=links)
    job.add(site + "b", "<h2 id=é></h2><a name=old></a><input name=Old>")
    job.add(site + "moved", status=301, links=[site + "b"])
    job.add(site + "gone", "<h1>Page not found</h1>", junk="soft-404")
    job.add(site + "hidden", "<h1>Page not found</h1>", noindex=True)
    job.export("broken_links", to := tmp_path / "report", "jsonl")
    rows = map(json.loads, to.read_text().splitlines())
    assert [(row["url"], row["reason"], row["page"], row["via"]) for row in rows] == [
        (site + "#no", "no such fragment", site, None),
        (site + "b#Old", "no such fragment", site, site + "moved#Old"),
        (site + "gone", "soft 404", site, None),
        (site + "hidden", "soft 404", site, None),
    ]
    assert job.export("broken_links", to, "jsonl", skip_fragments=True)["broken"] == 2


def test_anchors_stay_text(crawled):
    bench, site, _ = crawled
    assert list(csv.DictReader(report(bench, "csv")[1]))[1]["anchor"] == r"'=1+1\x1b[0m"
    assert report(bench, "text")[1][1:4] == [
        f"{site.url}lost  HTTP 404",
        rf'    {site.url}  "=1+1\x1b[0m"',
        f'    {site.url}  "the old one"  via {site.url}old',
    ]


def test_links_that_leave_the_scope(crawled):
    bench, site, other = crawled
    words = ("export", "broken-links", "--external", "--fail", "--to", "out.jsonl")
    asked_before = len(site.log)
    bench.run(BIN / "crawlrank", *words).fails_with("Broken URLs: 9.", "4 could not be checked")
    rows = map(json.loads, (bench.folder / "out.jsonl").read_text().splitlines())
    rows = {row["url"].removeprefix(other.url): row for row in rows if other.url in row["url"]}
    assert {name: (row["verdict"], row["reason"]) for name, row in rows.items()} == {
        **dict.fromkeys(["lost", "moved-away", "exit", "unvouched"], ("broken", "HTTP 404")),
        "circle": ("broken", "too many redirects"),
        "members": ("unchecked", "HTTP 403"),
        "guarded": ("unchecked", "bot challenge (Cloudflare)"),
        "private": ("unchecked", "robots.txt"),
        "denied": ("unchecked", "deny"),
    }
    assert rows["moved-away"]["redirects_to"] == other.url + "nowhere"
    assert (rows["exit"]["page"], rows["exit"]["via"]) == (site.url, site.url + "out")
    assert not {"/private", "/denied", "/further"} & set(other.paths)
    assert len(site.log) == asked_before


def test_a_public_job_checks_no_inner_address(crawled):
    bench, _, other = crawled
    marker, connections = bench.crawls / "job/job.json", len(other.connections)
    written = marker.read_text()
    marker.write_text(json.dumps(json.loads(written) | {"seed_networks": ["public"]}))
    try:
        log = Commands(bench.crawls).succeeds("export", "broken-links", "--external")
    finally:
        marker.write_text(written)
    assert f"{other.url}fine  unchecked: loopback address, not in ALLOW_NETWORKS" in log
    assert len(other.connections) == connections
