import json

from tests.support.bench import BIN
from tests.support.commands import Commands
from tests.support.servers import html, prose


def test_from_a_crawl_to_hits(bench):
    user = Commands(bench.crawls)
    assert "There is no job" in user.fails("search", "walrus")
    page = html(title="Walrus [red]\x1b[2J", text=f"{prose(1)} shared walrus")
    hidden = html(text="walrus", head='<meta name="robots" content="noindex">')
    site = bench.site({"/": html("/a", "/copy", "/hidden"), "/a": page, "/copy": page})
    site.pages["/hidden"] = hidden
    bench.crawl(site.url)
    [hit] = user.ask("search", "-shared", '"walrus', "--lo")
    assert hit["url"] in (f"{site.url}a", f"{site.url}copy")
    assert [hit["snippet"][start:end] for start, end in hit["highlights"]] == ["shared", "walrus"]
    plain = bench.command("search", "walrus", "--limit=1").succeeds().log
    assert "1. Walrus [red]\\x1b[2J" in plain and "**walrus**" in plain
    assert "No page matches" in user.succeeds("search", "walrus", "--host", "other.test")


def test_only_an_option_that_is_spelt_out_is_one(bench):
    texts = ["help shared", "shared help", "limit json", "lim", "x"]
    pages = {f"/{n}": html(text=f"{prose(n)} {words}") for n, words in enumerate(texts)}
    site = bench.site(pages | {"/": html(*pages)})
    bench.crawl(site.url, job="j")

    def found(*words):
        output = bench.command("search", "--json", *words).succeeds().log
        return [json.loads(line)["url"].removeprefix(site.origin) for line in output.splitlines()]

    assert found('"', "-help", "--job", "j", "-shared", '"', "-L", "ERROR") == ["/0"]
    assert sorted(found("--lim", "-x", "-sLOG_LEVEL=ERROR", "--job=j")) == ["/3", "/4"]
    after_dashes = bench.run(BIN / "crawlrank", "search", "--", "--limit", "--json").succeeds().log
    assert f"{site.url}2" in after_dashes and "Hits 1 to 1 of 1." in after_dashes
    user = Commands(bench.crawls)
    assert "--offset N" in user.succeeds("search", "-h")
    assert "invalid int value" in user.fails("search", "help", "--limit", "many")
    assert "Say what to search for" in user.fails("search", "--limit", "1")
