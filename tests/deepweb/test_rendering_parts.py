"""What is decided without a browser."""

import json
import random
import sys

import pytest
from scrapy.http import Response
from scrapy.settings import Settings

from crawler.deepweb.rendering.cache import ENTRY_BYTES, Cache
from crawler.deepweb.rendering.options import read_options
from crawler.deepweb.rendering.policy import may_send
from crawler.deepweb.rendering.shells import is_shell
from crawler.errors import CrawlError
from crawler.fetch.redirects import Hop
from crawler.pages.document import Document
from crawler.web.urls import parse_url
from tests.support.servers import prose

PAGE = parse_url("https://www.example.org/")
SCRIPT, SOME, MUCH = "<script type=module src=/main.js></script>", prose(1, 60), prose(2, 400)
SHELLS = {
    "React": "<noscript>You need to enable JavaScript to run this app.</noscript><div id=root>",
    "Vue": f"<div id=app></div><p>{SOME}",
    "Angular": "<app-root>Loading...</app-root>",
    "AngularJS": f"<body ng-app=shop><p>{MUCH} {{{{price}}}}",
    "Next": f'<div id=__next></div><script type=application/json>"{MUCH}"</script>',
    "a frame of menus": f"<nav>{MUCH}</nav><div class=spinner></div><footer>{MUCH}</footer>",
}
FILLED = {
    "rendered by the server": f"<div id=__next><main>{SOME}</main></div>{SCRIPT}",
    "an article with a widget": f"<p>{MUCH}<div id=app></div>{SCRIPT}",
    "short, in Chinese": f"<p>{'茶叶生长在山坡上。' * 10}{SCRIPT}",
    "short, with no script": "<p>Hello",
    "short, with data": "<p>Hello<script type=application/ld+json>{}</script>",
}


@pytest.mark.parametrize("name", [*SHELLS, *FILLED])
def test_shells(name):
    source = FILLED.get(name) or SHELLS[name] + SCRIPT
    assert is_shell(Document(PAGE, "text/html; charset=utf-8", source.encode())) == (name in SHELLS)


@pytest.mark.parametrize(
    ("host", "sent", "is_sent"),
    [
        ("api.example.org", {"page": 2}, True),
        ("example.net", {"event": "view"}, False),
        ("example.net", [{"query": "# all\nquery A { a }"}], True),
        (
            "example.org",
            [{"query": "{ a }"}, {"query": "fragment F on T { a } mutation {b}"}],
            False,
        ),
    ],
)
def test_posts(host, sent, is_sent):
    url, body = parse_url(f"https://{host}/"), json.dumps(sent).encode()
    assert may_send(Hop(url, "POST", {"content-type": "application/json"}, body), "xhr", PAGE) == (
        is_sent
    )
    assert not may_send(Hop(url, "POST", {"content-type": "text/plain"}, body), "xhr", PAGE)


def test_the_cache_keeps_the_newest_within_its_bound():
    rng, cache, hrefs = random.Random(1), Cache(50_000), [f"{PAGE.href}{n}" for n in range(20)]
    for href in rng.choices(hrefs, k=200):
        cache.offer(href, Response(href, body=bytes(rng.randrange(9000))), is_code=True)
        assert cache.get(href, 0) and not cache.get(href, float("inf"))
        kept = filter(None, (cache.get(each, 0) for each in hrefs))
        assert sum(len(response.body) + ENTRY_BYTES for response in kept) <= 50_000


@pytest.mark.parametrize("control", ["", "max-age=60", "private, max-age=60", "max-age=0"])
def test_data_is_cached_only_with_leave(control):
    cache = Cache()
    cache.offer(PAGE.href, Response(PAGE.href, headers={"Cache-Control": control}), is_code=False)
    assert bool(cache.get(PAGE.href, 0)) == (control == "max-age=60")


def test_all_that_is_missing_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright", None)
    with pytest.raises(CrawlError, match=r"crawlrank\[render\].*RENDER_BROWSER is /no/such"):
        read_options(Settings({"RENDER_BROWSER": "/no/such"}))
