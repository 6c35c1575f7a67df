import json

from crawler.pages.record import DETAILS
from tests.support.servers import html, moved, prose, text

AGAIN = {"recrawl": "uniform", "recrawl_rate": "1000/s", "recrawl_min": 0, "recrawl_once": "true"}


def test_items_and_exports_have_the_same_details(bench):
    head = "<meta name=author content=Ann><meta name=tdm-reservation content=1>"
    pages = {
        "/robots.txt": moved("/rules"),
        "/rules": text("User-agent: tester\nContent-Signal: /closed ai-train=no"),
        "/": html("/closed", "/plain", text=prose("home")),
        "/closed": html(text=prose("closed"), head=head, headers={"X-Robots-Tag": "tester: noai"}),
        "/plain": text("The crawler fetches *the* pages that matter first."),
    }
    site = bench.site(pages)
    options = {"markdown": "true", "USER_AGENT": "Tester/1", **AGAIN}
    items = {item["url"]: item for item in bench.crawl(site.url, **options).items}
    closed, plain = items[site.url + "closed"], items[site.url + "plain"]
    assert (closed["author"], closed["ai_opt_out"]) == ("Ann", "ai-train=no, noai, tdm-reservation")
    assert (plain["language"], plain["words"], plain["ai_opt_out"]) == ("en", 8, None)
    assert r"\*the\*" in plain["markdown"]
    bench.command("export", "pages", "--to", "pages.jsonl").succeeds()
    rows = list(map(json.loads, (bench.folder / "pages.jsonl").read_text().splitlines()))
    assert len(rows) == len(items)
    for row in rows:
        assert [row[name] for name in DETAILS] == [items[row["url"]][name] for name in DETAILS]

    del pages["/closed"]
    [gone] = bench.crawl(site.url, **options).items
    assert list(gone) == list(closed) and gone["markdown"] is None


def test_a_plain_crawl_has_none(bench):
    site = bench.site({"/": html(text=prose("home"))})
    [item] = bench.crawl(site.url).items
    assert item["text"] and not item.keys() & set(DETAILS)
    bench.start(site.url, markdown="true", text="false").fails_with("no text for markdown")
