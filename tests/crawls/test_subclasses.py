"""`generic` as a Scrapy spider: subclassed in another project, among that project's components."""

import json

import pytest

from tests.support.bench import BIN
from tests.support.servers import Answer, branching, html, moved, text, web_of

# It names no add-on.
SETTINGS = """
SPIDER_MODULES = ["tests.support.subclasses"]
LOG_LEVEL = "INFO"
TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False
"""


@pytest.fixture
def start(bench):
    (bench.folder / "theirs.py").write_text(SETTINGS)
    (bench.folder / "scrapy.cfg").write_text("[settings]\ndefault = theirs\n")
    bench.make_tests_importable()
    return lambda spider, **options: bench.start(
        command=(BIN / "scrapy", "crawl", spider), **options
    )


def test_it_has_start_urls_selectors_arguments_and_requests_of_its_own(bench, start):
    pages = branching(9) | web_of({"/unlinked": ["/beyond"]})
    site = bench.site(pages)
    items = start("titles", site=site.url, shop="tea").succeeds().items
    assert sorted(site.paths) == sorted(pages)
    assert sorted(item["own"] for item in items) == sorted(pages)
    assert {item["shop"] for item in items} == {"tea"} and all(item["text"] for item in items)
    start("titles", site=site.url, shoq="tea").fails_with("Unknown argument 'shoq'")


def test_a_callback_that_raises_fails_its_page_and_loses_no_link(bench, start):
    site = bench.site(
        web_of({"/1": [], "/2": [], "/unlinked": []}) | {"/": html("/2", text="raise")}
    )
    worker = start("titles", site=site.url)
    assert worker.popen.wait() == 0 and "KeyError: 'the_missing_key'" in worker.log
    assert bench.reasons() == {"/": "callback raised KeyError"}
    assert sorted(site.paths) == ["/", "/1", "/2", "/unlinked"]


def test_its_requests_keep_what_they_carry(bench, start):
    other = bench.site(web_of({"/dropped": [], "/wanted": []}))
    pages = web_of({"/": ["/product", "/there", "/"], "/order": [], "/product": ["/deeper"]})
    pages |= {"/moved": moved("/there"), "/api": Answer("{}", headers={"Content-Type": "a/json"})}
    site = bench.site(pages | {"/robots.txt": text("User-agent: *\nDisallow: /forbidden")})
    worker = start("products", site=site.url, elsewhere=other.url).succeeds()
    items = {item.pop("url").removeprefix(site.origin): item for item in worker.items}
    assert items == {
        "/api": {"via": "start"},
        "/product": {"via": "/product"},
        "/there": {"via": "/moved"},
        "/order": {"via": None},
        "/missing": {"failure": "HttpError"},
        "/forbidden": {"failure": "IgnoreRequest"},
        other.url + "wanted": {"via": None},
    }
    assert [site.paths.count(path) for path in ("/", "/product", "/deeper")] == [1, 1, 1]
    assert next(asked.body for asked in site.log if asked.method == "POST") == b"tea=2"
    assert other.paths == ["/wanted"] and "scope (1)" in worker.log


def test_allowed_domains_narrow_its_scope(bench, start):
    site, other = bench.site({}), bench.site(branching(1))
    site.pages |= web_of({"/": ["/1"]}) | {"/1": html(other.url)}
    assert len(start("fenced", seeds=site.url, scope="any").succeeds().items) == 2
    assert not other.paths


def test_generic_goes_through_middlewares_pipelines_feeds_signals_and_stats(bench):
    bench.make_tests_importable()
    site = bench.site(web_of({"/": ["/dropped", "/bad-item", "/bad-feed"], "/bad-item": ["/on"]}))
    worker = bench.start(
        site.url,
        DOWNLOADER_MIDDLEWARES='{"tests.support.spiders.TokenMiddleware": 543}',
        ITEM_PIPELINES='{"tests.support.subclasses.Picky": 1}',
        EXTENSIONS='{"tests.support.subclasses.Spy": 1}',
    )
    assert worker.popen.wait() == 0 and "3 done, 2 failed" in worker.log
    assert {asked.headers["X-Api-Key"] for asked in site.log} == {"hunter2"}
    assert [(item["title"], item["seen"]) for item in worker.items] == [("/", True), ("/on", True)]
    assert bench.reasons() == {
        "/bad-item": "pipeline raised ValueError",
        "/bad-feed": "feed raised TypeError",
    }
    spy = json.loads((bench.folder / "spy.json").read_text())
    assert [name for name, url in spy["heard"] if url == site.url] == [
        "request_reached_downloader",
        "response_downloaded",
        "request_left_downloader",
        "response_received",
        "item_scraped",
    ]
    counted = ("response_received_count", "item_dropped_count", "scheduler/dequeued")
    assert [spy["stats"][name] for name in counted] == [6, 1, 5]
    assert spy["replaced"] == []


def test_a_middleware_may_rewrite_a_request_and_the_seeds_password_is_not_stored(bench):
    bench.make_tests_importable()
    site = bench.site(lambda asked: html())
    rewriting = '{"tests.support.spiders.SlowRewritingMiddleware": 543}'
    seed = site.url.replace("//", "//ann:hunter2@") + "a"
    with site.holding("/a?rewritten"):
        worker = bench.start(seed, DOWNLOADER_MIDDLEWARES=rewriting)
        site.wait_for("/a?rewritten")
        (entries,) = bench.redis.client.keys("*:entries:0")
        stored = b"".join(bench.redis.client.lrange(entries, 0, -1))
    token = site.log[-1].headers["Authorization"]
    assert token.startswith("Basic ") and b"?rewritten" in stored and token.encode() not in stored
    assert worker.succeeds().urls == [site.url + "a?rewritten"]


def test_its_own_start_replaces_start_urls_and_its_requests_get_cookies(bench, start):
    def serve(asked):
        if asked.headers["Cookie"] == "given=1":
            return moved(asked.path, **{"Set-Cookie": "gate=2; Path=/"})
        return html("1", "2", "3")

    site = bench.site(serve)
    worker = start("member", site=site.url + "dir/").succeeds()
    assert worker.urls[0] == site.url + "dir/" and site.paths == ["/dir/", "/dir/", "/dir/1"]
    assert site.log[2].headers["Cookie"] == "given=1; gate=2" and "scope (1)" in worker.log


def test_a_logins_password_is_not_stored_with_a_retry(bench, start):
    def serve(asked):
        if asked.path == "/robots.txt":
            return None
        if not asked.headers["Authorization"]:
            return Answer(status=401)
        return next(answers, html())

    answers = iter([Answer(status=500), Answer(status=500)])
    site, server = bench.site(serve), bench.another_redis("--appendonly", "yes")
    account = f'method = "basic"\nurl = "{site.url}"\nusername = "ann"\npassword = "hunter2hunter2"'
    (bench.folder / "login.toml").write_text(account)
    worker = start("member", site=site.url, login="login.toml", REDIS_URL=server.url)
    assert site.url in worker.succeeds().urls
    token = site.log[-1].headers["Authorization"].split()[1].encode()
    stored = b"".join(file.read_bytes() for file in server.folder.rglob("*.aof"))
    assert b"retry_times" in stored and token not in stored


def test_the_commands_for_debugging_work_with_it(bench):
    site = bench.site({"/": html(title="Home")})
    fetch = bench.command("fetch", "--spider", "generic", site.url)
    assert "<title>Home</title>" in fetch.succeeds().log
