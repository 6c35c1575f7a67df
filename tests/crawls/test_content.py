"""A page's content on its way through a crawl: items, copies, changes, exports and search."""

import json

from tests.support.commands import Commands
from tests.support.servers import Answer, html, prose

ABOUT = prose("about", 400)
ONE_PASS = {
    "recrawl": "uniform",
    "recrawl_rate": "1000/s",
    "recrawl_min": 0,
    "recrawl_once": "true",
}


def page(body):
    return Answer(f"<title>Our site</title><h1>Our site</h1>{body}")


def test_copies_are_judged_by_their_content_and_pictures(bench):
    pages = {}
    for n, road in enumerate(("North Lane", "Mill Road", "the bridge")):
        notice = f"<p>From Monday {road} is closed to all traffic.</p>"
        pages[f"/strip/{n}"] = page(f"<img src=/s/{n}.png><p>{ABOUT}</p>")
        pages[f"/gallery/{n}/"] = page("<img src=photo.jpg><p>" + prose("caption", 40))
        pages[f"/notice/{n}"] = page(f"<p>Room {n}</p><div class=site-footer>{ABOUT}</div>")
        pages[f"/unmarked/{n}"] = page(f"{notice}<div>{ABOUT}</div>")
    for n in range(2):
        story = f"<img src='/lead.png?v={n}'><img src=/ads/{n}.png><p>{prose('story')}</p>"
        pages[f"/story/{n}"] = page(f"{story}<aside><img src=/{n}.png>{prose(n)}</aside>")
    site = bench.site({"/": html(*pages), **pages})
    items = bench.crawl(site.url, CONCURRENT_REQUESTS=1).items
    junk = {item["url"]: item["duplicate_of"] for item in items if item["junk"]}
    assert len(items) == len(pages) + 1
    assert junk == {site.url + "story/1": site.url + "story/0"}


def test_a_selector_holds_for_items_changes_exports_and_search(bench):
    def article(indent, beside):
        return page(f"<div class=doc><pre>if a:\n  b\n{indent}c</pre></div><p>{beside} walrus</p>")

    pages = {"/": html("/code", "/beside"), "/code": article("", 1), "/beside": article(" ", 1)}
    site, user = bench.site(pages), Commands(bench.crawls)
    bench.start(site.url, main="div[").fails_with("invalid CSS selector")
    items = bench.crawl(site.url, main=".doc", job="j").items
    assert {item["url"]: item["text"] for item in items}[site.url + "code"] == "if a:\n  b\nc"
    pages |= {"/code": article("  ", 1), "/beside": article(" ", 2)}
    assert bench.crawl(job="j", **ONE_PASS).urls == [site.url + "code"]

    def exported(*options):
        user.succeeds("export", "pages", "--to", file := bench.folder / "pages.jsonl", *options)
        rows = map(json.loads, file.read_text().splitlines())
        return {row["url"]: row["markdown"] for row in rows}[site.url + "code"]

    assert exported() == "```\nif a:\n  b\n  c\n```"
    assert exported("--main", "p") == "1 walrus"
    assert "invalid CSS selector" in user.fails("export", "pages", "--main", "p[")
    assert not user.ask("search", "walrus")
