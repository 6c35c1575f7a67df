"""Links that ordinary sites have, and that a crawl could lose without a failure."""

import gzip
import random
import re
import secrets
from collections import Counter

from crawler.results.catalog import open_catalog
from crawler.results.entries import State
from tests.support.servers import Answer, html, prose, text, web_of


def test_session_ids_are_merged_and_pages_that_are_named_like_them_are_not(bench):
    talks = [f"/talk?session={n:031x}f" for n in range(12)]
    slides = [talk.replace("talk", "slides") for talk in talks]
    routes = ["/route?stop=a&stop=b", "/route?stop=b&stop=a"]
    board = [f"/board?t={n}" for n in range(6)]

    def serve(asked):
        path = re.sub(r"&sid=\w+", "", asked.path)
        links = {"/": [*talks, *routes, board[0]], **dict(zip(talks, zip(slides), strict=True))}
        session = secrets.token_hex(15) + "a1"
        links |= {each: [f"{other}&sid={session}" for other in board] for each in board}
        head = "<meta name=robots content=nofollow>"
        return html(*links.get(path, ()), title=path, text=prose(path), head=head)

    site = bench.site(serve)
    worker = bench.crawl(site.url, job="j", nofollow="ignore")
    fetched = Counter(re.sub(r"&sid=\w+", "", url.removeprefix(site.origin)) for url in worker.urls)
    assert fetched == Counter(["/", *talks, *slides, *routes, *board])
    assert re.search(r"Dropped: +merged \(\d+\)", worker.log)
    with open_catalog(bench.crawls / "j") as catalog:
        pages = {entry.node for entry in catalog.entries(State.PAGE)}
        assert len(pages) == len(fetched)
        assert {link.target for node in pages for link in catalog.links_of(node)} < pages


def typed(body, kind, **headers):
    return Answer(body, headers={"Content-Type": kind, **headers})


def test_feeds_sitemaps_and_downloads_are_known_by_their_content(bench):
    site = bench.site(web_of({f"/{n}": [] for n in range(7)}))
    noise = random.Random(0).randbytes(300_000)

    def listing(path):
        return f"<urlset><url><loc>{site.origin}{path}</loc></url></urlset>".encode()

    rss = f"<rss><channel><item><link>/0</link><title>{noise.hex()}</title></item>".encode()
    lists = {
        "/rss": typed(gzip.compress(rss), "application/rss+xml", **{"Content-Encoding": "gzip"}),
        "/atom": typed('<?xml version="1.0"?><feed><entry><link href="/1"/></entry>', "text/html"),
        "/map.gz": typed(gzip.compress(listing("/inner")), "application/x-gzip"),
        "/index": typed("<sitemapindex><sitemap>/part</sitemap></sitemapindex>", "text/xml"),
        "/urls.txt": text(f"{site.origin}/4"),
    }
    download = "application/force-download"
    wanted = {
        "/get?id=1": typed(b"\x89PNG\r\n" + noise, download),
        "/get?id=2": typed("a,b", download, **{"Content-Disposition": "inline; filename=a.csv"}),
    }
    others = {
        "/large.csv": typed(noise, "application/octet-stream"),
        "/disk.img": typed(noise, "application/octet-stream", **{"Content-Length": 10**10}),
        "/data.xml": typed("<data><url>/5</url></data>", "application/xml"),
    }
    site.pages |= {"/": html(*lists, *wanted, *others), **lists, **wanted, **others}
    site.pages |= {
        "/inner": typed(listing("/2"), "application/octet-stream"),
        "/part": typed(listing("/3"), "application/xml"),
    }
    items = bench.crawl(site.url, types="png,csv:1kB").items
    found = {item["url"].removeprefix(site.origin): item for item in items}
    assert found.keys() == {"/", "/0", "/1", "/2", "/3", "/4", "/urls.txt", *wanted}
    assert [found[path]["content_type"] for path in wanted] == ["image/png", "text/csv"]
    assert found["/get?id=2"]["text"] == "a,b"
    assert (site.url + "get?id=1", wanted["/get?id=1"].body) in bench.archived()
    unwanted = dict.fromkeys(["/disk.img", "/data.xml"], "unwanted type")
    assert bench.reasons() == {"/large.csv": "too large", **unwanted}
