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
