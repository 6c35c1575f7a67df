import fnmatch
import random

import pytest

from crawler.control import blocking, steering
from crawler.control.blocking import read_block, stored_block, waiting_matches
from crawler.errors import CrawlError
from crawler.frontier import views
from crawler.frontier.job import SlotRules
from crawler.frontier.messages import Extra, Outcome, Result
from crawler.web.blocks import Block
from crawler.web.urls import parse_url
from tests.support.driver import Driver, node_of, node_url

# What is typed, a URL that it covers, and one that it spares.
READINGS = [
    ("Example.ORG", "http://a.example.org:81/x", "http://notexample.org/"),
    ("*.example.org", "https://example.org/", "http://example.org.test/"),
    (".example.org", "https://a.example.org/", "http://notexample.org/"),
    ("https://example.org/", "http://www.example.org/x", "http://h/example.org/"),
    ("bücher.de", "http://xn--bcher-kva.de/", "http://bucher.de/"),
    ("example.org/forum/", "http://www.example.org:81/forum/1", "http://example.org/forums"),
    ("127.0.0.1:81", "http://127.0.0.1:81/x", "http://127.0.0.1:82/x"),
    ("[::1]:81", "http://[::1]:81/x", "http://h:81/1:81"),
    ("https://h.org/A_(b)", "http://h.org/A_(b)/talk", "https://h.org/A_b"),
    ("h.org/?tag[]=1&f[a][b]=2", "http://h.org/?tag[]=1&f[a][b]=2", "http://h.org/?tag"),
    ("h.org/[0-9]+/", "http://h.org/12/x", "http://h.org/a/"),
    ("h.org/(en/)?a", "http://h.org/a", "http://h.org/de/a"),
    (r"\.pdf$", "http://h/a.pdf", "http://h/a.pdf.html"),
    ("/calendar/", "http://h/x/calendar/1", "http://h/calendar"),
    ("/tag/.*/feed", "http://h/tag/a/feed", "http://h/tag/feed"),
    ("/pages?/", "http://h/page/2", "http://h/pager/"),
    ("https?://h.org/a", "http://h.org/a", "http://h.org/b"),
    ("/(en|de)/", "http://h/de/a", "http://h/fr/a"),
    ("/birds/*.html", "http://h/birds/owls/1.html?x=1", "http://h/birds.html"),
    ("/birds/*", "http://h/birds/1", "http://h/birdsong"),
    ("/docs/**/*.pdf", "http://h/docs/a.pdf", "http://h/a.pdf"),
    ("/forum/print?id=", "http://h/forum/print?id=7", "http://h/forum/prinid="),
    ("index.php?action=edit", "http://h/w/index.php?action=edit&a", "http://h/index.php"),
    ("?sort=", "http://h/a?sort=up", "http://h/resort=1"),
    ("/search?", "http://h/search?q=a", "http://h/search"),
    ("/*?$", "http://h/a?", "http://h/a?b"),
    ("?tag[]=", "http://h/?tag%5B%5D=1", "http://h/?tag=1"),
    ("/tag/c++/", "http://h/tag/c++/1", "http://h/tag/c/"),
    ("/wiki/Mercury_(planet)", "http://h/wiki/Mercury_(planet)", "http://h/wiki/Mercury_planet"),
    ("/bücher und so/", "http://h/bücher und so/1", "http://h/bucher/"),
    ("/a%2Ab", "http://h/a*b", "http://h/axb"),
    ("logout", "http://h/a?do=logout", "http://logout.test/"),
    ("*.js", "http://h/app.js?v=2", "http://www.js.org/data.json"),
    (".pdf", "http://h/a.pdf", "http://www.pdf24.org/a-pdf"),
    ("*.{jpg,png}", "http://h/a.png", "http://h/a.gif"),
    ("/print$", "http://h/a/print", "http://h/printer"),
    ("*.cn", "http://a.cn/x", "http://a.cnn.com/"),
    ("cdn*.example.org", "http://cdn2.example.org:81/x", "http://example.org/cdn"),
    ("https://example.org/*/print", "http://www.example.org/a/print", "http://h.org/a/print"),
    ("*.example.org/forum/", "http://a.example.org/forum/", "http://a.example.org/x/forum/"),
    ("*.example.org/forum/", "http://example.org/forum/", "http://notexample.org/forum/"),
    ("127.0.0.1:81/*.html", "http://127.0.0.1:81/a.html", "http://127.0.0.1:82/a.html"),
]


@pytest.fixture
async def frontier(connection):
    return (await Driver.create(connection, 1)).frontier


async def test_what_a_block_covers(frontier):
    for typed, covered, spared in READINGS:
        block = await read_block(frontier, typed)
        assert block.covers(parse_url(covered)) and not block.covers(parse_url(spared)), typed


async def test_an_unclear_block_is_refused(frontier):
    for typed, message in [(" ", "Say which"), ("https://", "Say which"), (r"\.(pdf", "regular")]:
        with pytest.raises(CrawlError, match=message):
            await read_block(frontier, typed)


def test_stars_match_as_in_a_shell():
    rng = random.Random(0)
    for _ in range(2000):
        text = "/" + "*".join("".join(rng.choices("ab/", k=rng.randint(1, 2))) for _ in range(3))
        path = "/" + "".join(rng.choices("ab/", k=rng.randint(0, 9)))
        is_covered = Block("wildcard", f"{text}$").covers(parse_url(f"http://h{path}"))
        assert is_covered == fnmatch.fnmatchcase(path, f"*{text}")
    assert not Block("wildcard", "*a" * 30 + "*b").covers(parse_url("http://h/" + "a" * 7000))


async def test_a_stored_pattern_stays_a_regular_expression_and_can_be_undone(frontier):
    await steering.block(frontier, [stored := Block("pattern", "/birds/*.html")])
    assert stored.covers(parse_url("http://h/birds.html"))
    await steering.block(frontier, [anew := await read_block(frontier, stored.text)])
    assert anew.kind == "wildcard" and await stored_block(frontier, stored.text) == anew
    await steering.unblock(frontier, [anew])
    await steering.unblock(frontier, [await stored_block(frontier, stored.text)])
    assert frontier.job.blocks == ()


async def test_matches_are_counted_wherever_urls_wait(new_job, monkeypatch):
    monkeypatch.setattr(views, "URLS_PER_SCRIPT", 4)
    driver = await new_job(hosts=5, max_depth=0)
    await driver.seed(*range(40))
    first, second = await driver.claim(2)
    again = Outcome(second.key, second.token, Result.RETRY, reason="HTTP 500")
    frontier, too_deep = driver.frontier, [node_of(first) + 5 * n for n in range(40, 50)]
    await frontier.commit([driver.done(first, too_deep), again])
    await frontier.refresh_status()
    waiting = [url.href async for urls in views.all_waiting(frontier) for url in urls]
    assert len(waiting) == len(set(waiting)) == 49 and second.href in waiting
    last = (await views.best_waiting(frontier, 100))[-1]
    assert last.url == second.href and last.retry_in is not None
    assert sum(host.waiting for host in await views.top_hosts(frontier, 5)) == 39

    matches = await waiting_matches(frontier, [Block("wildcard", "/3{8,9}$")])
    assert str(matches) == "2 of the 49 waiting URLs match."
    monkeypatch.setattr(blocking, "MOST_EXAMINED", 1)
    assert "None of the first" in str(await waiting_matches(frontier, [Block("host", "h")]))


async def test_urls_in_line_for_a_download_slot_are_waiting_too(connection):
    driver = await Driver.create(connection, 1, slots={"api": SlotRules(delay=900)})
    urls = [node_url(node) for node in range(6)]
    await driver.frontier.seed(urls, 1.0, {url.key: Extra(slot="api") for url in urls})
    assert len(await driver.claim(6)) == 1
    assert await driver.frontier.partitions[0].command("ZCARD", "line:api")
    assert (await waiting_matches(driver.frontier, [Block("wildcard", "*")])).matching == 5
