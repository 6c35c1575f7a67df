import json

from tests.support.bench import BIN
from tests.support.servers import html, prose


def test_from_a_crawl_to_hits(bench):
    def search(*words):
        return bench.run(BIN / "crawlrank", "search", *words)

    search("walrus").fails_with("There is no job")
    page = html(title="Walrus [red]\x1b[2J", text=f"{prose(1)} shared walrus")
    hidden = html(text="walrus", head='<meta name="robots" content="noindex">')
    site = bench.site({"/": html("/a", "/copy", "/hidden"), "/a": page, "/copy": page})
    site.pages["/hidden"] = hidden
    bench.crawl(site.url)
    as_json, plain = search("-shared", "--json", '"walrus', "--lo"), search("walrus", "--limit=1")
    [hit] = map(json.loads, as_json.succeeds().log.splitlines())
    assert hit["url"] in (f"{site.url}a", f"{site.url}copy")
    assert [hit["snippet"][start:end] for start, end in hit["highlights"]] == ["shared", "walrus"]
    assert "1. Walrus [red]\\x1b[2J" in plain.succeeds().log and "**walrus**" in plain.log
    assert "No page matches" in search("walrus", "--host", "other.test").succeeds().log
