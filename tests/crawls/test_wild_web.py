"""Sitemaps, redirects, junk and kinds of content, from the command line."""

import gzip

import pytest

from tests.support.bench import ONE_AT_A_TIME
from tests.support.servers import Answer, branching, html, moved, prose, text, web_of


def typed(kind, body=b"x", **headers):
    return Answer(body, headers={"Content-Type": kind, **headers})


def urlset(origin, *paths, outer="urlset", inner="url"):
    entries = "".join(f"<{inner}><loc>{origin}{path}</loc></{inner}>" for path in paths)
    return typed(
        "application/octet-stream", gzip.compress(f"<{outer}>{entries}</{outer}>".encode())
    )


def items_by_path(worker):
    return {"/" + item["url"].split("/", 3)[3]: item for item in worker.items}


def test_sitemap_urls_wait_for_linked_ones_and_a_link_promotes_them(bench):
    site, elsewhere = bench.site(web_of({"/": ["/a"], "/s1": ["/s3"], "/s2": []})), bench.site({})
    site.pages["/"].wait = 0.5
    site.pages["/robots.txt"] = text(f"Sitemap: {elsewhere.url}index")
    elsewhere.pages["/index"] = urlset(
        elsewhere.origin, "/map", outer="sitemapindex", inner="sitemap"
    )
    elsewhere.pages["/map"] = urlset(site.origin, "/s1", "/s2", "/s3", "/a")
    worker = bench.crawl(site.url, strategy="opic", CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert site.paths == ["/", "/a", "/s1", "/s3", "/s2"] and len(worker.items) == 5


def test_a_sitemap_takes_nothing_from_a_budget_that_links_can_fill(bench):
    site = bench.site(branching(40, wait=0.1))
    site.pages["/robots.txt"] = text("Sitemap: /map")
    site.pages["/map"] = urlset(site.origin, *(f"/listed{n}" for n in range(99)))
    bench.crawl(site.url, strategy="opic", max_pages=30)
    assert len(site.paths) == 30 and set(site.paths) < branching(40).keys()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "/ /named /n"),
        ({"sitemaps": "guess"}, "/ /named /n /sitemap.xml /g"),
        ({"sitemaps": "off"}, "/"),
        ({"max_depth": 1}, "/"),
    ],
    ids=str,
)
def test_which_sitemaps_are_read(bench, options, expected):
    site = bench.site(
        web_of({"/": [], "/n": [], "/g": []}) | {"/robots.txt": text("Sitemap: /named")}
    )
    site.pages |= {"/named": urlset(site.origin, "/n"), "/sitemap.xml": urlset(site.origin, "/g")}
    bench.crawl(site.url, **options, **ONE_AT_A_TIME)
    assert " ".join(site.paths) == expected


def test_a_feed_can_be_a_seed(bench):
    site = bench.site(web_of({"/post": []}))
    site.pages["/feed/"] = Answer(f"<rss><item><link>{site.url}post</link></item></rss>")
    assert bench.crawl(site.url + "feed/", sitemaps="guess").urls == [site.url + "post"]


@pytest.mark.parametrize("detour", [False, True], ids=["to itself", "by another page"])
def test_a_site_that_redirects_to_set_a_cookie(bench, detour):
    pages = branching(20)

    def serve(asked):
        if asked.path == "/robots.txt" or asked.headers["Cookie"] == "ok=hunter2":
            return pages.get(asked.path)
        if detour and asked.path != "/gate":
            return moved("/gate")
        return moved("/", **{"Set-Cookie": "ok=hunter2; Path=/"})

    site = bench.site(serve)
    workers = [bench.start(site.url, CONCURRENT_REQUESTS=1) for _ in range(2)]
    assert sorted(url for each in workers for url in each.succeeds().urls) == sorted(
        site.origin + p for p in pages
    )
    assert not any(
        b"hunter2" in gzip.decompress(f.read_bytes()) for f in bench.crawls.glob("*/*.gz")
    )


def test_redirects_end_and_a_servers_own_spelling_is_followed(bench):
    pages = {
        "/": html("/ping", "/0", "/q?b&a", "/empty?"),
        "/ping": moved("/pong"),
        "/pong": moved("/ping"),
    }
    pages |= {"/q?b&a": moved("/q?a&b"), "/q?a&b": html(), "/empty?": html()}
    site = bench.site(pages | {f"/{n}": moved(f"/{n + 1}") for n in range(99)})
    assert sorted(items_by_path(bench.crawl(site.url))) == ["/", "/empty?", "/q?a&b"]
    assert bench.reasons() == dict.fromkeys(["/pong", "/20"], "too many redirects")


@pytest.mark.parametrize(
    ("seed", "expected"),
    [
        ("old/", "/old/ /new /new/ /new/a"),
        ("members/", "/members/ /login"),
        ("meta/", "/meta/ /new/ /new/a"),
    ],
)
def test_a_folder_that_has_moved_stays_a_folder(bench, seed, expected):
    pages = web_of({"/new/": ["/new/a", "/shop"], "/login": ["/shop"]})
    pages |= {"/old/": moved("/new"), "/new": moved("/new/"), "/members/": moved("/login")}
    site = bench.site(
        pages | {"/meta/": html(head='<meta http-equiv=refresh content="0;url=/new/">')}
    )
    bench.crawl(site.url + seed)
    assert " ".join(site.paths) == expected


def test_junk_is_archived_and_marked(bench):
    article = prose("article", 300)
    pages = {
        "/hidden": html("/behind", text=article, head="<meta name=robots content=noindex>"),
        "/original": html(text=article, headers={"Link": '</best>; rel="canonical"'}),
        "/copy": html(text=article),
        "/near": html(text=article + " Updated today."),
        "/soft": html(title="Page not found"),
        "/deep": Answer("<div>" * 100_000),
    }
    site = bench.site(pages | {"/": html(*pages), "/behind": html(text="Behind")})
    worker = bench.crawl(site.url, strategy="bfs", **ONE_AT_A_TIME)
    items, original = items_by_path(worker), site.url + "original"
    assert {path: (item["junk"], item["duplicate_of"]) for path, item in items.items()} == {
        **dict.fromkeys(["/", "/original", "/behind"], (None, None)),
        "/copy": ("duplicate", original),
        "/near": ("near-duplicate", original),
        "/soft": ("soft-404", None),
    }
    assert items["/original"]["canonical"] == site.url + "best"
    lines = {line.url.removeprefix(site.origin): line for line in bench.page_log()}
    assert lines["/hidden"].noindex and lines["/copy"].duplicate_of == original
    assert {site.origin + path for path in pages} < dict(bench.archived()).keys()
    assert bench.reasons() == {"/deep": "nested too deeply"} and "soft-404 (1)" in worker.log


PDF = (
    b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
    b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R/Resources"
    b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
    b"4 0 obj<</Length 38>>stream\nBT /F 12 Tf 9 9 Td (Hello paper) Tj ET\nendstream endobj\n"
    b"trailer<</Root 1 0 R/Info<</Title(Report)>>>>"
)


def test_types_and_sizes(bench):
    files = {
        "/report": typed("application/pdf", PDF),
        "/damaged": typed("application/pdf", b"%PDF-junk"),
        "/large": typed("application/pdf", PDF * 10),
        # Were its body read, it would be cut short and fail.
        "/zip": typed("application/zip", **{"Content-Length": 10**6}),
    }
    home = html(*files, "/File:Page.jpg", text="<video src=/film></video>")
    site = bench.site(files | {"/": home, "/File:Page.jpg": html(), "/film": typed("video/mp4")})
    assert sorted(items_by_path(bench.crawl(site.url, job="a"))) == ["/", "/File:Page.jpg"]
    assert bench.reasons() == dict.fromkeys(files, "unwanted type") and len(bench.archived()) == 3

    worker = bench.crawl(site.url, types="pdf:2kB,media", job="b")
    items = items_by_path(worker)
    assert items["/report"]["text"] == "Hello paper" and items["/damaged"]["text"] == ""
    assert items["/film"]["content_type"] == "video/mp4" and "too large (1)" in worker.log


def test_assets_come_from_any_host_and_cost_no_budget(bench):
    cdn = bench.site({"/style": typed("text/css", "@import 'more'; p{background:url(/back)}")})
    cdn.pages |= {
        "/more": typed("text/css", "@font-face{src:url(font)}"),
        "/back": typed("image/png"),
    }
    cdn.pages |= {"/font": typed("application/octet-stream"), "/page": html("/never")}
    head = f"<link rel=stylesheet href={cdn.url}style><script src=/code></script>"
    home = html("/next", head=head, text=f"<img src={cdn.url}page>")
    site = bench.site({"/": home, "/code": typed("text/javascript")})
    worker = bench.crawl(site.url, assets="true", max_pages=1, max_depth=1)
    assert sorted(cdn.paths) == ["/back", "/font", "/more", "/page", "/style"]
    assert site.paths == ["/", "/code"] and worker.urls == [site.url]
    assert {cdn.origin + path for path in cdn.paths} < dict(bench.archived()).keys()


def test_seeds_on_two_networks_admit_neither_until_one_is_allowed(bench):
    """The other seed's name leads nowhere, so it counts as public and is never connected to."""
    bench.make_tests_importable()
    site, options = (
        bench.site(branching(2)),
        {"HOST_RESOLVER": "tests.support.resolver.PrefixResolver", "HOST_GIVE_UP_SECONDS": 0},
    )
    seeds = f"{site.url},http://absent.example.org/"
    bench.start(seeds, **options).fails_with("loopback address, not in ALLOW_NETWORKS")
    assert not site.connections
    assert len(bench.crawl(seeds, ALLOW_NETWORKS="loopback", **options).items) == 2


def test_mistakes_in_a_responses_head_are_passed_over(bench):
    body = b"<title>Read</title>"
    length = b"Content-Length: %d\r\n" % len(body)
    heads = {
        "/names": b"X Bad: 1\r\nX-Odd : \x01\r\nno colon\r\nX-Long: a\r\n b\r\n" + length,
        "/twice": length + length,
        "/many": b"X: 1\r\n" * 150 + length,
    }
    start = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n"
    raw = {path: start + head + b"\r\n" + body for path, head in heads.items()}
    raw["/short"] = start + length + b"\r\n" + body + b"more"
    raw["/hints"] = b"HTTP/1.1 103 Early Hints\r\n\r\n" + raw["/twice"]
    raw["/both"] = (
        start + length + b"Transfer-Encoding: chunked\r\n\r\n13\r\n%s\r\n0\r\n\r\n" % body
    )
    pages = {path: Answer(content, hang_up=True) for path, content in raw.items()}
    pages["/xhtml"] = typed("application/xhtml+xml", b'<script src="a"/>' + body)
    pages["/moved"] = Answer(b"plain", 302, {"Location": "/there", "Content-Encoding": "gzip"})
    site = bench.site(pages | {"/": html(*pages, title="Read"), "/there": html(title="Read")})
    assert [item["title"] for item in bench.crawl(site.url).items] == ["Read"] * (len(pages) + 1)


def test_a_page_comes_again_once_its_gate_has_set_a_cookie(bench):
    def serve(asked):
        if asked.path == "/a":
            return html(title="Inside") if asked.headers["Cookie"] else moved("/gate")
        gate = moved("/a", **{"Set-Cookie": "city=München".encode().decode("latin-1")})
        return {"/": html("/a", "/gate"), "/gate": gate}.get(asked.path)

    site = bench.site(serve)
    assert items_by_path(bench.crawl(site.url, **ONE_AT_A_TIME))["/a"]["title"] == "Inside"
    assert site.log[-1].headers["Cookie"].encode("latin-1").decode() == "city=München"


def test_a_sitemap_is_read_even_if_a_page_links_to_it(bench):
    site = bench.site({"/": html("/posts"), "/p": html(), "/robots.txt": text("Sitemap: /index")})
    site.pages["/index"] = urlset(site.origin, "/posts", outer="sitemapindex", inner="sitemap")
    site.pages["/posts"] = urlset(site.origin, "/p")
    assert bench.crawl(site.url).urls == [site.url, site.url + "p"]
