"""Seeds that move, sites that want a cookie, and what the summary says of a short crawl."""

import json
import re
from urllib.parse import quote, unquote

import pytest

from tests.support.bench import BIN
from tests.support.servers import Answer, html, moved, prose, text, web_of

STUB_NAMES = {"HOST_RESOLVER": "tests.support.resolver.PrefixResolver"}


def row(worker, label):
    found = re.search(rf"NOTICE {label}: +(.*)", worker.log)
    return found and found[1]


def test_a_folder_that_loses_its_slash_on_another_host_stays_that_folder(bench):
    links = {"/help/api": ["/help/api/keys", "/help/fees", "/"], "/help/api/keys": ["more"]}
    new = bench.site(web_of(links) | {"/help/api/more": html()})
    old = bench.site({"/help/api/": moved(new.url + "help/api", 301)})
    bench.crawl(old.url + "help/api/")
    assert new.paths == ["/help/api", "/help/api/keys", "/help/api/more"]


def test_a_seed_that_forwards_to_a_profile_takes_only_that_profile(bench):
    platform = bench.site(web_of({"/@ann": ["/@ann/first", "/@anna", "/explore", "/"]}))
    bench.crawl(bench.site({"/": moved(platform.url + "@ann")}).url)
    assert platform.paths == ["/@ann", "/@ann/first"]


def test_a_seed_that_forwards_to_a_strangers_sign_in_page_takes_only_that_page(bench):
    page = html("/pricing", "/jobs", title="Sign in", text="<input type=password>")
    stranger = bench.site({"/": page})
    bench.crawl(bench.site({"/": moved(stranger.url)}).url)
    assert stranger.paths == ["/"]


def test_listed_seeds_give_their_targets_and_those_that_have_left_are_named(bench):
    buyer = bench.site(web_of({"/brands/": ["/brands/other", "/"]}))
    sold = bench.site({"/": moved("/bye"), "/bye": moved(buyer.url + "brands/", 301)})
    stayed = bench.site(web_of({"/home": ["/about"]}) | {"/": moved("/home")})
    folder = bench.site(web_of({"/a/b": ["/a/b/c", "/a/d"]}) | {"/a/b/": moved("/a/b", 301)})
    worker = bench.crawl(f"{sold.url},{stayed.url},{folder.url}a/b/")
    assert buyer.paths == ["/brands/"] and buyer.url + "brands/" in worker.urls
    assert (stayed.paths, folder.paths) == (["/", "/home", "/about"], ["/a/b/", "/a/b", "/a/b/c"])
    assert row(worker, "Moved") == f"{sold.url} to {buyer.url}brands/"


def test_cookies_of_pages_and_of_errors_are_shown_where_they_apply(bench):
    pages = {
        "/": html("/lost", "/shop/", headers={"Set-Cookie": "first=1"}),
        "/lost": Answer(status=404, headers={"Set-Cookie": "second=2"}),
        "/shop/": html("cart", "/about", headers={"Set-Cookie": "third=3"}),
    }
    site = bench.site(pages)
    bench.crawl(site.url, strategy="bfs", CONCURRENT_REQUESTS=1)
    shown = {asked.path: asked.headers["Cookie"] for asked in site.log}
    assert shown["/about"] == "first=1; second=2"
    assert shown["/shop/cart"] == "third=3; first=1; second=2"


class GatedSite:
    """Its `guarded` pages want today's ticket, which a sister host hands out."""

    def __init__(self, bench, pages, guarded):
        bench.make_tests_importable()
        self.pages, self.guarded, self.ticket = pages, guarded, "monday"
        self.site, self.sister = bench.site(self._serve), bench.site(self._serve_sister)
        self.url, self.sister_url = (
            f"http://{each.address}.paper.test:{each.port}/" for each in (self.site, self.sister)
        )

    def _serve(self, asked):
        if asked.path in self.guarded and f"t={self.ticket}" != asked.headers["Cookie"]:
            return moved(f"{self.sister_url}ticket?to={quote(asked.path)}")
        return self.pages.get(asked.path)

    def _serve_sister(self, asked):
        path, _, back = asked.path.partition("?to=/")
        if path != "/ticket":
            return html("/more") if path == "/welcome" else None
        cookie = f"t={self.ticket}; Domain=paper.test; Path=/"
        return moved(self.url + unquote(back), **{"Set-Cookie": cookie})


def article(name, *links):
    return html(*links, title=name, text=prose(name, 60))


def test_a_redirect_may_fetch_a_cookie_from_a_sister_host_but_stores_nothing_there(bench):
    pages = {"/": article("home", "/x", "/y", "/away"), "/x": article("x"), "/y": article("y")}
    paper = GatedSite(bench, pages, ["/x", "/y"])
    pages["/away"] = moved(paper.sister_url + "welcome")
    worker = bench.crawl(paper.url, **STUB_NAMES)
    assert sorted(worker.urls) == [paper.url, paper.url + "x", paper.url + "y"]
    assert "/more" not in paper.sister.paths
    assert paper.sister_url + "welcome" not in dict(bench.archived())


def test_a_revisit_gets_a_new_cookie_at_the_gate_and_only_a_dead_end_is_gone(bench):
    pages = {"/": article("home", "/x", "/y"), "/x": article("x"), "/y": article("y")}
    paper = GatedSite(bench, pages, [])
    all_due = {"recrawl_rate": "100000/s", "recrawl_min": 0, "recrawl_once": "true", **STUB_NAMES}

    def changes():
        items = bench.crawl(**all_due).items
        return [(item["url"].removeprefix(paper.url), item.get("change")) for item in items]

    bench.crawl(paper.url, recrawl="uniform", **all_due)
    paper.guarded = ["/", "/x"]
    pages |= {"/x": article("new x"), "/y": moved(paper.sister_url + "welcome")}
    assert changes() == [("x", "changed")]
    paper.ticket, pages["/"] = "tuesday", article("new home", "/x")
    assert sorted(changes()) == [("", "changed"), ("y", "gone")]


def test_an_outside_link_is_checked_though_it_was_tried_as_a_gate(bench):
    pages = {}
    paper = GatedSite(bench, pages, ["/x"])
    lost, fine = paper.sister_url + "lost", paper.sister_url + "welcome"
    pages |= {"/": article("home", "/x", "/old", "/away", lost), "/x": article("x")}
    pages |= {"/old": moved(lost), "/away": moved(fine)}
    bench.crawl(paper.url, OFFSITE_DELAY=0, **STUB_NAMES)
    assert "/lost" in paper.sister.paths
    resolver = "HOST_RESOLVER={HOST_RESOLVER}".format(**STUB_NAMES)
    words = ("export", "broken-links", "--external", "--to", "out.jsonl", "-s", resolver)
    assert "outside the scope: 2," in bench.run(BIN / "crawlrank", *words).succeeds().log
    rows = map(json.loads, (bench.folder / "out.jsonl").read_text().splitlines())
    assert [(each["url"], each["reason"], each["via"]) for each in rows] == [
        (lost, "HTTP 404", None),
        (lost, "HTTP 404", paper.url + "old"),
    ]


INNER = [f"/part/{letter}" for letter in "abcdef"]


@pytest.mark.parametrize(
    ("pages", "fate", "remedy"),
    [
        ({"/in/": html(*INNER)}, "are outside the scope, on a seed's host", "-a scope=host"),
        (
            {"/in/": html(*(f"/in{p}" for p in INNER), head="<meta name=robots content=nofollow>")},
            "are marked nofollow",
            "-a nofollow=ignore",
        ),
        (
            {
                "/in/": html(*(f"/in{p}" for p in INNER)),
                "/robots.txt": text("User-agent: *\nDisallow: /in/part"),
            },
            "are disallowed by robots.txt",
            "-s ROBOTSTXT_OBEY=false",
        ),
    ],
    ids=["scope", "nofollow", "robots.txt"],
)
def test_the_line_after_the_counts_names_the_cause_of_a_short_crawl(bench, pages, fate, remedy):
    worker = bench.crawl(bench.site(pages).url + "in/")
    assert re.search(r"Pages: .*\n.* Cause: ", worker.log)
    assert row(worker, "Cause").startswith(f"6 of the 7 URLs found {fate}. ")
    assert remedy in row(worker, "Cause")


def test_a_link_out_of_scope_on_every_page_is_no_shortfall(bench):
    pages = {f"/in/{name}": article(name, "a", "b", "/", "/legal") for name in ("", "a", "b")}
    worker = bench.crawl(bench.site(pages).url + "in/")
    assert len(worker.urls) == 3 and not row(worker, "Cause")
