import random

import pytest

from crawler.control.steering import read_block
from crawler.errors import CrawlError
from crawler.frontier import views
from crawler.web.urls import parse_url
from tests.support.driver import node_url


@pytest.mark.parametrize("seed", range(3))
async def test_the_top_is_the_best_of_all_hosts_resting_or_not(new_job, seed):
    driver, rng = await new_job("opic", hosts=7, delay=60), random.Random(seed)
    scores = {node_url(node, 7): rng.random() for node in range(60)}
    for url, score in scores.items():
        await driver.frontier.seed([url], score)
    leases = await driver.claim(4)
    await driver.frontier.commit([driver.done(lease, seen_ago=0) for lease in leases[:2]])
    waiting = scores.keys() - {lease.url for lease in leases}
    best = sorted(waiting, key=scores.get, reverse=True)[:15]
    top = await views.best_waiting(driver.frontier, 15)
    assert [(each.url, each.score) for each in top] == [(url.href, scores[url]) for url in best]
    hosts = await views.top_hosts(driver.frontier, 10)
    assert sum(host.waiting for host in hosts) == len(waiting)
    assert sorted(host.activity for host in hosts) == [
        *["delay"] * 2,
        *["fetching"] * 2,
        *["ready"] * 3,
    ]


@pytest.mark.parametrize(
    ("typed", "covered", "spared"),
    [
        ("Example.ORG", "http://a.example.org:81/x", "http://notexample.org/"),
        ("*.example.org", "https://example.org/", "http://example.org.test/"),
        ("https://example.org/", "http://www.example.org/x", "http://h/example.org/"),
        ("bücher.de", "http://xn--bcher-kva.de/", "http://bucher.de/"),
        ("example.org/forum/", "http://www.example.org:81/forum/1", "http://example.org/forums"),
        ("127.0.0.1:81", "http://127.0.0.1:81/x", "http://127.0.0.1:82/x"),
        ("https://h.org/A_(b)", "http://h.org/A_(b)/talk", "https://h.org/A_b"),
        ("h.org/?tag[]=1&f[a][b]=2", "http://h.org/?tag[]=1&f[a][b]=2", "http://h.org/?tag"),
        ("h.org/[0-9]+/", "http://h.org/12/x", "http://h.org/a/"),
        ("h.org/(en/)?a", "http://h.org/a", "http://h.org/de/a"),
        (r"\.pdf$", "http://h/a.pdf", "http://h/a.pdf.html"),
        ("/calendar/", "http://h/x/calendar/1", "http://h/calendar"),
    ],
)
async def test_what_a_block_covers(new_job, typed, covered, spared):
    block = await read_block((await new_job()).frontier, typed)
    assert block.covers(parse_url(covered)) and not block.covers(parse_url(spared))


@pytest.mark.parametrize(("typed", "message"), [("logout", "--pattern"), ("*.pdf(", "regular")])
async def test_an_unclear_block_is_refused(new_job, typed, message):
    with pytest.raises(CrawlError, match=message):
        await read_block((await new_job()).frontier, typed)
